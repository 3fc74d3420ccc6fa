from typing import Any

from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.dynamic_quant.declaration import OPERATOR

_configure = configuration(OPERATOR)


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
