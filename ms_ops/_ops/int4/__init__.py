"""int4: two's complement, two to a byte along the last axis, the even element in the low nibble."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, mint, ops

from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.int4 import reference
from ms_ops._runtime.folding import folded, need_tensor


@folded
def _check_codes(codes: Any, given: Any) -> None:
    reference.check_codes(need_tensor("pack_int4", "codes", codes))
    if given:
        reference.check_values(given[0].asnumpy())


@folded
def _check_packed(packed: Any, given: Any) -> None:
    reference.check_packed(need_tensor("unpack_int4", "packed", packed))


def pack_int4(codes: Tensor) -> Tensor:
    """Packs integers from -8 to 7 into an int8 tensor with the last axis halved: `[1, 2]` becomes `0x21`.

    An eager call refuses other values. A graph cannot, and saturates them.
    """
    _check_codes(codes)
    shape = ops.shape(codes)
    pairs = ops.clamp(codes, -8, 7).astype(ms.int32).reshape(ops.size(codes) // 2, 2)
    packed = pairs[:, 1] * 16 + mint.remainder(pairs[:, 0], 16)  # % would keep a kernel for each shape.
    return packed.astype(ms.int8).reshape(shape[:-1] + (shape[-1] // 2,))


def unpack_int4(packed: Tensor) -> Tensor:
    """Unpacks int4, held in an int8, int32 or qint4x2 tensor, into int8: `0xF8` becomes `[-8, -1]`."""
    _check_packed(packed)
    return anti_quant(packed, 1.0, src_dtype="int4").astype(ms.int8)
