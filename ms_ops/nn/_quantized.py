"""What every layer with a quantized weight holds and does."""

from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

from ms_ops._core.shape import Spec
from ms_ops._ops.anti_quant import anti_quant, dynamic_dequant
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._runtime.binding import on_ascend
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.tensors import to_stored
from ms_ops.nn._scheme import Arrays, Scheme


def product_type(x: Spec) -> Any:
    """The dtype to multiply matrices in. The CPU's matmul is fast, and complete, in float32 alone."""
    return MINDSPORE_TYPES[x.dtype] if on_ascend() else ms.float32


class Quantized(nn.Cell):
    """Stands in for a float layer whose `weight` is `[..., N, K]`."""

    def __init__(self, layer: nn.Cell, scheme: Scheme, arrays: Arrays | None) -> None:
        super().__init__()
        self.scheme, self.group_size = scheme
        self.out_channels, self.in_channels = layer.weight.shape[-2:]
        self._src_dtype = "int4" if scheme.int4 else None
        self._quantizes_inputs = scheme.quantizes_inputs
        self._padded = scheme.int4 and self.in_channels % 2 == 1
        self._float_bytes = layer.weight.size * layer.weight.itemsize
        self.offset = self.smooth_scales = None
        # The codes are not called `weight`: code that reaches for the float weight must fail, not misread.
        prefix = layer.weight.name.rpartition(".")[0]
        for name, array in (arrays or scheme.encode(to_stored(layer.weight))).items():
            setattr(self, name, Parameter(Tensor(array), f"{prefix}.{name}".lstrip("."), requires_grad=False))
        self.set_train(layer.training)

    def _weight(self, codes: Tensor, scale: Tensor, offset: Tensor | None, dtype: Any) -> Tensor:
        weight = anti_quant(codes, scale, offset, True, self.group_size, self._src_dtype, dtype)
        return weight[..., : self.in_channels] if self._padded else weight

    def _inputs(self, rows: Tensor, group_index: Tensor | None, dtype: Any) -> Tensor:
        """The rows as the product sees them: smoothed and rounded to int8, if the scheme says so."""
        if not self._quantizes_inputs:
            return ops.cast(rows, dtype)
        codes, scale, _ = dynamic_quant(rows, self.smooth_scales, group_index, symmetric=True)
        return dynamic_dequant(codes, scale, dtype=dtype)

    def extend_repr(self) -> str:
        return (
            f"{self.in_channels} -> {self.out_channels}, scheme={self.scheme}, group_size={self.group_size}"
        )
