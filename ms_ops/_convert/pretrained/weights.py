"""Turns a float tensor of a folder into a layer's arrays, and those back into floats."""

from typing import Any

import numpy as np

from ms_ops._convert import report
from ms_ops._convert.file_format import Entry
from ms_ops._convert.tensor_file import Stored
from ms_ops.nn._scheme import Arrays, Scheme, slices


def encoded(tensor: Stored, scheme: Scheme, transposed: bool) -> tuple[Arrays, report.Note]:
    weight = tensor.read().T if transposed else tensor.read()
    if not all(np.isfinite(weight[rows].astype(np.float32)).all() for rows in slices(weight.shape)):
        raise ValueError(f"{tensor} holds NaN or Inf; it must be finite")
    arrays = scheme.encode(weight)
    return arrays, report.measure(weight, scheme, arrays, None)


def decoded(entry: Entry, arrays: Arrays, dtype: Any) -> np.ndarray:
    weight = np.empty(entry.shape, dtype)
    for rows in slices(entry.shape):
        factors = arrays["smooth_scales"][rows[:-1]] if "smooth_scales" in arrays else 1
        weight[rows] = entry.scheme.decode(arrays, rows, entry.shape[-1]) * factors
    return weight
