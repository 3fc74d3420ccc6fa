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
    return variant, variant.outputs(*(one.shape if isinstance(one, Spec) else (1,) for one in inputs))


def widen(array: Any) -> np.ndarray:
    return np.asarray(array, np.float32)


def narrow(values: np.ndarray, dtype: str) -> np.ndarray:
    return np.asarray(values).astype(NUMPY_TYPES[dtype])
