from typing import Any

from mindspore import Tensor

from ms_ops._core.dtypes import DTYPES
from ms_ops._core.option import QUANT_MODES
from ms_ops._ops.arguments import configuration, stop_gradient, tensor_type
from ms_ops._rules import dynamic_quant as rules
from ms_ops._runtime.binding import Signature, Variant

SIGNATURE = Signature(
    "dynamic_quant",
    inputs=("x", "smooth_scales", "group_index"),
    attributes=(
        ("has_smooth", bool),
        ("has_group", bool),
        ("code_type", int),
        ("symmetric", bool),
        ("mode", int),
        ("dtype_max", float),
    ),
    outputs=("y", "scale", "offset"),
)


def _bprop(
    x: Tensor,
    smooth_scales: Tensor,
    group_index: Tensor,
    has_smooth: bool,
    has_group: bool,
    code_type: int,
    symmetric: bool,
    mode: int,
    dtype_max: float,
    outputs: Any,
    gradients: Any,
) -> tuple[None, ...]:
    return (None,) * 9


@configuration
def _configure(x: Any, smooth_scales: Any, group_index: Any, *choices: Any) -> Variant:
    op = SIGNATURE.name
    x_type = tensor_type(op, "x", x)
    smooth_type = tensor_type(op, "smooth_scales", smooth_scales, absent=x_type)
    group_type = tensor_type(op, "group_index", group_index, absent="int32")
    options = rules.read(smooth_scales is not None, group_index is not None, *choices)
    code_type, mode = DTYPES.index(options.code_type), QUANT_MODES.index(options.mode) + 1
    return Variant(
        SIGNATURE,
        rules.infer,
        options,
        (x_type, smooth_type, group_type),
        _bprop,
        (options.has_smooth, options.has_group, code_type, options.symmetric, mode, options.dtype_max),
        absent=("smooth_scales",) * (not options.has_smooth) + ("group_index",) * (not options.has_group),
        shape_attributes={"code_type": code_type, "mode": mode},
    )


def dynamic_quant(
    x: Tensor,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    dtype: Any = "int8",
    symmetric: bool = False,
    mode: str = "pertoken",
    dtype_max: float | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Quantizes `x * smooth_scales` with scales taken from its own range, and returns `(y, scale, offset)`.

    `(y - offset) * scale` restores the values; `dynamic_dequant` computes it. Gradients stop here.

    Args:
        x: A float tensor of rank 2 or more.
        smooth_scales: Float factors: `[H]`, `[E, H]` with `group_index`, or `[x.shape[-2]]` per channel.
        group_index: int32 or int64 `[E]`: each expert's cumulative end row, over the flattened rows.
        dtype: int8, int4 (packed two to an int8), float8_e4m3fn, float8_e5m2 or hifloat8.
        symmetric: Whether the range is centred on zero. The offset is then 0.
        mode: "pertoken" reduces the last axis, "pertensor" everything, and "perchannel" axis -2.
        dtype_max: For hifloat8, the code of the largest value, in (0, 32768].
    """
    launch, attributes, (_, no_smooth, no_group) = _configure(
        x, smooth_scales, group_index, dtype, symmetric, mode, dtype_max
    )
    smooth = no_smooth if smooth_scales is None else smooth_scales
    return stop_gradient(launch(x, smooth, no_group if group_index is None else group_index, *attributes))
