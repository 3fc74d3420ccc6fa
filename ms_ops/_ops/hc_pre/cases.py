from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape
from ms_ops._ops.cases import OTHER_SHAPES, RAGGED, Bound, Case, Target, floats, one_rounding, wide

GATE_ERROR = 1e-4


def _words(tokens: int) -> str:
    return f"hc_pre residual=bfloat16:{tokens}x4x4096 weight=float32:24x16384 gain=float32:3 bias=float32:24"


TARGETS = (
    Target("bfloat16, 4096 tokens, 4 streams, D = 4096", _words(4096), 200, is_large=False),
    Target("the same with 8 tokens", _words(8), 20, is_large=False),
)


def cases() -> Iterator[Case]:
    def case(shape: Shape, streams: int, dtype: str, quick: bool = False, **options: Any) -> Case:
        (tokens, columns), gates = shape, streams * (streams + 2)
        spread = (streams * columns) ** -0.5
        weight = floats((gates, streams * columns), "float32", -spread, spread)
        others = floats((3,), "float32", 0.5, 2), floats((gates,), "float32", -1, 1)
        return Case("hc_pre", (floats((tokens, streams, columns), dtype), weight, *others), options, quick)

    for dtype in FLOATS:
        yield case(RAGGED, 4, dtype, quick=dtype != "float32")
    for streams in (1, 3, 16):
        yield case(RAGGED, streams, "float32", iterations=3, floor=0.0)
    for shape in OTHER_SHAPES:
        yield case(shape, 2, "float16")


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    """x is as close as gates within that error make it."""
    slack = GATE_ERROR * np.abs(wide(case.inputs[0])).sum(-2) + one_rounding(wanted[0])
    gates = [Bound(got[i], wanted[i], GATE_ERROR, f"{name}: ") for i, name in ((1, "post"), (2, "comb"))]
    return [Bound(got[0], wanted[0], slack, "x: "), *gates]
