"""Moves tensors to and from NumPy, also in the dtypes that `Tensor.asnumpy` cannot read."""

import mindspore as ms
import numpy as np
from mindspore import Tensor
from mindspore._c_expression import TensorPy

from ms_ops._core import formats, option
from ms_ops._core.dtypes import FLOAT8S, NUMPY_TYPES
from ms_ops._runtime.dtypes import MINDSPORE_TYPES

# MindSpore's CPU device can neither read these nor copy a view of them.
OPAQUE_TYPES = ("int4", *FLOAT8S)


def to_stored(tensor: Tensor) -> np.ndarray:
    """A copy of the tensor as it is stored: hifloat8 as uint8 codes, and qint4x2 as packed int8."""
    name = option.dtype_name(tensor.dtype)
    if name == "bfloat16":
        return np.frombuffer(tensor.get_bytes(), NUMPY_TYPES[name]).reshape(tensor.shape).copy()
    if name in OPAQUE_TYPES:
        return np.array(tensor.view(ms.int8).asnumpy(), order="C").view(NUMPY_TYPES[name])
    return np.array(tensor.asnumpy())


def from_stored(array: np.ndarray, dtype: str | None = None) -> Tensor:
    """The inverse of `to_stored`. `dtype` names hifloat8 and int4, which the array's own dtype cannot."""
    name = dtype or array.dtype.name
    if name != "bfloat16" and name not in OPAQUE_TYPES:
        return Tensor(array)
    return Tensor(TensorPy.convert_bytes_to_tensor(array.tobytes(), array.shape, MINDSPORE_TYPES[name]))


def to_numpy(tensor: Tensor) -> np.ndarray:
    """Copies a tensor into a NumPy array.

    bfloat16 and float8 become ml_dtypes arrays, hifloat8 becomes float32, and qint4x2 stays packed in int8.
    """
    if not isinstance(tensor, Tensor):
        raise TypeError(f"to_numpy: tensor is of type {type(tensor).__name__}; it must be a mindspore.Tensor")
    stored = to_stored(tensor)
    return formats.decode_hifloat8(stored) if tensor.dtype == ms.hifloat8 else stored
