"""The headline cases under torch.compile. This runs in a process of its own."""

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from benchmarks.cpu.cases import Operand
from benchmarks.cpu.timing import samples


def dynamic_quant(x: Tensor) -> tuple[Tensor, Tensor]:
    v = x.float()
    scale = (v.abs().amax(-1, keepdim=True) / 127).clamp_min(2.0**-126)
    return (v * (1 / scale)).round().to(torch.int8), scale


def dequantize(x: Tensor, lo: Tensor, hi: Tensor) -> Tensor:
    return (x.float() + 128) * ((hi - lo) / 255) + lo


def masked_scale(x: Tensor, mask: Tensor) -> Tensor:
    return (x.float() * mask.float() * 1.25).to(x.dtype)


def anti_quant(x: Tensor, scale: Tensor, offset: Tensor) -> Tensor:
    groups = x.view(scale.shape[0], -1, scale.shape[1]).float()
    return ((groups + offset.float()[:, None]) * scale.float()[:, None]).to(scale.dtype).view(x.shape)


def hc_post(x: Tensor, residual: Tensor, post: Tensor, comb: Tensor) -> Tensor:
    y = post[:, :, None] * x.float()[:, None]
    for i in range(residual.shape[1]):  # Unlike a matmul or a sum over an axis, this fuses into one loop.
        y = y + comb[:, i, :, None] * residual[:, i, None].float()
    return y.to(x.dtype)


@functools.lru_cache(maxsize=1)
def _compiled(op: str, operands: tuple[Operand, ...]) -> Callable[[], object]:
    tensors = [torch.from_numpy(operand.array()).clone() for operand in operands]
    return functools.partial(torch.compile(globals()[op], dynamic=False), *tensors)


def time_round(op: str, operands: tuple[Operand, ...], threads: int) -> list[float]:
    torch.set_num_threads(threads)
    return samples(_compiled(op, operands))
