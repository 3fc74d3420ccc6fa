"""What the NumPy references share."""

from typing import Any

import numpy as np

from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._core.operator import Operator, Variant
from ms_ops._core.shape import Spec


def spec_of(array: Any) -> Spec:
    return array if isinstance(array, Spec) else Spec(np.asarray(array).dtype.name, np.shape(array))


def check(operator: Operator, *arguments: Any) -> tuple[Variant, tuple[Spec, ...]]:
    """Refuses what the operator refuses. Returns its variant, and the outputs' dtypes and shapes."""
    given = zip(operator.inputs.values(), arguments, strict=False)
    inputs = [one if declared.needs_stand_in(one) else spec_of(one) for declared, one in given]
    variant = operator.bind(*inputs, *arguments[len(inputs) :])
    return variant, variant.outputs(*(one.shape if isinstance(one, Spec) else () for one in inputs))


def check_group_index(op: str, ends: list[int], rows: int) -> None:
    rule = f"it must hold each expert's cumulative end row, never decreasing and ending at {rows}"
    for entry, (previous, end) in enumerate(zip([0, *ends], ends, strict=False)):
        if end < previous:
            raise ValueError(f"{op}: group_index falls from {previous} to {end} at entry {entry}; {rule}")
    if ends[-1] != rows:
        raise ValueError(f"{op}: group_index ends at {ends[-1]}; {rule}")


def widen(array: Any) -> np.ndarray:
    return np.asarray(array, np.float32)


def narrow(values: np.ndarray, dtype: str) -> np.ndarray:
    return np.asarray(values).astype(NUMPY_TYPES[dtype])
