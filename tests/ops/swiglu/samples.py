import ms_ops
from tests.draws import CODES, X, ones


def gate_with_a_limit(x):
    return ms_ops.swiglu(x, 7)


EXACT = False
CALLS = {gate_with_a_limit: lambda draw, rows, columns: (draw.whole(rows, columns),)}
REFUSALS = [
    ("swiglu", (ones(2, 5),), {}, ValueError, "x has shape [2, 5]; it must have an even last axis"),
    ("swiglu", (CODES,), {}, TypeError, "x has dtype int8"),
    ("swiglu", (X,), {"limit": 0}, ValueError, "limit is 0; it must be above 0, or None"),
]


def doubtful(pool):
    return "swiglu", (ones(*pool.base),)
