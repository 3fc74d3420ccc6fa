"""Checks on a layer's arguments, for what a graph does not know when it compiles."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, ops

from ms_ops._core.shape import Verdict
from ms_ops._ops.masked_scale import masked_scale
from ms_ops._runtime.folding import need_tensor


def check_indices(op: str, name: str, known: Any, given: Tensor | None, count: int) -> None:
    """Refuses indices outside 0 to `count` - 1. A graph has only their dtype to check."""
    Verdict(op).need_dtype(name, need_tensor(op, name, known), ("int32", "int64"))
    if given is not None and given.size:
        values = given.asnumpy()
        if not 0 <= values.min() <= values.max() < count:
            raise ValueError(
                f"{op}: {name} holds {values.min()} to {values.max()}; it must hold 0 to {count - 1}"
            )


def narrowed(indices: Tensor, count: int) -> Tensor:
    """As int32. An index out of range stays out of range, where a plain cast could wrap it into range."""
    return indices if indices.dtype == ms.int32 else mint.clamp(indices, -1, count).astype(ms.int32)


def is_dynamic(*known: Any) -> bool:
    return any(extent < 0 for one in known for extent in one.shape)


def with_shape(tensor: Tensor, needed: tuple[int, ...]) -> Tensor:
    """Returns `tensor`, in a graph that fails when it runs unless `tensor` has the shape `needed`.

    Most built-ins would broadcast or reshape it silently. masked_scale refuses unequal shapes on every
    device, and the tensors that it is given here are empty.
    """
    refusal = masked_scale(mint.zeros(needed + (0,)), mint.zeros(ops.shape(tensor) + (0,)), 1.0)
    return ops.depend(tensor, refusal)
