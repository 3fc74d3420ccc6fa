"""Makes a quantized layer refuse a `.ckpt` file of another scheme. Such a file holds nothing but tensors."""

from typing import Any

import mindspore as ms
from mindspore import Tensor

from ms_ops.nn._parameters import FixedTypeParameter
from ms_ops.nn._scheme import SCHEMES, VARIATIONS, Scheme

# The mark's first number holds the weight's bits, and above them each way in which the scheme is varied.
_VARIATION_BITS = {flag: 256 << place for place, flag in enumerate(VARIATIONS)}


def _in_words(weights: int, input_bits: int, group_size: int) -> str:
    varied = [flag for flag, bit in _VARIATION_BITS.items() if weights & bit]
    words = f"w{weights % 256}a{input_bits} in groups of {group_size}"
    return f"{words}, with another tool's {' and '.join(varied)}" if varied else words


class SchemeMark(FixedTypeParameter):
    """A parameter that goes into `.ckpt` files, and takes no other value from them."""

    def assign_value(self, value: Tensor) -> Any:
        if value.tolist() != self.tolist():
            saved, held = (_in_words(*one.tolist()) for one in (value, self))
            raise ValueError(
                f"{self.name}: the checkpoint holds {saved}, and the layer is {held}; "
                "quantize the network with the arguments that the saved one had"
            )
        return self


def marks(scheme: Scheme, depth: int) -> dict[str, SchemeMark]:
    _, group_size, _ = scheme.groups(depth)
    plain = SCHEMES[scheme.name]
    varied = sum(
        bit for flag, bit in _VARIATION_BITS.items() if getattr(scheme, flag) != getattr(plain, flag)
    )
    found = {
        "scheme_mark": SchemeMark(
            Tensor([scheme.weight_bits + varied, scheme.input_bits, group_size], ms.int32)
        )
    }
    if scheme.weight_bits == 8 and not scheme.quantizes_inputs:
        # A file from before the mark has none, and its smoothed int8 codes would fit this layer.
        # MindSpore refuses its factors for their shape, if there is a parameter to receive them.
        found["smooth_scales"] = SchemeMark(Tensor([[1]], ms.float32))
    return found
