"""How our layers take part in mixed precision."""

from typing import Any, TypeVar

import mindspore as ms
from mindspore import Tensor, nn, ops
from mindspore._c_expression import Cell_, MixedPrecisionType
from mindspore.rewrite.common import namespace

_FLAGS = {"fp16": ms.float16, "bf16": ms.bfloat16, "fp32": ms.float32}

Layer = TypeVar("Layer", bound=type)


def not_rewritten(layer: Layer) -> Layer:
    """Keeps `auto_mixed_precision` at level O1 from copying the layer's source, which it cannot do whole."""
    namespace._subtree_black_list.append(layer)
    return layer


class OwnPrecision(nn.Cell):
    """A layer that follows `Cell.to_float` by casting its input.

    MindSpore would cast every float that the layer reads, and a scale does not survive float16.
    """

    _float_type = None

    def add_flags(self, **flags: Any) -> "OwnPrecision":
        for flag, dtype in _FLAGS.items():
            if flags.pop(flag, False):
                self._float_type = dtype
                # In an eager call this also suspends the casts of the cells around it.
                self.mixed_precision_type = MixedPrecisionType.NOTSET
        return super().add_flags(**flags)

    def _take_over_flags(self) -> None:
        """For a layer that `to_float` reached while it had another class."""
        self.add_flags(**{flag: self.get_flags().pop(flag, False) for flag in _FLAGS})
        Cell_.set_mixed_precision_type(self, MixedPrecisionType.NOTSET)  # What graphs go by.

    def _as_float_type(self, x: Tensor) -> Tensor:
        return x if self._float_type is None else ops.cast(x, self._float_type)
