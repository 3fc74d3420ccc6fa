from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape
from ms_ops._ops.anti_quant.reference import anti_quant
from ms_ops._ops.cases import RAGGED, Bound, Case, Target, Updated, floats, integers, one_rounding

VALUE_ERROR = 1e-3


def _words(query_heads: int) -> str:
    cache = " ".join(
        f"{side}=bfloat16:1x8x1x128 {side}_codes=int8:1x8x8192x128"
        f" {side}_scale=float32:1x8x8192x1 {side}_offset=float32:1x8x8192x1"
        for side in ("key", "value")
    )
    return f"cache_attention query=bfloat16:1x{query_heads}x1x128 positions=int32:1 {cache}"


TARGETS = (
    Target("int8, 8 heads of 128 at 8192 positions", _words(8), 50, is_large=False),
    Target("the same with 32 query heads", _words(32), 110, is_large=False),
)


def filled_cache(places: Shape, head_dim: int, groups: int, code_type: str) -> list[np.ndarray]:
    """The six arrays, for `places` of batch, heads and positions. Their values lie within about 3 of zero."""
    stored, step = (head_dim // 2, 0.25) if code_type == "int4" else (head_dim, 1 / 64)
    keys = [
        integers((*places, stored), "int8"),
        floats((*places, groups), "float32", step / 2, step),
        floats((*places, groups), "float32"),
    ]
    return [one.copy().view(Updated) for one in (*keys, *map(np.flip, keys))]


def rotations(max_length: int, head_dim: int) -> np.ndarray:
    angles = np.outer(np.arange(max_length), np.tile(np.geomspace(1, 1e-3, head_dim // 2), 2))
    return np.stack([np.cos(angles), np.sin(angles)], 1).astype(np.float32)


def cases() -> Iterator[Case]:
    def case(
        dtype: str, code_type: str, batch: int, head_dim: int, groups: int, ends: int, quick: bool = False
    ) -> Case:
        query, key, value = (
            floats((batch, heads, 3, head_dim), dtype, -2, high) for heads, high in ((4, 2), (2, 3), (2, 1))
        )
        positions = (ends - 3 + np.arange(3) - np.arange(batch)[:, None] % 4).astype(np.int32)
        cache = filled_cache((batch, 2, ends + 2), head_dim, groups, code_type)
        return Case(
            "cache_attention", (query, key, value, positions, *cache), {"src_dtype": code_type}, quick
        )

    for dtype in FLOATS:
        yield case(dtype, "int8", RAGGED[0], 64, 1, 9, quick=dtype == "float16")
        yield case(dtype, "int4", 2, 96, 3, 300)
    yield case("float32", "int8", 1, 6, 2, 3000)
    packed = floats((2, 3, 5 * 32), "float16"), None, None, np.arange(4, 7)
    yield Case(
        "cache_attention", (*packed, *filled_cache((2, 1, 8), 32, 1, "int8"), rotations(8, 32)), quick=True
    )


@np.errstate(all="ignore")
def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    """Relative to the largest value up to the last position, in the cache as the reference left it."""
    codes, scale, offset = (one[:, :, : case.inputs[3].max(initial=0) + 1] for one in case.inputs[7:10])
    values = np.abs(anti_quant(codes, scale, offset, True, None, case.argument(12, "src_dtype"), "float32"))
    largest = values.max(where=np.isfinite(values), initial=0)
    return [Bound(got[0], wanted[0], VALUE_ERROR * largest + one_rounding(wanted[0]))]
