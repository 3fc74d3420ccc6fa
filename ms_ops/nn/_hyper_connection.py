from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn
from mindspore.common.initializer import Normal, initializer

from ms_ops._core import option
from ms_ops._core.shape import Verdict, may_equal
from ms_ops._ops.hc_post import hc_post
from ms_ops._ops.hc_post.declaration import MAX_STREAMS
from ms_ops._ops.hc_pre import hc_pre
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._parameters import FixedTypeParameter
from ms_ops.nn._precision import OwnPrecision

_OP = "HyperConnection"


@folded
def _check_streams(residual: Any, needed: tuple[int, int], given: Any) -> None:
    if not may_equal(need_tensor(_OP, "residual", residual).shape[-2:], needed):
        Verdict(_OP).refuse_shape("residual", residual, f"end in {list(needed)}")


def _gate_parameter(value: Tensor) -> FixedTypeParameter:
    return FixedTypeParameter(value, requires_grad=True)


class HyperConnection(OwnPrecision):
    """Wraps a sublayer in a manifold-constrained hyper-connection (mHC), in place of `x + sublayer(x)`.

    It maps `streams` residual streams, `[..., streams, hidden_size]`, to as many. Gates derived from them
    choose what the sublayer reads (`pre`), how much of its output each stream takes (`post`), and how the
    streams mix (`comb`). The sublayer maps `[..., hidden_size]` to the same, and gets any further arguments.
    """

    def __init__(self, sublayer: nn.Cell, hidden_size: int, streams: int = 4) -> None:
        super().__init__()
        if not callable(sublayer):
            raise TypeError(f"{_OP}: sublayer is of type {type(sublayer).__name__}; it must be a Cell")
        self.sublayer = sublayer
        self.hidden_size = option.positive_int(_OP, "hidden_size", hidden_size)
        self.streams = n = option.positive_int(_OP, "streams", streams)
        if n > MAX_STREAMS:
            raise ValueError(f"{_OP}: streams is {n}; it must be 1 to {MAX_STREAMS}")
        width = n * self.hidden_size
        self.weight = _gate_parameter(initializer(Normal(width**-0.5), (2 * n + n * n, width)))
        # It starts near a plain residual connection: pre is 1/2, post is 1, and comb is nearly the identity.
        self.gain = _gate_parameter(Tensor([0.01] * 3, ms.float32))
        self.bias = _gate_parameter(
            Tensor(np.concatenate([np.zeros(2 * n), 4 * np.eye(n).ravel()]), ms.float32)
        )

    def construct(self, residual: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        _check_streams(residual, (self.streams, self.hidden_size))
        residual = self._as_float_type(residual)
        x, post, comb = hc_pre(residual, self.weight, self.gain, self.bias, floor=0.0)
        return hc_post(self.sublayer(x, *args, **kwargs).astype(residual.dtype), residual, post, comb)
