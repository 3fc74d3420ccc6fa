"""The headline cases, composed from MindSpore's built-in operators."""

import mindspore as ms
from mindspore import Tensor, ops


def dynamic_quant(x: Tensor) -> tuple[Tensor, Tensor]:
    v = x.astype(ms.float32)
    scale = ops.maximum(ops.amax(ops.abs(v), -1, True) / 127, 2.0**-126)
    return ops.round(v * (1 / scale)).astype(ms.int8), scale


def dequantize(x: Tensor, lo: Tensor, hi: Tensor) -> Tensor:
    return (x.astype(ms.float32) + 128) * ((hi - lo) / 255) + lo


def masked_scale(x: Tensor, mask: Tensor) -> Tensor:
    return (x.astype(ms.float32) * mask.astype(ms.float32) * 1.25).astype(x.dtype)


def anti_quant(x: Tensor, scale: Tensor, offset: Tensor) -> Tensor:
    groups = x.reshape(scale.shape[0], -1, scale.shape[1]).astype(ms.float32)
    y = (groups + offset.astype(ms.float32).expand_dims(1)) * scale.astype(ms.float32).expand_dims(1)
    return y.astype(scale.dtype).reshape(x.shape)


def hc_post(x: Tensor, residual: Tensor, post: Tensor, comb: Tensor) -> Tensor:
    mixed = ops.BatchMatMul(transpose_a=True)(comb, residual.astype(ms.float32))
    return (post.expand_dims(2) * x.astype(ms.float32).expand_dims(1) + mixed).astype(x.dtype)
