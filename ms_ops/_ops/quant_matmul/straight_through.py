"""Gives a rounded result the gradient of the unrounded one."""

from typing import Any

from mindspore import Tensor, nn, ops
from mindspore.graph.api import _pynative_executor

from ms_ops._runtime.folding import folded


@folded
def may_need_gradient(given: Any) -> bool:
    """A graph drops what no gradient needs."""
    return given is None or bool(_pynative_executor.requires_grad())


class _WithGradientOf(nn.Cell):
    """Returns `value`, and passes its gradient to `stand_in`."""

    def __call__(self, value: Tensor, stand_in: Tensor) -> Tensor:
        """Eagerly. There a bprop would break `recompute(use_reentrant=False)`."""
        return value + (stand_in - ops.stop_gradient(stand_in))

    def construct(self, value: Tensor, stand_in: Tensor) -> Tensor:
        return value

    def bprop(self, value: Tensor, stand_in: Tensor, y: Tensor, dy: Tensor) -> tuple[Tensor, Tensor]:
        return ops.zeros_like(dy), dy


with_gradient_of = _WithGradientOf()
