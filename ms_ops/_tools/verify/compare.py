"""Judges a result against the reference: exactly, or by the tolerance in the operator's cases.py."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ms_ops import reference
from ms_ops._ops import catalog
from ms_ops._ops.cases import Bound, Case, wide

EXACT, CLOSE, MISMATCH = "exact", "within tolerance", "MISMATCH"


class Judgement(NamedTuple):
    status: str
    detail: str = ""


def expected(case: Case) -> tuple[np.ndarray, ...]:
    result = getattr(reference, case.function)(*case.inputs, **case.options)
    return result if isinstance(result, tuple) else (result,)


def tolerance(
    case: Case, got: Sequence[np.ndarray], wanted: Sequence[np.ndarray], on_device: bool
) -> list[Bound]:
    """Empty if the results must be exact."""
    stated = getattr(catalog.cases_of(case.function), "tolerance", None)
    return stated(case, got, wanted, on_device) if stated else []


def compare(case: Case, results: Sequence[np.ndarray], on_device: bool) -> Judgement:
    wanted = expected(case)
    forms = [[f"{array.dtype}{list(array.shape)}" for array in arrays] for arrays in (results, wanted)]
    if forms[0] != forms[1]:
        return Judgement(MISMATCH, f"got {' '.join(forms[0])}, expected {' '.join(forms[1])}")
    exactly = [Bound(got, wanted[index], 0, f"output {index}: ") for index, got in enumerate(results)]
    if not any(map(excess, exactly)):
        return Judgement(EXACT)
    misses = "; ".join(filter(None, map(excess, tolerance(case, results, wanted, on_device) or exactly)))
    return Judgement(MISMATCH, misses) if misses else Judgement(CLOSE)


@np.errstate(invalid="ignore")
def excess(bound: Bound) -> str:
    """Where the bound is broken; "" if nowhere."""
    got, wanted = wide(bound.got), wide(bound.wanted)
    agree = (got == wanted) | (np.isnan(got) & np.isnan(wanted)) | (np.abs(got - wanted) <= bound.slack)
    if agree.all():
        return ""
    first = tuple(np.argwhere(~agree)[0])
    example = f"at {list(first)}, {got[first]:.9g} for {wanted[first]:.9g}"
    return f"{bound.label}{(~agree).sum()} of {agree.size} values differ: {example}"
