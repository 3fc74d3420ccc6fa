from collections.abc import Iterator
from itertools import product, starmap
from typing import Any

import mindspore as ms
from mindspore import Tensor

from benchmarks.cpu.cases import COLUMNS, ROWS, Case, Operand, Sizes
from ms_ops._core.dtypes import FLOATS


def call(x: str = "float16", mask: str = "uint8", shape: tuple[int, int] = (ROWS, COLUMNS)) -> Case:
    words = f"{x} {list(shape)}, {mask} mask"
    return Case("masked_scale", words, (Operand(x, shape), Operand(mask, shape)), {"scale": 1.25})


def headline(sizes: Sizes) -> Case:
    return call(shape=(sizes.rows, sizes.columns))


def modes_and_dtypes() -> Iterator[Case]:
    yield from starmap(call, product(FLOATS, ("bool", "uint8", "int8", *FLOATS)))


def short_rows(shape: tuple[int, int]) -> Iterator[Case]:
    yield call(shape=shape)


def built_in(x: Tensor, mask: Tensor) -> Tensor:
    return (x.astype(ms.float32) * mask.astype(ms.float32) * 1.25).astype(x.dtype)


def in_torch(x: Any, mask: Any) -> Any:
    return (x.float() * mask.float() * 1.25).to(x.dtype)
