from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._ops.cases import OTHER_SHAPES, RAGGED, Bound, Case, Target, floats, row_bound, wide

TARGETS = (Target("bfloat16 [8192, 16384]", "swiglu x=bfloat16:8192x16384", 210),)


def cases(op: str = "swiglu") -> Iterator[Case]:
    for dtype in FLOATS:
        yield Case(op, (floats(RAGGED, dtype),), quick=dtype == "float16")
        yield Case(op, (floats(RAGGED, dtype, -12, 12),), {"limit": 7.0})
    for shape in OTHER_SHAPES:
        yield Case(op, (floats(shape, "float16"),))


def vanishing(x: np.ndarray) -> np.ndarray:
    """Each row's error from gates below -86, whose sigmoid is too small for float32."""
    up = np.abs(wide(x)[..., x.shape[-1] // 2 :])
    return 2.0**-117 * np.nan_to_num(up, posinf=0).max(-1, initial=1)


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    bound = row_bound(got[0], wanted[0])
    return [bound._replace(slack=bound.slack + vanishing(case.inputs[0])[..., None])]
