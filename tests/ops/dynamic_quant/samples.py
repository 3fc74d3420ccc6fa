import numpy as np

import ms_ops
from ms_ops._core.option import QUANT_MODES, REDUCED_AXES
from ms_ops._ops.dynamic_quant.cases import tolerance
from ms_ops._tools.verify.compare import excess
from tests.backends import wide
from tests.draws import CODES, X, ones


def dynamic_quant(x, smooth_scales, group_index):
    return ms_ops.dynamic_quant(x, smooth_scales, group_index, "int4")


def per_channel(x):
    return ms_ops.dynamic_quant(x, symmetric=True, mode="perchannel")


CALLS = {
    dynamic_quant: lambda draw, rows, columns: (
        draw.whole(rows, columns),
        draw.whole(2, columns),
        np.int32([rows // 2, rows]),
    ),
    per_channel: lambda draw, rows, columns: (draw.whole(rows, columns).astype(np.float16),),
}

REFUSALS = [
    ("dynamic_quant", (CODES,), {}, TypeError, "x has dtype int8; it must be float16, bfloat16 or float32"),
    ("dynamic_quant", (ones(4, 6, dtype="float64"),), {}, TypeError, "x has dtype float64"),
    ("dynamic_quant", (ones(6),), {}, ValueError, "x has shape [6]; it must have rank 2 to 8"),
    ("dynamic_quant", (ones(*[1] * 9),), {}, ValueError, "it must have rank 2 to 8"),
    ("dynamic_quant", (ones(2, 3),), {"dtype": "int4"}, ValueError, "an even last axis"),
    ("dynamic_quant", (X,), {"dtype": "int16"}, TypeError, "dtype is int16; it must be int8, int4, float8"),
    (
        "dynamic_quant",
        (X,),
        {"mode": "row"},
        ValueError,
        "'row'; it must be pertoken, pertensor or perchannel",
    ),
    ("dynamic_quant", (X,), {"mode": ["pertoken"]}, ValueError, "mode is ['pertoken']"),
    ("dynamic_quant", (X,), {"symmetric": "no"}, ValueError, "symmetric is 'no'"),
    ("dynamic_quant", (X,), {"dtype_max": 100}, ValueError, "dtype_max is 100"),
    ("dynamic_quant", (X,), {"dtype": "hifloat8", "dtype_max": 0}, ValueError, "in (0, 32768]"),
    ("dynamic_quant", (X,), {"dtype": "hifloat8", "dtype_max": np.nan}, ValueError, "in (0, 32768]"),
    ("dynamic_quant", (X, ones(4)), {}, ValueError, "smooth_scales has shape [4]; it must be [6]"),
    ("dynamic_quant", (X, ones(6)), {"mode": "perchannel"}, ValueError, "it must be [4]"),
    ("dynamic_quant", (X, None, np.int32([4])), {}, ValueError, "group_index needs smooth_scales"),
    ("dynamic_quant", (X, ones(1, 6), ones(1)), {}, TypeError, "group_index has dtype float32"),
    ("dynamic_quant", (X, ones(2, 6), np.int32([4])), {}, ValueError, "it must be [1, 6]"),
]


def doubtful(pool):
    mode, smooth, ends = pool.pick(QUANT_MODES), pool.maybe(pool.array()), None
    if smooth is not None and mode != "perchannel":
        ends = pool.maybe(np.full(pool.shape(), np.prod(pool.base[:-1]), np.int32))
    return "dynamic_quant", (ones(*pool.base), smooth, ends, pool.pick(("int8", "int4")), False, mode)


def compare(backend, case, got, expected):
    """The codes of a row whose scale or offset is not finite are unspecified."""
    (y, scale, offset), (wanted_y, wanted_scale, wanted_offset) = got, expected
    finite = np.isfinite(wanted_scale) & np.isfinite(wanted_offset)
    if backend.keeps_non_finite:
        np.testing.assert_array_equal(np.isfinite(scale) & np.isfinite(offset), finite)
    mode = case.options.get("mode", "pertoken")
    specified = np.expand_dims(finite, REDUCED_AXES[mode] or 0)
    if backend.name == "npu":
        (bound,) = tolerance(case, got, expected, on_device=True)
        assert not excess(bound._replace(got=np.where(specified, bound.got, bound.wanted)))
        return
    np.testing.assert_array_equal(scale[finite], wanted_scale[finite])
    np.testing.assert_array_equal(offset[finite], wanted_offset[finite])
    if mode == "perchannel" and case.options.get("dtype") == "int4":
        y, wanted_y = ms_ops.reference.unpack_int4(y), ms_ops.reference.unpack_int4(wanted_y)
    specified = np.broadcast_to(specified, y.shape)
    np.testing.assert_array_equal(wide(y)[specified], wide(wanted_y)[specified])
