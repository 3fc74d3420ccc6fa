"""anti_quant, and dynamic_dequant, which runs on the same kernels."""

import dataclasses
from typing import Any

from ms_ops._core import attribute, option
from ms_ops._core.dtypes import CODE_TYPES, FLOAT8S, FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.option import QUANT_MODES
from ms_ops._core.shape import UNKNOWN_DIM, Shape, Spec, Verdict, quant_scale_shape, with_tail

_INT4_CONTAINERS = ("int8", "int32", "int4")


def _read_types(op: str, name: str, codes: Spec, src_dtype: Any, dtype: Any) -> dict[str, Any]:
    source = None if src_dtype is None else option.dtype(op, "src_dtype", src_dtype, CODE_TYPES)
    out_type = option.dtype(op, "dtype", dtype, FLOATS)
    int4 = (source or codes.dtype) == "int4"
    containers = _INT4_CONTAINERS if int4 else (source,) if source else ("int8", *FLOAT8S)
    Verdict(op).need_dtype(name, codes, containers)
    return {"int4": int4, "out_type": out_type}


def _read(
    x: Spec, scale: Any, offset: Any, transpose: Any, group_size: Any, src_dtype: Any, dtype: Any
) -> dict[str, Any]:
    op, is_tensor = "anti_quant", isinstance(scale, Spec)
    if offset is not None and isinstance(offset, Spec) != is_tensor:
        came, needed = ("number", "tensor") if is_tensor else ("tensor", "number")
        raise TypeError(f"{op}: offset is a {came}; it must be a {needed}, as scale is")
    if dtype is None:
        dtype = scale.dtype if is_tensor and scale.dtype in FLOATS else "float16"
    return {
        "transpose": option.flag(op, "transpose", transpose),
        "group_size": option.count(op, "group_size", group_size),
        **_read_types(op, "x", x, src_dtype, dtype),
        "inverts": None,
    }


def _read_inverse(y: Spec, scale: Spec, offset: Any, src_dtype: Any, mode: Any, dtype: Any) -> dict[str, Any]:
    op = "dynamic_dequant"
    types = _read_types(op, "y", y, src_dtype, dtype)
    return {
        "transpose": False,
        "group_size": 0,
        **types,
        "inverts": option.choice(op, "mode", mode, QUANT_MODES),
    }


def _check_scales(verdict: Verdict, call: Any, values: Spec) -> None:
    scale = call.scale
    rows = 1 if len(values.shape) == 1 and values.ranked else values.from_end(2)
    depth, channels = (values.from_end(1), rows) if call.transpose else (rows, values.from_end(1))
    may_be_per_tensor = all(extent == 1 or extent < 0 for extent in scale.shape)
    if may_be_per_tensor and min(scale.shape, default=1) < 0:
        return  # The layout depends on an unknown dimension.

    if may_be_per_tensor or len(scale.shape) == 1:
        if not may_be_per_tensor:
            verdict.need_shape("scale", scale, (channels,), "one per channel")
        if 0 < call.group_size < depth:
            need = f"be per group, since group_size {call.group_size} splits K = {depth}"
            verdict.refuse_shape("scale", scale, need)
        return

    if len(values.shape) == 1 and values.ranked:
        verdict.refuse_shape("scale", scale, "have rank 1 at most, as x does")
    groups = scale.from_end(1 if call.transpose else 2)
    if call.group_size:
        groups = UNKNOWN_DIM if depth < 0 else -(-depth // call.group_size)
    elif depth > 0 and (groups == 0 or (groups > 0 and depth % groups)):
        need = f"have a number of groups that divides K = {depth}, unless group_size is given"
        verdict.refuse_shape("scale", scale, need)
    leading: Shape = values.shape if len(scale.shape) > 2 else ()
    tail = (channels, groups) if call.transpose else (groups, channels)
    verdict.need_shape("scale", scale, with_tail(leading, 2, *tail), "one per group and channel")


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    name, codes = ("y", call.y) if call.inverts else ("x", call.x)
    verdict.need_rank(name, codes, 2 if call.inverts or call.transpose else 1)
    verdict.need_rank("scale", call.scale, 0)

    values = codes.shape
    if call.int4 and values[-1] > 0:
        values = with_tail(values, 1, values[-1] * (8 if codes.dtype == "int32" else 2))
    if call.inverts:
        needed = quant_scale_shape(values, call.inverts)
        verdict.need_shape("scale", call.scale, needed, "as dynamic_quant returns it in this mode")
    else:
        _check_scales(verdict, call, Spec(call.out_type, values))
    if call.has_offset:
        verdict.need_shape("offset", call.offset, call.scale.shape, "the shape of scale")
    return {"y": values}


OPERATOR = Operator(
    "anti_quant",
    dtypes={"C": (*_INT4_CONTAINERS, *FLOAT8S), "S": FLOATS},
    inputs={
        "x": Input("C"),
        "scale": Input("S", numbers=True),
        "offset": Input("S", flag="has_offset", numbers=True),
    },
    options={
        "transpose": attribute.flag(),
        "group_size": attribute.count(),  # 0 means K / G.
        "int4": attribute.flag(),
        "out_type": attribute.dtype(FLOATS),
        # The mode of the dynamic_quant to undo, or None.
        "inverts": attribute.choice("int64_t", (None, *QUANT_MODES)),
    },
    outputs={"y": Output("out_type")},
    read=_read,
    rule=_rule,
)

INVERSE = dataclasses.replace(
    OPERATOR,
    name="dynamic_dequant",
    inputs={"y": Input("C"), "scale": Input("S"), "offset": Input("S", flag="has_offset")},
    read=_read_inverse,
    runs_on=OPERATOR,
)
