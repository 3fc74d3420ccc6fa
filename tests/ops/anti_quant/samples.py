import ms_ops
from ms_ops._core.option import QUANT_MODES
from tests.draws import CODES, X, ones


def anti_quant(x, scale, offset):
    return ms_ops.anti_quant(x, scale, offset, transpose=True, src_dtype="int4")


def dynamic_dequant(y, scale, offset):
    return ms_ops.dynamic_dequant(y, scale, offset, "int4")


CALLS = {
    anti_quant: lambda draw, rows, columns: (
        draw.values((rows, columns), "int32"),
        draw.whole(rows, 2),
        draw.whole(rows, 2),
    ),
    dynamic_dequant: lambda draw, rows, columns: (
        draw.values((rows, columns), "int8"),
        draw.whole(rows),
        draw.whole(rows),
    ),
}

REFUSALS = [
    ("dynamic_dequant", (CODES, ones(6)), {}, ValueError, "scale has shape [6]; it must be [4]"),
    ("dynamic_dequant", (X, ones(4)), {}, TypeError, "y has dtype float32"),
    ("anti_quant", (CODES, ones(4)), {}, ValueError, "scale has shape [4]; it must be [6]"),
    ("anti_quant", (CODES, ones(3, 6)), {}, ValueError, "groups that divides K = 4"),
    ("anti_quant", (CODES, ones(3, 6)), {"group_size": 3}, ValueError, "it must be [2, 6]"),
    ("anti_quant", (CODES, ones(6)), {"group_size": 2}, ValueError, "it must be per group"),
    ("anti_quant", (CODES, 1), {"group_size": 0}, ValueError, "group_size is 0"),
    ("anti_quant", (CODES, ones(6), 1), {}, TypeError, "offset is a number; it must be a tensor"),
    ("anti_quant", (CODES, ones(6), ones(6, dtype="float16")), {}, TypeError, "offset has dtype float16"),
    ("anti_quant", (CODES, ones(6), ones(1)), {}, ValueError, "offset has shape [1]; it must be [6]"),
    ("anti_quant", (ones(4, 6, dtype="int32"), 1), {}, TypeError, "x has dtype int32"),
    ("anti_quant", (CODES, 1), {"src_dtype": "float8_e5m2"}, TypeError, "it must be float8_e5m2"),
]


def doubtful(pool):
    tensors = ones(*pool.base, dtype="int8"), pool.array(), pool.maybe(pool.array())
    src_dtype = pool.pick(("int8", "int4"))
    if pool.pick((False, True)):
        return "dynamic_dequant", (*tensors, src_dtype, pool.pick(QUANT_MODES))
    return "anti_quant", (*tensors, pool.pick((False, True)), pool.pick((None, None, 1, 2, 3)), src_dtype)
