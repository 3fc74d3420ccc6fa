import numpy as np

import ms_ops
from tests.draws import ones


def hc_pre(residual, weight, gain, bias):
    return ms_ops.hc_pre(residual, weight, gain, bias, 2)


def operands(draw, leading, streams, columns, dtype="float32", flavour="normal"):
    gates, depth = streams * (streams + 2), streams * columns
    weight = draw.rng.standard_normal((gates, depth), np.float32) / max(depth, 1) ** 0.5
    gain, bias = draw.rng.uniform(0.5, 2, 3), draw.rng.standard_normal(gates)
    return (
        draw.floats((*leading, streams, columns), dtype, flavour),
        weight,
        np.float32(gain),
        np.float32(bias),
    )


EXACT = False
CALLS = {hc_pre: lambda draw, rows, columns: operands(draw, (rows,), 2, columns)}

OP, GOOD = "hc_pre", (ones(5, 2, 3), ones(8, 6), ones(3), ones(8))
REFUSALS = [
    (OP, (GOOD[0], ones(6, 8), *GOOD[2:]), {}, ValueError, "weight has shape [6, 8]; it must be [8, 6]"),
    (OP, (*GOOD[:3], ones(8, dtype="float16")), {}, TypeError, "bias has dtype float16; it must be float32"),
    (OP, (ones(17, 1), *GOOD[1:]), {}, ValueError, "it must hold 1 to 16 streams"),
    (OP, GOOD, {"iterations": 0}, ValueError, "iterations is 0; it must be a positive integer"),
    (OP, GOOD, {"iterations": 1001}, ValueError, "iterations is 1001; it must be 1 to 1000"),
]


def doubtful(pool):
    n, columns = (1, 1, *pool.base)[-2:]
    shapes = (n * (n + 2), n * columns), (3,), (n * (n + 2),)
    return OP, (ones(*pool.base), *(pool.array(pool.pick([shape, shape, shape, None])) for shape in shapes))
