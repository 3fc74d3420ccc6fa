from collections.abc import Iterator
from itertools import product, starmap
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from benchmarks.cpu.cases import HIDDEN, TOKENS, Case, Operand, Sizes
from ms_ops._core.dtypes import FLOATS

STREAMS = 4


def call(
    x: str = "float16",
    gates: str = "float32",
    streams: int = STREAMS,
    shape: tuple[int, int] = (TOKENS, HIDDEN),
) -> Case:
    tokens, hidden = shape
    operands = (
        Operand(x, shape),
        Operand(x, (tokens, streams, hidden)),
        Operand(gates, (tokens, streams)),
        Operand(gates, (tokens, streams, streams)),
    )
    return Case("hc_post", f"{x} {[tokens, streams, hidden]}, {gates} gates", operands, {})


def headline(sizes: Sizes) -> Case:
    return call(shape=(sizes.tokens, sizes.hidden))


def modes_and_dtypes() -> Iterator[Case]:
    yield from starmap(call, product(FLOATS, FLOATS))
    for streams in (1, 2, 3, 5, 8, 12, 16):
        yield call("bfloat16", streams=streams, shape=(TOKENS * STREAMS // streams, HIDDEN))


def short_rows(shape: tuple[int, int]) -> Iterator[Case]:
    columns = shape[1]
    yield from (call(x, shape=(TOKENS * HIDDEN // columns, columns)) for x in FLOATS[:2])
    yield call("bfloat16", streams=16, shape=(TOKENS * HIDDEN // 4 // columns, columns))


def built_in(x: Tensor, residual: Tensor, post: Tensor, comb: Tensor) -> Tensor:
    mixed = ops.BatchMatMul(transpose_a=True)(comb, residual.astype(ms.float32))
    return (post.expand_dims(2) * x.astype(ms.float32).expand_dims(1) + mixed).astype(x.dtype)


def in_torch(x: Any, residual: Any, post: Any, comb: Any) -> Any:
    y = post[:, :, None] * x.float()[:, None]
    for i in range(residual.shape[1]):  # Unlike a matmul or a sum over an axis, this fuses into one loop.
        y = y + comb[:, i, :, None] * residual[:, i, None].float()
    return y.to(x.dtype)
