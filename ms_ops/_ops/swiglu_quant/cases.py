from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._ops.cases import RAGGED, Bound, Case, Target, code_bounds, floats, wide
from ms_ops._ops.swiglu import cases as plain

TARGETS = (
    Target(
        "smoothed, bfloat16 [4096, 4096]",
        "swiglu_quant x=bfloat16:4096x4096 smooth_scales=float32:2048",
        45,
        is_large=False,
    ),
)


def cases() -> Iterator[Case]:
    yield from plain.cases("swiglu_quant")
    x, (rows, width) = floats(RAGGED, "float16"), RAGGED
    yield Case("swiglu_quant", (x, floats((width // 2,), "float32", 0.5, 2)))
    for dtype in ("int32", "int64"):
        groups = floats((3, width // 2), "float16", 0.5, 2), np.array([5, 5, rows], dtype)
        yield Case("swiglu_quant", (x, *groups), quick=dtype == "int32")


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    largest_factor = np.abs(wide(case.argument(1, "smooth_scales", 1))).max(initial=0)
    return code_bounds(got, wanted, floor=plain.vanishing(case.inputs[0]) * largest_factor)
