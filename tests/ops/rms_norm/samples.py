import numpy as np

import ms_ops
from tests.draws import X, ones


def add_and_normalise(x, gamma, residual, beta):
    return ms_ops.rms_norm(x, gamma, residual, beta)


def normalise(x, gamma):
    return ms_ops.rms_norm(x, gamma, epsilon=1e-5)


EXACT = False
CALLS = {
    add_and_normalise: lambda draw, rows, columns: (draw.whole(rows, columns), draw.whole(columns)) * 2,
    normalise: lambda draw, rows, columns: (draw.whole(rows, columns), draw.whole(columns)),
}

OP = "rms_norm"
REFUSALS = [
    (OP, (X, ones(4)), {}, ValueError, "gamma has shape [4]; it must be [6]"),
    (OP, (X, X[0], X[:1]), {}, ValueError, "residual has shape [1, 6]; it must be [4, 6]"),
    (OP, (X, X[0], X.astype(np.float16)), {}, TypeError, "residual has dtype float16; it must be float32"),
    (OP, (X, X[0], None, X), {}, ValueError, "beta has shape [4, 6]; it must be [6]"),
    (OP, (X, X[0]), {"epsilon": -1}, ValueError, "epsilon is -1; it must be finite, and 0 or more"),
]


def doubtful(pool, op=OP):
    def vector():
        return pool.array(pool.maybe(pool.base[-1:]))

    residual = pool.maybe(pool.array(pool.maybe(pool.base)))
    return op, (ones(*pool.base), vector(), residual, *(pool.maybe(vector()) for _ in range(1 + (op != OP))))
