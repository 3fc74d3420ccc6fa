"""Judges a result against the reference. A real device's division may be inexact, and gets a tolerance."""

from collections.abc import Sequence
from typing import NamedTuple

import ml_dtypes
import numpy as np

from ms_ops import reference
from ms_ops._core import formats
from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._tools.verify.cases import Case

EXACT, CLOSE, MISMATCH = "exact", "within tolerance", "MISMATCH"
_EPSILON = float(np.finfo(np.float32).eps)
_REDUCED_AXES = {"pertoken": -1, "pertensor": None, "perchannel": -2}


class Verdict(NamedTuple):
    status: str
    detail: str = ""


def compare(case: Case, results: Sequence[np.ndarray], on_device: bool) -> Verdict:
    expected = case.expected()
    forms = [[f"{array.dtype}{list(array.shape)}" for array in arrays] for arrays in (results, expected)]
    if forms[0] != forms[1]:
        return Verdict(MISMATCH, f"got {' '.join(forms[0])}, expected {' '.join(forms[1])}")
    differences = [_difference(got, wanted, 0) for got, wanted in zip(results, expected, strict=True)]
    if not any(differences):
        return Verdict(EXACT)

    if case.function == "hc_post":
        excess = _difference(results[0], expected[0], _summation_slack(case, expected[0]))
    elif on_device and case.function == "dequantize":
        excess = _difference(results[0], expected[0], _division_slack(case, expected[0]))
    elif on_device and case.function == "dynamic_quant":
        excess = _difference_after_dequantizing(case, results, expected)
    else:
        excess = "; ".join(f"output {index}: {text}" for index, text in enumerate(differences) if text)
    return Verdict(MISMATCH, excess) if excess else Verdict(CLOSE)


def _wide(values: np.ndarray) -> np.ndarray:
    return np.asarray(values).astype(np.float64)


@np.errstate(invalid="ignore")
def _difference(got: np.ndarray, wanted: np.ndarray, slack: np.ndarray | float) -> str:
    """Where the two are further apart than `slack`; "" if nowhere."""
    got, wanted = _wide(got), _wide(wanted)
    agree = (got == wanted) | (np.isnan(got) & np.isnan(wanted)) | (np.abs(got - wanted) <= slack)
    if agree.all():
        return ""
    first = tuple(np.argwhere(~agree)[0])
    example = f"at {list(first)}, {got[first]:.9g} for {wanted[first]:.9g}"
    return f"{(~agree).sum()} of {agree.size} values differ: {example}"


def _one_rounding(values: np.ndarray) -> np.ndarray:
    limits = ml_dtypes.finfo(values.dtype)
    return np.abs(_wide(values)) * float(limits.eps) + float(limits.smallest_subnormal)


def _summation_slack(case: Case, expected: np.ndarray) -> np.ndarray:
    """hc_post may add its n + 1 products in any order, and fuse them."""
    magnitudes = reference.hc_post(*(np.abs(array.astype(np.float32)) for array in case.inputs))
    return (expected.shape[-2] + 1) * _EPSILON * _wide(magnitudes) + _one_rounding(expected)


def _division_slack(case: Case, expected: np.ndarray) -> np.ndarray:
    """4 ulp of the range's magnitude, which dequantize divides to get its step."""
    return 4 * _EPSILON * (np.abs(case.inputs[1]) + np.abs(case.inputs[2])) + _one_rounding(expected)


def _difference_after_dequantizing(
    case: Case, got: Sequence[np.ndarray], wanted: Sequence[np.ndarray]
) -> str:
    """Allows one step, plus 4 ulp of the largest magnitude that shares the scale."""
    code_type = case.options.get("dtype", "int8")
    axis = _REDUCED_AXES[case.options.get("mode", "pertoken")]

    def unpacked(y: np.ndarray, *parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        codes = formats.unpack_int4(y) if code_type == "int4" else y
        return _wide(codes), *(np.expand_dims(_wide(one), axis or 0) for one in parameters)

    codes, scale, offset = unpacked(*got)
    restored = (codes - offset) * scale
    codes, scale, offset = unpacked(*wanted)
    values = (codes - offset) * scale
    largest = np.abs(values).max(axis, keepdims=True)
    excess = _difference(restored, values, _step(codes, code_type) * scale + 4 * _EPSILON * largest)
    return excess and f"after dequantizing, {excess}"


def _step(codes: np.ndarray, code_type: str) -> np.ndarray | float:
    """The distance from each code to the farther of its neighbours."""
    if code_type in ("int8", "int4"):
        return 1
    every = np.arange(256, dtype=np.uint8)
    is_hifloat8 = code_type == "hifloat8"
    values = _wide(formats.decode_hifloat8(every) if is_hifloat8 else every.view(NUMPY_TYPES[code_type]))
    magnitudes = np.unique(np.abs(values[np.isfinite(values)]))
    gaps = np.diff(magnitudes)
    return gaps[np.minimum(np.searchsorted(magnitudes, np.abs(codes)), len(gaps) - 1)]
