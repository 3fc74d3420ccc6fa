import numpy as np
import pytest

from tests.draws import Draw, ones
from tests.ops.rowwise import shapes


def check_every_dtype_and_tiling_key(backend, op):
    draw = Draw(1, backend.keeps_non_finite)
    vectors = 3 if op == "rms_norm_quant" else 2
    for number, (row, shape) in enumerate(shapes(draw, backend.rows(op))):
        flavour = draw.pick(["normal", "wide", "zeros", "constant", "non-finite"])
        x, residual = draw.floats(shape, row[0], flavour), draw.floats(shape, row[0], "normal")
        gamma, *others = (draw.floats(shape[-1:], row[place], "normal") for place in (1, 3, 4)[:vectors])
        backend.check(op, x, gamma, residual, *others)
        if number % 2:
            backend.check(op, x, gamma, epsilon=draw.pick([0, 1e-2]))
    backend.assert_covered(op)


def test_is_within_its_bound_for_every_dtype_and_length(backend):
    check_every_dtype_and_tiling_key(backend, "rms_norm")


@pytest.mark.parametrize("columns", [4, 100_000])
def test_squares_of_float16_do_not_overflow(backend, columns):
    y, _ = backend.call("rms_norm", np.full((2, columns), 60000, np.float16), ones(columns))
    assert (y == 1).all()


def test_the_norm_is_of_the_rounded_total(backend):
    x, residual = np.float16([2048, 1]), np.float16([1, 0])
    y, total = backend.call("rms_norm", x, np.float32([1, 2048]), residual)
    assert total.tolist() == [2048, 1] and y[0] == y[1]


def test_squares_beyond_float32_give_nan_and_not_zeros(backend):
    y, _ = backend.check("rms_norm", np.float32([[1e30, 1], [3, 4]]), ones(2))
    assert np.isnan(y[0]).all() or not backend.keeps_non_finite
