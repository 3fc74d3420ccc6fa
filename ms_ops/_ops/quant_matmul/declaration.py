from typing import Any

from ms_ops._core import attribute, option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.shape import UNKNOWN_DIM, Shape, Spec, Verdict, with_tail

_OP = "quant_matmul"
# With more int8 products than this, their sum could overflow int32.
MOST_INT8_DEPTH = 2**17 - 1


def _read(
    x: Spec,
    weight: Spec,
    scale: Spec,
    offset: Any,
    bias: Any,
    token_scale: Any,
    group_index: Any,
    smooth_scales: Any,
    group_size: Any,
    src_dtype: Any,
    dtype: Any,
) -> dict[str, Any]:
    source = None if src_dtype is None else option.dtype(_OP, "src_dtype", src_dtype, ("int8", "int4"))
    int4 = (source or weight.dtype) == "int4"
    if not int4:
        Verdict(_OP).need_dtype("weight", weight, ("int8",))
    if token_scale is not None and x.dtype in FLOATS:
        raise ValueError(f"{_OP}: token_scale is given; it must be None, as x is {x.dtype} and not int8")
    if smooth_scales is not None and x.dtype == "int8":
        raise ValueError(f"{_OP}: smooth_scales is given; it must be None, as x is int8 already")
    if dtype is None:
        dtype = x.dtype if x.dtype in FLOATS else "float32"
    return {
        "group_size": option.count(_OP, "group_size", group_size),
        "int4": int4,
        "out_type": option.dtype(_OP, "dtype", dtype, FLOATS),
    }


def depth_of(weight: Spec, int4: bool) -> int:
    """K, in values."""
    stored = weight.from_end(1)
    return stored * (8 if weight.dtype == "int32" else 2) if int4 and stored > 0 else stored


def _check_scale(verdict: Verdict, call: Any, channels: Shape, depth: int) -> None:
    scale, size = call.scale, call.group_size
    verdict.need_rank("scale", scale, len(channels), len(channels) + 1)
    if not scale.ranked:
        return
    if len(scale.shape) == len(channels):
        verdict.need_shape("scale", scale, channels, "one per channel")
        if 0 < size < depth:
            verdict.refuse_shape("scale", scale, f"be per group, since group_size {size} splits K = {depth}")
        return
    groups = scale.from_end(1)
    if size:
        groups = UNKNOWN_DIM if depth < 0 else -(-depth // size)
    elif depth > 0 and (groups == 0 or (groups > 0 and depth % groups)):
        need = f"have a number of groups that divides K = {depth}, unless group_size is given"
        verdict.refuse_shape("scale", scale, need)
    verdict.need_shape("scale", scale, (*channels, groups), "one per channel and group")


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    x, weight = call.x, call.weight
    channels: Shape = (weight.from_end(2),) if len(weight.shape) > 1 else (UNKNOWN_DIM,)
    if call.has_group:
        verdict.need_rank("x", x, 2, 2)
        verdict.need_rank("weight", weight, 3, 3)
        channels = (weight.from_end(3), *channels)
        verdict.need_shape("group_index", call.group_index, channels[:1], "an end row for each expert")
        if channels[0] == 0:
            verdict.refuse_shape("weight", weight, "hold at least one expert")
    else:
        verdict.need_rank("x", x, 1)
        verdict.need_rank("weight", weight, 2, 2)

    depth = depth_of(weight, call.int4)
    verdict.need_shape("x", x, with_tail(x.shape, 1, depth), "with the K of weight")
    if (x.dtype == "int8" or call.has_smooth) and depth > MOST_INT8_DEPTH:
        verdict.refuse_shape("x", x, f"have a last axis of at most {MOST_INT8_DEPTH} for int8")
    _check_scale(verdict, call, channels, depth)
    if call.has_offset:
        verdict.need_shape("offset", call.offset, call.scale.shape, "the shape of scale")
    if call.has_bias:
        verdict.need_shape("bias", call.bias, channels, "one per channel")
    if call.has_token_scale:
        verdict.need_shape("token_scale", call.token_scale, with_tail(x.shape, 1), "one per row of x")
    if call.has_smooth:
        verdict.need_shape(
            "smooth_scales", call.smooth_scales, (*channels[:-1], depth), "one per value along K"
        )
    return {"y": with_tail(x.shape, 1, channels[-1])}


OPERATOR = Operator(
    _OP,
    dtypes={
        "X": (*FLOATS, "int8"),
        "W": ("int8", "int32", "int4"),
        "S": FLOATS,
        "B": FLOATS,
        "G": ("int32", "int64"),
    },
    inputs={
        "x": Input("X"),
        "weight": Input("W"),
        "scale": Input("S"),
        "offset": Input("S", flag="has_offset"),
        "bias": Input("B", flag="has_bias"),
        "token_scale": Input("float32", flag="has_token_scale"),
        "group_index": Input("G", flag="has_group"),
        "smooth_scales": Input("float32", flag="has_smooth"),
    },
    options={
        "group_size": attribute.count(),  # 0 means K / G.
        "int4": attribute.flag(),
        "out_type": attribute.dtype(FLOATS),
    },
    outputs={"y": Output("out_type")},
    read=_read,
    rule=_rule,
)
