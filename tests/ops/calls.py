"""One call of each public operator, for the tests that treat them all alike."""

import numpy as np

import ms_ops
from tests.draws import Draw


def dynamic_quant(x, smooth_scales, group_index):
    return ms_ops.dynamic_quant(x, smooth_scales, group_index, "int4")


def per_channel(x):
    return ms_ops.dynamic_quant(x, symmetric=True, mode="perchannel")


def dynamic_dequant(y, scale, offset):
    return ms_ops.dynamic_dequant(y, scale, offset, "int4")


def dequantize(x, min_range):
    return ms_ops.dequantize(x, min_range, 9, "MIN_FIRST")


def masked_scale(x, mask):
    return ms_ops.masked_scale(x, mask, 2)


def anti_quant(x, scale, offset):
    return ms_ops.anti_quant(x, scale, offset, transpose=True, src_dtype="int4")


def hc_post(x, residual, post, comb):
    return ms_ops.hc_post(x, residual, post, comb)


CALLS = (dynamic_quant, per_channel, dynamic_dequant, dequantize, masked_scale, anti_quant, hc_post)


def inputs(call, rows, columns):
    """`columns` is even. Whole numbers keep hc_post's sum exact."""
    draw = Draw(rows)

    def floats(*shape):
        return draw.rng.integers(-9, 10, shape).astype(np.float32)

    codes = draw.values((rows, columns), "int8")
    return {
        dynamic_quant: (floats(rows, columns), floats(2, columns), np.int32([rows // 2, rows])),
        per_channel: (floats(rows, columns).astype(np.float16),),
        dynamic_dequant: (codes, floats(rows), floats(rows)),
        dequantize: (codes, floats(columns)),
        masked_scale: (floats(rows, columns), codes),
        anti_quant: (draw.values((rows, columns), "int32"), floats(rows, 2), floats(rows, 2)),
        hc_post: (floats(rows, columns), floats(rows, 3, columns), floats(rows, 3), floats(rows, 3, 3)),
    }[call]


def expected(call, *arrays):
    """Runs the same function on the reference."""
    return type(call)(call.__code__, {"ms_ops": ms_ops.reference})(*arrays)


def assert_matches(result, call, arrays):
    wanted = expected(call, *arrays)
    for got, one in zip(result, wanted, strict=True) if isinstance(wanted, tuple) else [(result, wanted)]:
        np.testing.assert_array_equal(ms_ops.to_numpy(got), one, strict=True)
