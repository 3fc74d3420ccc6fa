import math
from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, ops

from ms_ops._ops.arguments import configuration
from ms_ops._ops.swiglu.declaration import OPERATOR


def _bprop(x: Tensor, limit: float, y: Tensor, dy: Tensor) -> tuple[Any, ...]:
    values, width = x.astype(ms.float32), ops.shape(y)[-1]
    gate, up = mint.narrow(values, -1, 0, width), mint.narrow(values, -1, width, width)
    d_gate = d_up = dy.astype(ms.float32)
    if limit < math.inf:
        d_gate, d_up = d_gate.masked_fill(gate > limit, 0.0), d_up.masked_fill(up.abs() > limit, 0.0)
        gate, up = mint.clamp(gate, max=limit), mint.clamp(up, -limit, limit)
    opening = ops.sigmoid(gate)
    slope = opening * (1 + gate * (1 - opening))
    return mint.cat((d_gate * up * slope, d_up * gate * opening), -1).astype(x.dtype), None


_configure = configuration(OPERATOR, _bprop)


def swiglu(x: Tensor, limit: float | None = None) -> Tensor:
    """Returns `silu(gate) * up`, where `gate` and `up` are the halves of x's last axis. `x` has a gradient.

    Args:
        x: A float `[..., 2 * H]`, the gate first. The result is `[..., H]`.
        limit: If given, the gate is first held to at most `limit`, and `up` to within `-limit` and `limit`.
    """
    launch, attributes, _ = _configure(x, limit)
    return launch(x, *attributes)
