"""Runs the self-test's cases on the current device."""

from collections.abc import Callable
from typing import Any

import numpy as np
from mindspore import Parameter, Tensor

import ms_ops
from ms_ops._core.dtypes import MISSING_ON_CHIP
from ms_ops._ops import catalog
from ms_ops._ops.cases import Case, Updated
from ms_ops._runtime import binding
from ms_ops._runtime.tensors import from_stored
from ms_ops._tools.verify.compare import Judgement, compare

ERROR = "ERROR"


def cases(quick: bool = False) -> list[Case]:
    every = (case for folder in catalog.FOLDERS for case in catalog.cases_of(folder).cases())
    return [case for case in every if case.quick or not quick]


def is_supported(case: Case) -> bool:
    chip = binding.chip()
    return chip is None or case.dtypes.isdisjoint(MISSING_ON_CHIP[chip.family])


def tensor_of(array: np.ndarray, stored_as: str | None = None) -> Tensor:
    tensor = from_stored(np.asarray(array), stored_as)
    return Parameter(tensor, f"updated_{id(array)}", False) if isinstance(array, Updated) else tensor


def arguments(case: Case) -> list[Any]:
    return [
        tensor_of(one, case.stored_as if index == 0 else None) if isinstance(one, np.ndarray) else one
        for index, one in enumerate(case.inputs)
    ]


def judge(case: Case, call: Callable[..., Any] | None = None) -> Judgement:
    """`call` takes the case's arguments, and is by default the operator itself."""
    try:
        given = arguments(case)
        result = call(*given) if call else getattr(ms_ops, case.function)(*given, **case.options)
        arrays = [ms_ops.to_numpy(tensor) for tensor in (result if isinstance(result, tuple) else (result,))]
    except (RuntimeError, TypeError, ValueError) as error:
        return Judgement(ERROR, f"{type(error).__name__}: {str(error).strip()}")
    return compare(case, arrays, binding.on_ascend())
