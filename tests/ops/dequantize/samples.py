import ms_ops
from tests.draws import CODES, X, ones


def dequantize(x, min_range):
    return ms_ops.dequantize(x, min_range, 9, "MIN_FIRST")


CALLS = {
    dequantize: lambda draw, rows, columns: (draw.values((rows, columns), "int8"), draw.whole(columns)),
}

REFUSALS = [
    ("dequantize", (X, 0, 1), {}, TypeError, "it must be int8, uint8 or int32"),
    (
        "dequantize",
        (CODES, ones(4), 1),
        {},
        ValueError,
        "min_range has shape [4]; it must broadcast to [4, 6]",
    ),
    ("dequantize", (CODES, 0, ones(6, dtype="float16")), {}, TypeError, "max_range has dtype float16"),
    ("dequantize", (CODES, 0, 1), {"convention": "onnx"}, ValueError, "it must be cann or tensorflow"),
]


def doubtful(pool):
    return "dequantize", (ones(*pool.base, dtype="int8"), pool.array(), pool.array())
