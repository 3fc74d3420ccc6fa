"""anti_quant, and dynamic_dequant, which runs on the same kernels."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ms_ops._core.dtypes import DTYPES
from ms_ops._core.option import QUANT_MODES, is_number
from ms_ops._ops.arguments import configuration, stop_gradient, tensor_type
from ms_ops._ops.scale_gradient import sum_per_scale
from ms_ops._rules import anti_quant as rules
from ms_ops._runtime.binding import Signature, Variant

SIGNATURE = Signature(
    "anti_quant",
    inputs=("x", "scale", "offset"),
    attributes=(
        ("has_offset", bool),
        ("transpose", bool),
        ("group_size", int),
        ("int4", bool),
        ("out_type", int),
        ("inverts", int),
    ),
    outputs=("y",),
)


def _bprop(
    x: Tensor,
    scale: Tensor,
    offset: Tensor,
    has_offset: bool,
    transpose: bool,
    group_size: int,
    int4: bool,
    out_type: int,
    inverts: int,
    y: Tensor,
    dy: Tensor,
) -> tuple[Any, ...]:
    d_scale = d_offset = None
    if not inverts:
        dy, factor = dy.astype(ms.float32), scale.astype(ms.float32)
        shift = offset.astype(ms.float32) if has_offset else None
        src_dtype = "int4" if int4 else None
        shifted = anti_quant(
            x, ops.ones(ops.shape(factor), ms.float32), shift, transpose, group_size or None, src_dtype
        )
        d_scale = sum_per_scale(dy * shifted, scale, transpose, group_size).astype(scale.dtype)
        if has_offset:
            d_offset = (sum_per_scale(dy, scale, transpose, group_size) * factor).astype(offset.dtype)
    return (None, d_scale, d_offset) + (None,) * 6


def _variant(options: rules.Options, input_types: tuple[str, ...]) -> Variant:
    int4 = options.src_type == "int4"
    inverts = QUANT_MODES.index(options.inverts) + 1 if options.inverts else 0
    out_type = DTYPES.index(options.out_type)
    return Variant(
        SIGNATURE,
        rules.infer,
        options,
        input_types,
        _bprop,
        (options.has_offset, options.transpose, options.group_size, int4, out_type, inverts),
        absent=() if options.has_offset else ("offset",),
        shape_attributes={"int4": int(int4), "container": DTYPES.index(input_types[0]) if int4 else 0},
        caller=("dynamic_dequant", ("y", "scale", "offset")) if inverts else None,
    )


@configuration
def _configure(x: Any, scale: Any, offset: Any, *choices: Any) -> Variant:
    op = SIGNATURE.name
    x_type = tensor_type(op, "x", x)
    scale_type = tensor_type(op, "scale", scale, numbers=True)
    offset_type = tensor_type(op, "offset", offset, absent=scale_type, numbers=True)
    offset_is_number = None if offset is None else is_number(offset)
    options = rules.read(x_type, None if is_number(scale) else scale_type, offset_is_number, *choices)
    return _variant(options, (x_type, scale_type, offset_type))


@configuration
def _configure_inverse(y: Any, scale: Any, offset: Any, *choices: Any) -> Variant:
    op = "dynamic_dequant"
    y_type = tensor_type(op, "y", y)
    scale_type = tensor_type(op, "scale", scale)
    offset_type = tensor_type(op, "offset", offset, absent=scale_type)
    options = rules.read_inverse(y_type, offset is not None, *choices)
    return _variant(options, (y_type, scale_type, offset_type))


def anti_quant(
    x: Tensor,
    scale: Tensor | float,
    offset: Tensor | float | None = None,
    transpose: bool = False,
    group_size: int | None = None,
    src_dtype: Any = None,
    dtype: Any = None,
) -> Tensor:
    """Returns `(x + offset) * scale` for quantized weights, with gradients for `scale` and `offset`.

    Args:
        x: int8, int4 or 8-bit float codes: `[..., K, N]`, or `[..., N, K]` with `transpose`.
        scale: A number or one element (per tensor), `[N]` (per channel), or per group `[..., G, N]`, which is
            `[..., N, G]` with `transpose`.
        offset: Like `scale`, in dtype and shape.
        transpose: Names the layout. Nothing is moved.
        group_size: The values along K that share a scale; by default K / G. The last group may be short.
        src_dtype: "int4" when `x` holds packed int4, in int8 or int32.
        dtype: The result's: by default that of `scale`, and float16 for a number.
    """
    launch, attributes, (_, factor, shift) = _configure(
        x, scale, offset, transpose, group_size, src_dtype, dtype
    )
    return launch(x, scale if factor is None else factor, offset if shift is None else shift, *attributes)


def dynamic_dequant(
    y: Tensor,
    scale: Tensor,
    offset: Tensor | None = None,
    src_dtype: Any = None,
    mode: str = "pertoken",
    dtype: Any = ms.float32,
) -> Tensor:
    """Undoes `dynamic_quant`: returns `(y - offset) * scale`. Gradients stop here.

    Args:
        y: The codes that `dynamic_quant` returned.
        scale: Its scale.
        offset: Its offset, which symmetric quantization does not need.
        src_dtype: "int4" when `y` holds packed int4.
        mode: The mode that `dynamic_quant` was given.
        dtype: The result's: float16, bfloat16 or float32.
    """
    launch, attributes, (_, _, shift) = _configure_inverse(y, scale, offset, src_dtype, mode, dtype)
    values = launch(y, scale, offset if shift is None else shift, *attributes)
    return stop_gradient(values)
