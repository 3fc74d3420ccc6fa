from collections.abc import Iterator
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from benchmarks.cpu.cases import COLUMNS, ROWS, Case, Operand, Sizes
from ms_ops._core.dtypes import FLOATS

OVER_COPY = 1.3


def call(
    op: str, x: str = "float16", limit: float | None = None, shape: tuple[int, int] = (ROWS, COLUMNS)
) -> Case:
    words = f"{x} {list(shape)}" + ", with a limit" * bool(limit)
    return Case(op, words, (Operand(x, shape, -8, 8),), {"limit": limit})


def headline(sizes: Sizes, op: str = "swiglu") -> Case:
    return call(op, shape=(sizes.rows, sizes.columns))


def modes_and_dtypes(op: str = "swiglu") -> Iterator[Case]:
    yield from (call(op, x, limit) for x in FLOATS for limit in (None, 7.0))


def awkward_shapes(op: str = "swiglu") -> Iterator[Case]:
    yield from (call(op, shape=(ROWS * COLUMNS // width, width)) for width in (256, 200_000))


def gated(x: Tensor) -> Tensor:
    gate, up = ops.chunk(x.astype(ms.float32), 2, -1)
    return ops.silu(gate) * up


def built_in(x: Tensor) -> Tensor:
    return gated(x).astype(x.dtype)


def gated_in_torch(x: Any) -> Any:
    gate, up = x.float().chunk(2, -1)
    return gate * gate.sigmoid() * up


def in_torch(x: Any) -> Any:
    return gated_in_torch(x).to(x.dtype)
