"""Sums a gradient over the values that share a scale, in each of anti_quant's layouts."""

from mindspore import Tensor, ops


def sum_per_scale(values: Tensor, scale: Tensor, transpose: bool, group_size: int) -> Tensor:
    """Adds up the `values` that use each element of `scale`, and returns the sums shaped like it."""
    shape = ops.shape(scale)
    if ops.size(values) == 0:  # MindSpore would leave their sum unwritten.
        return ops.zeros(shape, values.dtype)
    if ops.size(scale) == 1:
        return values.sum().reshape(shape)

    matrices = values.reshape((-1,) + ((1,) + ops.shape(values))[-2:])
    if transpose:
        matrices = matrices.swapaxes(1, 2)
    batches, depth, channels = ops.shape(matrices)
    if ops.rank(scale) == 1:
        return matrices.sum((0, 1)).reshape(shape)

    groups = shape[-1] if transpose else shape[-2]
    size = min(group_size, depth) if group_size else depth // groups
    if groups * size > depth:
        matrices = ops.cat((matrices, ops.zeros((batches, groups * size - depth, channels), values.dtype)), 1)
    sums = matrices.reshape(batches, groups, size, channels).sum(2)
    if transpose:
        sums = sums.swapaxes(1, 2)
    return sums.reshape((-1,) + shape).sum(0)
