import ms_ops
from tests.draws import X, ones


def masked_scale(x, mask):
    return ms_ops.masked_scale(x, mask, 2)


CALLS = {
    masked_scale: lambda draw, rows, columns: (
        draw.whole(rows, columns),
        draw.values((rows, columns), "int8"),
    ),
}

REFUSALS = [
    ("masked_scale", (X, ones(6), 1), {}, ValueError, "mask has shape [6]; it must be [4, 6]"),
    ("masked_scale", (X, ones(4, 6, dtype="int32"), 1), {}, TypeError, "mask has dtype int32"),
    ("masked_scale", (X, X, "2"), {}, TypeError, "scale is '2'; it must be a Python number"),
]


def doubtful(pool):
    return "masked_scale", (ones(*pool.base), pool.array(), 1.0)
