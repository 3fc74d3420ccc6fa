from collections.abc import Iterator
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from benchmarks.cpu.cases import COLUMNS, ROWS, Case, Operand, Sizes
from ms_ops._core.dtypes import FLOATS

OVER_COPY = 1.3


def call(op: str, x: str = "float16", others: int = 2, shape: tuple[int, int] = (ROWS, COLUMNS)) -> Case:
    """Passes the first `others` of gamma, residual, beta and smooth_scales."""
    vector = Operand(x, shape[1:], 0.5)
    operands = (Operand(x, shape), vector, Operand(x, shape), vector, vector)[: 1 + others]
    given = ", ".join(["gamma", "residual", "beta", "smoothed"][:others])
    return Case(op, f"{x} {list(shape)}, {given}", operands, {})


def headline(sizes: Sizes, op: str = "rms_norm") -> Case:
    return call(op, shape=(sizes.rows, sizes.columns))


def modes_and_dtypes(op: str = "rms_norm", most: int = 3) -> Iterator[Case]:
    yield from (call(op, x, others) for x in FLOATS for others in (1, most))


def awkward_shapes(op: str = "rms_norm") -> Iterator[Case]:
    yield from (call(op, shape=(ROWS * COLUMNS // columns, columns)) for columns in (128, 100_000))


def normalised(total: Tensor, gamma: Tensor) -> Tensor:
    v = total.astype(ms.float32)
    return v * ops.rsqrt((v * v).mean(-1, True) + 1e-6) * gamma.astype(ms.float32)


def built_in(x: Tensor, gamma: Tensor, residual: Tensor) -> tuple[Tensor, Tensor]:
    total = x + residual
    return normalised(total, gamma).astype(x.dtype), total


def normalised_in_torch(total: Any, gamma: Any) -> Any:
    v = total.float()
    return v * (v.square().mean(-1, keepdim=True) + 1e-6).rsqrt() * gamma.float()


def in_torch(x: Any, gamma: Any, residual: Any) -> tuple[Any, Any]:
    total = x + residual
    return normalised_in_torch(total, gamma).to(x.dtype), total
