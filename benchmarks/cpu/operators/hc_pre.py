import math
from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from benchmarks.cpu.cases import Case, Operand, Sizes

OVER_COPY = math.inf  # Its 24 products for each value set the pace, and not memory.
STREAMS = 4


def headline(sizes: Sizes) -> Case:
    shape, gates = (sizes.tokens, STREAMS, sizes.hidden), STREAMS * (STREAMS + 2)
    weight = Operand("float32", (gates, STREAMS * sizes.hidden), -0.01, 0.01)
    operands = Operand("float16", shape), weight, Operand("float32", (3,)), Operand("float32", (gates,))
    return Case("hc_pre", f"float16 {list(shape)}", operands, {})


def _read(
    streams: Any, weight: Any, gain: Any, bias: Any, softmax: Callable[..., Any]
) -> tuple[Any, Any, Any]:
    """Both frameworks' tensors have these methods."""
    n, flat = STREAMS, streams.reshape(streams.shape[0], -1)
    mixes = flat @ weight.T * ((flat * flat).mean(-1, True) + 1e-6).rsqrt()
    pre = (mixes[:, :n] * gain[0] + bias[:n]).sigmoid() + 1e-6
    post = 2 * (mixes[:, n : 2 * n] * gain[1] + bias[n : 2 * n]).sigmoid()
    comb = softmax((mixes[:, 2 * n :] * gain[2] + bias[2 * n :]).reshape(-1, n, n), -1) + 1e-6
    comb = comb / (comb.sum(1)[:, None] + 1e-6)
    for _ in range(19):
        comb = comb / (comb.sum(2)[:, :, None] + 1e-6)
        comb = comb / (comb.sum(1)[:, None] + 1e-6)
    return (pre[:, :, None] * streams).sum(1), post, comb


def built_in(residual: Tensor, weight: Tensor, gain: Tensor, bias: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    x, post, comb = _read(residual.astype(ms.float32), weight, gain, bias, ops.softmax)
    return x.astype(residual.dtype), post, comb


def in_torch(residual: Any, weight: Any, gain: Any, bias: Any) -> tuple[Any, Any, Any]:
    import torch

    x, post, comb = _read(residual.float(), weight, gain, bias, torch.softmax)
    return x.to(residual.dtype), post, comb
