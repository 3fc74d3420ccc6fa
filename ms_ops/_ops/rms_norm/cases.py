from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape
from ms_ops._ops.cases import OTHER_SHAPES, RAGGED, Bound, Case, Target, floats, row_bound


def words(op: str) -> str:
    return f"{op} x=float16:8192x8192 gamma=float16:8192 residual=float16:8192x8192"


TARGETS = (Target("with a residual, float16 [8192, 8192]", words("rms_norm"), 300),)


def cases(op: str = "rms_norm", *more: Any) -> Iterator[Case]:
    def inputs(shape: Shape, dtype: str, gamma_type: str) -> tuple[np.ndarray, ...]:
        gamma, beta = (floats(shape[-1:], gamma_type, low, 2) for low in (0.5, -2))
        return floats(shape, dtype), gamma, floats(shape, dtype, -1, 3), beta

    for dtype, gamma_type in zip(FLOATS, reversed(FLOATS), strict=True):
        yield Case(op, (*inputs(RAGGED, dtype, gamma_type), *more), quick=dtype == "float16")
        yield Case(op, inputs(RAGGED, dtype, dtype)[:2], {"epsilon": 1e-5}, quick=dtype == "float32")
    for shape in OTHER_SHAPES:
        yield Case(op, inputs(shape, "float16", "float16")[:3])


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    return [row_bound(got[0], wanted[0], case.argument(3, "beta", 0)), Bound(got[1], wanted[1], 0, "total: ")]
