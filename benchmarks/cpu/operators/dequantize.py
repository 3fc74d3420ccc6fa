from collections.abc import Iterator
from itertools import product, starmap
from typing import Any

import mindspore as ms
from mindspore import Tensor

from benchmarks.cpu.cases import COLUMNS, ROWS, Case, Operand, Sizes
from ms_ops._core.dtypes import FLOATS


def call(
    x: str = "int8",
    y: str = "float32",
    ranges: str = "tensor",
    mode: str = "MIN_COMBINED",
    convention: str = "cann",
    shape: tuple[int, int] = (ROWS, COLUMNS),
    overlapping: bool = False,
) -> Case:
    """`ranges` says what each bound is per, or both if they differ: "row and column"."""
    per = {"tensor": (1,), "row": (shape[0], 1), "column": shape[1:], "element": shape}
    low, high = per[ranges.split()[0]], per[ranges.split()[-1]]
    inner = -1 if overlapping else 1
    operands = Operand(x, shape), Operand("float32", low, -2, -inner), Operand("float32", high, inner, 2)
    words = f"{x} {list(shape)} to {y}, {mode} ({convention}) per {ranges}" + ", overlapping" * overlapping
    return Case("dequantize", words, operands, {"mode": mode, "convention": convention, "dtype": y})


def headline(sizes: Sizes) -> Case:
    return call(shape=(sizes.rows, sizes.columns))


def _crossed_bounds(shape: tuple[int, int]) -> Iterator[Case]:
    """One bound per row and the other per column: every element needs its own divisions."""
    yield call("int8", "float16", "row and column", shape=shape)
    for y, convention in product(FLOATS[:2], ("cann", "tensorflow")):
        yield call("int8", y, "row and column", "MIN_FIRST", convention, shape)


def modes_and_dtypes() -> Iterator[Case]:
    yield from starmap(call, product(("int8", "uint8", "int32"), FLOATS))
    for mode, convention in product(("MIN_COMBINED", "MIN_FIRST", "SCALED"), ("cann", "tensorflow")):
        yield call(y="float16", ranges="row", mode=mode, convention=convention)
    yield from (call(y="float16", ranges=ranges) for ranges in ("column", "element"))
    yield from _crossed_bounds((ROWS, COLUMNS))


def short_rows(shape: tuple[int, int]) -> Iterator[Case]:
    yield from (call(ranges=ranges, shape=shape) for ranges in ("row", "column"))
    yield from _crossed_bounds(shape)


def awkward_shapes() -> Iterator[Case]:
    yield call("int8", "bfloat16", "row and column", "MIN_FIRST", overlapping=True)


def built_in(x: Tensor, lo: Tensor, hi: Tensor) -> Tensor:
    return (x.astype(ms.float32) + 128) * ((hi - lo) / 255) + lo


def in_torch(x: Any, lo: Any, hi: Any) -> Any:
    return (x.float() + 128) * ((hi - lo) / 255) + lo
