import math

import numpy as np
import pytest

from tests.draws import Draw, ones
from tests.ops.rowwise import shapes
from tests.ops.swiglu.test_swiglu import gates_and_values

OP = "swiglu_quant"


def test_is_within_its_bound_for_every_dtype_and_length(backend):
    draw = Draw(3, backend.keeps_non_finite)
    for number, (row, shape) in enumerate(shapes(draw, backend.rows(OP))):
        x, factors = gates_and_values(draw, shape, row[0]), draw.floats((3, shape[-1]), row[1], "normal")
        backend.check(OP, x, factors, draw.group_index(3, math.prod(shape[:-1]), row[2]))
        backend.check(OP, x, factors[0] if number % 2 else None, limit=draw.pick([None, 7]))
    backend.assert_covered(OP)


def test_a_row_of_very_negative_gates_gives_zero_codes_and_a_finite_scale(backend):
    y, scale = backend.call(OP, np.float16([[-1e4, -1e4, 5, 6]]))
    assert not y.any() and scale.tolist() == [2.0**-126]


@pytest.mark.cpu_device
def test_counts_for_a_group_index_are_refused(cpu_or_910b):
    with pytest.raises(RuntimeError, match="swiglu_quant: group_index ends at 2"):
        cpu_or_910b.call(OP, ones(3, 4), ones(2, 2), np.int32([1, 2]))
