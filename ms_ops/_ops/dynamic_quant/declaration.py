from typing import Any

from ms_ops._core import attribute, option
from ms_ops._core.dtypes import CODE_MAX, CODE_TYPES, FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.option import QUANT_MODES
from ms_ops._core.shape import Shape, Verdict, quant_scale_shape, with_tail

_OP = "dynamic_quant"


def _read(
    x: Any, smooth_scales: Any, group_index: Any, dtype: Any, symmetric: Any, mode: Any, dtype_max: Any
) -> dict[str, Any]:
    code_type = option.dtype(_OP, "dtype", dtype, CODE_TYPES)
    mode = option.choice(_OP, "mode", mode, QUANT_MODES)
    if group_index is not None and (mode == "perchannel" or smooth_scales is None):
        raise ValueError(f"{_OP}: group_index needs smooth_scales, and mode pertoken or pertensor")
    if dtype_max is not None and code_type != "hifloat8":
        raise ValueError(
            f"{_OP}: dtype_max is {dtype_max}; it must be None for {code_type}, being for hifloat8"
        )
    largest = option.number(_OP, "dtype_max", CODE_MAX["hifloat8"] if dtype_max is None else dtype_max)
    if not 0 < largest <= CODE_MAX["hifloat8"]:
        raise ValueError(f"{_OP}: dtype_max is {dtype_max}; it must be in (0, 32768]")
    symmetric = option.flag(_OP, "symmetric", symmetric)
    return {"code_type": code_type, "symmetric": symmetric, "mode": mode, "dtype_max": largest}


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    x, smooth_scales, columns = call.x, call.smooth_scales, call.x.from_end(1)
    if call.code_type == "int4" and columns > 0 and columns % 2:
        verdict.refuse_shape("x", x, "have an even last axis for int4")
    if call.has_group:
        experts = call.group_index.from_end(1)
        if experts == 0:
            verdict.refuse_shape("group_index", call.group_index, "hold at least one expert")
        why = "a row for each entry of group_index"
        verdict.need_shape("smooth_scales", smooth_scales, (experts, columns), why)
    elif call.has_smooth and call.mode == "perchannel":
        verdict.need_shape("smooth_scales", smooth_scales, (x.from_end(2),), "as long as axis -2 of x")
    elif call.has_smooth:
        verdict.need_shape("smooth_scales", smooth_scales, (columns,), "as long as the last axis of x")

    codes = with_tail(x.shape, 1, columns // 2) if call.code_type == "int4" else x.shape
    scales = quant_scale_shape(x.shape, call.mode)
    return {"y": codes, "scale": scales, "offset": scales}


OPERATOR = Operator(
    _OP,
    dtypes={"T": FLOATS, "S": FLOATS, "I": ("int32", "int64")},
    inputs={
        "x": Input("T", "... M H"),
        "smooth_scales": Input("S", flag="has_smooth"),
        "group_index": Input("I", "E", flag="has_group"),
    },
    options={
        "code_type": attribute.dtype(CODE_TYPES),
        "symmetric": attribute.flag(),
        "mode": attribute.choice("QuantMode", QUANT_MODES, first=1),
        "dtype_max": attribute.number(),
    },
    outputs={"y": Output("code_type"), "scale": Output("float32"), "offset": Output("float32")},
    read=_read,
    rule=_rule,
)
