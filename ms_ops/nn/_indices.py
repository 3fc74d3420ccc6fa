from typing import Any

from mindspore import Tensor

from ms_ops._core.shape import Verdict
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
