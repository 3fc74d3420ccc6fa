from mindspore import Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.swiglu_quant.declaration import OPERATOR

_configure = configuration(OPERATOR)


def swiglu_quant(
    x: Tensor,
    smooth_scales: Tensor | None = None,
    group_index: Tensor | None = None,
    limit: float | None = None,
) -> tuple[Tensor, Tensor]:
    """`swiglu`, then a symmetric `dynamic_quant` to int8, in one pass. Returns `(y, scale)`.

    `y * scale[..., None]` restores the gated values, times `smooth_scales`. Gradients stop here.

    Args:
        x: A float `[..., 2 * H]`, the gate first.
        smooth_scales: Float factors: `[H]`, or `[E, H]` with `group_index`.
        group_index: int32 or int64 `[E]`: each expert's cumulative end row, over the flattened rows.
        limit: As in `swiglu`.
    """
    launch, attributes, (_, no_smooth, no_group) = _configure(x, smooth_scales, group_index, limit)
    smooth = no_smooth if smooth_scales is None else smooth_scales
    return stop_gradient(launch(x, smooth, no_group if group_index is None else group_index, *attributes))
