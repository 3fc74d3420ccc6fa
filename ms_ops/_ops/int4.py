"""int4: two's complement, two to a byte along the last axis, the even element in the low nibble."""

from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.arguments import is_compiling, kind, shape_of, tensor_type
from ms_ops._rules import int4 as rules
from ms_ops._rules.shape import UNKNOWN_DIM, UNKNOWN_RANK, Spec


def _spec(op: str, argument: str, kind: Any, shape: Any) -> Spec:
    """A graph gives None for a dimension, or a shape, that it does not know yet."""
    known = UNKNOWN_RANK if shape is None else tuple(UNKNOWN_DIM if n is None else n for n in shape)
    return Spec(tensor_type(op, argument, kind), known)


@ms.constexpr(check=False)
def _check_codes(kind: Any, shape: Any) -> None:
    rules.check_codes(_spec("pack_int4", "codes", kind, shape))


@ms.constexpr(check=False)
def _check_packed(kind: Any, shape: Any) -> None:
    rules.check_packed(_spec("unpack_int4", "packed", kind, shape))


def pack_int4(codes: Tensor) -> Tensor:
    """Packs integers from -8 to 7 into an int8 tensor with the last axis halved: `[1, 2]` becomes `0x21`."""
    _check_codes(kind(codes), shape_of(codes))
    if not is_compiling():  # A graph has no values to check.
        rules.check_values(codes.asnumpy())
    shape = ops.shape(codes)
    pairs = codes.astype(ms.int32).reshape(ops.size(codes) // 2, 2)
    packed = pairs[:, 1] * 16 + pairs[:, 0] % 16
    return packed.astype(ms.int8).reshape(shape[:-1] + (shape[-1] // 2,))


def unpack_int4(packed: Tensor) -> Tensor:
    """Unpacks int4, held in an int8, int32 or qint4x2 tensor, into int8: `0xF8` becomes `[-8, -1]`."""
    _check_packed(kind(packed), shape_of(packed))
    return anti_quant(packed, 1.0, src_dtype="int4").astype(ms.int8)
