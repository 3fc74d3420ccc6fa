import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape
from ms_ops._ops.cases import EPSILON, OTHER_SHAPES, RAGGED, Bound, Case, Target, floats, one_rounding, wide
from ms_ops._ops.hc_post.reference import hc_post


def _words(tokens: int) -> str:
    gates = f"post=float32:{tokens}x4 comb=float32:{tokens}x4x4"
    return f"hc_post x=bfloat16:{tokens}x4096 residual=bfloat16:{tokens}x4x4096 {gates}"


TARGETS = (
    Target("bfloat16, 4096 tokens, 4 streams, D = 4096", _words(4096), 220),
    Target("the same with 8 tokens", _words(8), 4, is_large=False),
)


def cases() -> Iterator[Case]:
    def case(shape: Shape, streams: int, dtype: str, gate_type: str, quick: bool = False) -> Case:
        tokens, width = shape
        values = (floats(shape, dtype), floats((tokens, streams, width), dtype))
        gates = (
            floats((tokens, streams), gate_type, 0, 2),
            floats((tokens, streams, streams), gate_type, 0, 1),
        )
        return Case("hc_post", values + gates, quick=quick)

    for dtype, gate_type in itertools.product(FLOATS, FLOATS):
        yield case(RAGGED, 4, dtype, gate_type, quick=gate_type == "float32" and dtype != "float32")
    for streams in (1, 3, 16):
        yield case(RAGGED, streams, "float32", "float32")
    for shape in OTHER_SHAPES:
        yield case(shape, 4, "float16", "float32")


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    """Any back end may add the n + 1 products in any order, and fuse them."""
    magnitudes = wide(hc_post(*(np.abs(array.astype(np.float32)) for array in case.inputs)))
    slack = (magnitudes.shape[-2] + 1) * EPSILON * magnitudes + one_rounding(wanted[0])
    return [Bound(got[0], wanted[0], slack)]
