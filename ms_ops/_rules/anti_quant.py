"""The rules of anti_quant, and of dynamic_dequant, which runs on the same kernels."""

from typing import Any, NamedTuple

from ms_ops._core import option
from ms_ops._core.dtypes import CODE_TYPES, FLOAT8S, FLOATS
from ms_ops._core.shape import UNKNOWN_DIM, Shape, Spec, Verdict, quant_scale_shape, with_tail


class Options(NamedTuple):
    has_offset: bool
    transpose: bool
    group_size: int  # 0: K / G
    src_type: str | None  # None: what the dtype of the codes says
    out_type: str
    inverts: str | None  # the mode of the dynamic_quant to undo


def _source_type(op: str, src_dtype: Any, container: str) -> str | None:
    if src_dtype is None:
        return "int4" if container == "int4" else None
    return option.dtype(op, "src_dtype", src_dtype, CODE_TYPES)


def read(
    container: str,
    scale_type: str | None,
    offset_is_number: bool | None,
    transpose: Any,
    group_size: Any,
    src_dtype: Any,
    dtype: Any,
) -> Options:
    """`scale_type` is None for a number, and `offset_is_number` is None without an offset."""
    op = "anti_quant"
    if offset_is_number is not None and offset_is_number != (scale_type is None):
        came, needed = ("number", "tensor") if offset_is_number else ("tensor", "number")
        raise TypeError(f"{op}: offset is a {came}; it must be a {needed}, as scale is")
    if dtype is None:
        dtype = scale_type if scale_type in FLOATS else "float16"
    return Options(
        has_offset=offset_is_number is not None,
        transpose=option.flag(op, "transpose", transpose),
        group_size=0 if group_size is None else option.positive_int(op, "group_size", group_size),
        src_type=_source_type(op, src_dtype, container),
        out_type=option.dtype(op, "dtype", dtype, FLOATS),
        inverts=None,
    )


def read_inverse(container: str, has_offset: bool, src_dtype: Any, mode: Any, dtype: Any) -> Options:
    op = "dynamic_dequant"
    return Options(
        has_offset=has_offset,
        transpose=False,
        group_size=0,
        src_type=_source_type(op, src_dtype, container),
        out_type=option.dtype(op, "dtype", dtype, FLOATS),
        inverts=option.choice(op, "mode", mode, option.QUANT_MODES),
    )


def _check_scales(verdict: Verdict, options: Options, values: Spec, scale: Spec) -> None:
    rows = 1 if len(values.shape) == 1 and values.ranked else values.from_end(2)
    depth, channels = (values.from_end(1), rows) if options.transpose else (rows, values.from_end(1))
    may_be_per_tensor = all(extent == 1 or extent < 0 for extent in scale.shape)
    if may_be_per_tensor and min(scale.shape, default=1) < 0:
        return

    if may_be_per_tensor or len(scale.shape) == 1:
        if not may_be_per_tensor:
            verdict.need_shape("scale", scale, (channels,), "one per channel")
        if 0 < options.group_size < depth:
            need = f"be per group, since group_size {options.group_size} splits K = {depth}"
            verdict.refuse_shape("scale", scale, need)
        return

    if len(values.shape) == 1 and values.ranked:
        verdict.refuse_shape("scale", scale, "have rank 1 at most, as x does")
    groups = scale.from_end(1 if options.transpose else 2)
    if options.group_size:
        groups = UNKNOWN_DIM if depth < 0 else -(-depth // options.group_size)
    elif depth > 0 and (groups == 0 or (groups > 0 and depth % groups)):
        need = f"have a number of groups that divides K = {depth}, unless group_size is given"
        verdict.refuse_shape("scale", scale, need)
    leading: Shape = values.shape if len(scale.shape) > 2 else ()
    tail = (channels, groups) if options.transpose else (groups, channels)
    verdict.need_shape("scale", scale, with_tail(leading, 2, *tail), "one per group and channel")


def infer(options: Options, x: Spec, scale: Spec, offset: Spec) -> tuple[Spec, ...]:
    verdict = Verdict("dynamic_dequant" if options.inverts else "anti_quant")
    codes = "y" if options.inverts else "x"
    if options.src_type == "int4":
        verdict.need_dtype(codes, x, ("int8", "int32", "int4"))
    else:
        verdict.need_dtype(codes, x, (options.src_type,) if options.src_type else ("int8", *FLOAT8S))
    verdict.need_dtype("scale", scale, FLOATS)
    if options.has_offset:
        verdict.need_dtype("offset", offset, (scale.dtype,))
    verdict.need_rank(codes, x, 2 if options.inverts or options.transpose else 1)
    verdict.need_rank("scale", scale, 0)

    values = Spec(options.out_type, x.shape)
    if options.src_type == "int4" and x.shape[-1] > 0:
        values = Spec(options.out_type, with_tail(x.shape, 1, x.shape[-1] * (8 if x.dtype == "int32" else 2)))
    if options.inverts:
        needed = quant_scale_shape(values.shape, options.inverts)
        verdict.need_shape("scale", scale, needed, "as dynamic_quant returns it in this mode")
    else:
        _check_scales(verdict, options, values, scale)
    if options.has_offset:
        verdict.need_shape("offset", offset, scale.shape, "the shape of scale")
    return (values,)
