"""The headline cases under torch.compile. This runs in a process of its own."""

import functools
from collections.abc import Callable

import torch

from benchmarks.cpu.cases import Operand, module_of
from benchmarks.cpu.timing import samples


@functools.lru_cache(maxsize=1)
def _compiled(op: str, operands: tuple[Operand, ...]) -> Callable[[], object]:
    tensors = [torch.from_numpy(operand.array()).clone() for operand in operands]
    return functools.partial(torch.compile(module_of(op).in_torch, dynamic=False), *tensors)


def time_round(op: str, operands: tuple[Operand, ...], threads: int) -> list[float]:
    torch.set_num_threads(threads)
    return samples(_compiled(op, operands))
