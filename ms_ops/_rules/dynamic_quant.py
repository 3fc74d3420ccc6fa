from typing import Any, NamedTuple

from ms_ops._core import option
from ms_ops._core.dtypes import CODE_TYPES, FLOATS
from ms_ops._core.option import HIFLOAT8_MAX
from ms_ops._core.shape import Spec, Verdict, quant_scale_shape, with_tail

_OP = "dynamic_quant"


class Options(NamedTuple):
    has_smooth: bool
    has_group: bool
    code_type: str
    symmetric: bool
    mode: str
    dtype_max: float


def read(has_smooth: bool, has_group: bool, dtype: Any, symmetric: Any, mode: Any, dtype_max: Any) -> Options:
    code_type = option.dtype(_OP, "dtype", dtype, CODE_TYPES)
    mode = option.choice(_OP, "mode", mode, option.QUANT_MODES)
    if has_group and (mode == "perchannel" or not has_smooth):
        raise ValueError(f"{_OP}: group_index needs smooth_scales, and mode pertoken or pertensor")
    if dtype_max is not None and code_type != "hifloat8":
        raise ValueError(
            f"{_OP}: dtype_max is {dtype_max}; it must be None for {code_type}, being for hifloat8"
        )
    largest = HIFLOAT8_MAX if dtype_max is None else option.number(_OP, "dtype_max", dtype_max)
    if not 0 < largest <= HIFLOAT8_MAX:
        raise ValueError(f"{_OP}: dtype_max is {dtype_max}; it must be in (0, 32768]")
    return Options(has_smooth, has_group, code_type, option.flag(_OP, "symmetric", symmetric), mode, largest)


def infer(options: Options, x: Spec, smooth_scales: Spec, group_index: Spec) -> tuple[Spec, ...]:
    verdict = Verdict(_OP)
    verdict.need_dtype("x", x, FLOATS)
    if options.has_smooth:
        verdict.need_dtype("smooth_scales", smooth_scales, FLOATS)
    if options.has_group:
        verdict.need_dtype("group_index", group_index, ("int32", "int64"))
    verdict.need_rank("x", x, 2)
    if options.has_group:
        verdict.need_rank("group_index", group_index, 1, 1)

    columns = x.from_end(1)
    codes = Spec(options.code_type, x.shape)
    if options.code_type == "int4":
        if columns > 0 and columns % 2:
            verdict.refuse_shape("x", x, "have an even last axis for int4")
        codes = Spec("int8", with_tail(x.shape, 1, columns // 2))

    if options.has_group:
        experts = group_index.from_end(1)
        if experts == 0:
            verdict.refuse_shape("group_index", group_index, "hold at least one expert")
        verdict.need_shape(
            "smooth_scales", smooth_scales, (experts, columns), "a row for each entry of group_index"
        )
    elif options.has_smooth and options.mode == "perchannel":
        verdict.need_shape("smooth_scales", smooth_scales, (x.from_end(2),), "as long as axis -2 of x")
    elif options.has_smooth:
        verdict.need_shape("smooth_scales", smooth_scales, (columns,), "as long as the last axis of x")

    scale = Spec("float32", quant_scale_shape(x.shape, options.mode))
    return codes, scale, scale


def check_group_index(ends: list[int], rows: int) -> None:
    rule = f"it must hold each expert's cumulative end row, never decreasing and ending at {rows}"
    for entry, (previous, end) in enumerate(zip([0, *ends], ends, strict=False)):
        if end < previous:
            raise ValueError(f"{_OP}: group_index falls from {previous} to {end} at entry {entry}; {rule}")
    if ends[-1] != rows:
        raise ValueError(f"{_OP}: group_index ends at {ends[-1]}; {rule}")
