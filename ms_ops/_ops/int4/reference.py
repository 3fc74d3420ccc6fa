"""int4 packing in NumPy, and the checks that the MindSpore functions share with it."""

import numpy as np

from ms_ops._core import formats
from ms_ops._core.shape import Spec, Verdict
from ms_ops._ops.arrays import spec_of


def check_codes(codes: Spec) -> None:
    verdict = Verdict("pack_int4")
    verdict.need_dtype("codes", codes, ("int8", "int16", "int32", "int64"))
    verdict.need_rank("codes", codes, 1)
    if codes.shape[-1] > 0 and codes.shape[-1] % 2:
        verdict.refuse_shape("codes", codes, "have an even last axis")


def check_values(codes: np.ndarray) -> None:
    if codes.size and not -8 <= codes.min() <= codes.max() <= 7:
        raise ValueError(f"pack_int4: codes holds {codes.min()} to {codes.max()}; it must hold -8 to 7")


def check_packed(packed: Spec) -> None:
    verdict = Verdict("unpack_int4")
    verdict.need_dtype("packed", packed, ("int8", "int32", "int4"))
    verdict.need_rank("packed", packed, 1)


def pack_int4(codes: np.ndarray) -> np.ndarray:
    codes = np.asarray(codes)
    check_codes(spec_of(codes))
    check_values(codes)
    return formats.pack_int4(codes)


def unpack_int4(packed: np.ndarray) -> np.ndarray:
    check_packed(spec_of(packed))
    return formats.unpack_int4(packed)
