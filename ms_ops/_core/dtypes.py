"""The dtypes that operators take, each described once."""

from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ms_ops._core.chips import FAMILIES


class DType(NamedTuple):
    enumerator: str  # Its name in DType, the C++ enum of op_host/common/types.h.
    numpy_type: Any  # What holds it in NumPy: for int4 two codes, and for hifloat8 the code's bits.
    bits: int
    code_max: float | None = None  # The largest code, if quantization can produce this dtype.
    lacked_by: tuple[str, ...] = ()  # Chip families.


_ALL_BUT_950 = ("ascend310p", "ascend910b", "ascend910_93")

# A dtype's position is its value in the C++ enum, and exported graphs store it: only ever append.
TABLE = {
    "float32": DType("kFloat32", np.float32, 32),
    "float16": DType("kFloat16", np.float16, 16),
    "bfloat16": DType("kBFloat16", ml_dtypes.bfloat16, 16, lacked_by=("ascend310p",)),
    "int8": DType("kInt8", np.int8, 8, 127),
    "uint8": DType("kUInt8", np.uint8, 8),
    "int4": DType("kInt4", np.int8, 4, 7),
    "int32": DType("kInt32", np.int32, 32),
    "int64": DType("kInt64", np.int64, 64),
    "bool": DType("kBool", np.bool_, 8),
    "float8_e4m3fn": DType("kFloat8E4M3", ml_dtypes.float8_e4m3fn, 8, 448, _ALL_BUT_950),
    "float8_e5m2": DType("kFloat8E5M2", ml_dtypes.float8_e5m2, 8, 57344, _ALL_BUT_950),
    "hifloat8": DType("kHiFloat8", np.uint8, 8, 32768, _ALL_BUT_950),
}

DTYPES = tuple(TABLE)
FLOATS = ("float16", "bfloat16", "float32")
CODE_MAX = {name: dtype.code_max for name, dtype in TABLE.items() if dtype.code_max}
CODE_TYPES = tuple(CODE_MAX)
FLOAT8S = tuple(name for name in CODE_TYPES if "float" in name)
NUMPY_TYPES: dict[str, np.dtype] = {name: np.dtype(dtype.numpy_type) for name, dtype in TABLE.items()}
MISSING_ON_CHIP = {
    family: tuple(name for name, dtype in TABLE.items() if family in dtype.lacked_by) for family in FAMILIES
}
