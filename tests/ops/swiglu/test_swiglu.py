import numpy as np

from tests.draws import Draw
from tests.ops.rowwise import shapes


def gates_and_values(draw, shape, dtype):
    flavour = draw.pick(["normal", "normal", "wide", "zeros", "non-finite"])
    return draw.floats((*shape[:-1], 2 * shape[-1]), dtype, flavour)


def test_is_within_its_bound_for_every_dtype_and_length(backend):
    draw = Draw(2, backend.keeps_non_finite)
    for row, shape in shapes(draw, backend.rows("swiglu")):
        backend.check("swiglu", gates_and_values(draw, shape, row[0]), limit=draw.pick([None, None, 1.5]))
    backend.assert_covered("swiglu")


def test_every_gate_is_within_the_bound_in_a_row_of_its_own(backend):
    gates = np.linspace(-86, 100, 4001, dtype=np.float32)
    backend.check("swiglu", np.stack([gates, np.full_like(gates, 1e6)], -1))


def test_extreme_gates_give_zero_or_themselves(backend):
    x = np.float32([-1e4, -3e38, 1e4, 3e38, 2, 3e38, 2, 1])
    assert backend.call("swiglu", x).tolist() == [0, 0, 2e4, x[3]]


def test_a_limit_holds_the_gate_from_above_and_the_values_from_both_sides(backend):
    limited = backend.call("swiglu", np.float32([9, -9, 9, -9]), limit=2)
    np.testing.assert_array_equal(limited, backend.call("swiglu", np.float32([2, -9, 2, -2])))
