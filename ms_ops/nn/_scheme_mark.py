"""Makes a quantized layer refuse a `.ckpt` file of another scheme. Such a file holds nothing but tensors."""

from typing import Any

import mindspore as ms
from mindspore import Tensor

from ms_ops.nn._parameters import FixedTypeParameter
from ms_ops.nn._scheme import Scheme


class SchemeMark(FixedTypeParameter):
    """A parameter that goes into `.ckpt` files, and takes no other value from them."""

    def assign_value(self, value: Tensor) -> Any:
        if value.tolist() != self.tolist():
            saved, held = ("w{}a{} in groups of {}".format(*one.tolist()) for one in (value, self))
            raise ValueError(
                f"{self.name}: the checkpoint holds {saved}, and the layer is {held}; "
                "quantize the network with the arguments that the saved one had"
            )
        return self


def marks(scheme: Scheme, depth: int) -> dict[str, SchemeMark]:
    _, group_size, _ = scheme.groups(depth)
    found = {"scheme_mark": SchemeMark(Tensor([scheme.weight_bits, scheme.input_bits, group_size], ms.int32))}
    if scheme.weight_bits == 8 and not scheme.quantizes_inputs:
        # A file from before the mark has none, and its smoothed int8 codes would fit this layer.
        # MindSpore refuses its factors for their shape, if there is a parameter to receive them.
        found["smooth_scales"] = SchemeMark(Tensor([[1]], ms.float32))
    return found
