from collections.abc import Iterator
from itertools import product
from typing import Any

import mindspore as ms
from mindspore import Tensor, ops

from benchmarks.cpu.cases import COLUMNS, EXPERTS, ROWS, Case, Operand, Sizes
from ms_ops._core.dtypes import CODE_TYPES, FLOATS
from ms_ops._core.option import QUANT_MODES


def call(
    x: str = "float16",
    code: str = "int8",
    mode: str = "pertoken",
    symmetric: bool = False,
    smoothing: str = "",
    shape: tuple[int, int] = (ROWS, COLUMNS),
) -> Case:
    operands = [Operand(x, shape)]
    if smoothing == "by expert":
        operands += [Operand(x, (EXPERTS, shape[1]), 0.5), Operand("int32", (EXPERTS,), 0, shape[0])]
    elif smoothing:
        operands.append(Operand(x, (shape[mode != "perchannel"],), 0.5))
    words = f"{x} {list(shape)} to {code}, {mode}" + ", symmetric" * symmetric
    words += f", smoothed {smoothing}" * bool(smoothing)
    return Case(
        "dynamic_quant", words, tuple(operands), {"dtype": code, "symmetric": symmetric, "mode": mode}
    )


def headline(sizes: Sizes) -> Case:
    return call(symmetric=True, shape=(sizes.rows, sizes.columns))


def modes_and_dtypes() -> Iterator[Case]:
    for code, mode, smoothing in product(CODE_TYPES, QUANT_MODES, ("", "by one vector")):
        yield call(code=code, mode=mode, smoothing=smoothing)
    yield from (call(mode=mode, symmetric=True) for mode in QUANT_MODES[1:])
    yield from (call(mode=mode, smoothing="by expert") for mode in QUANT_MODES[:2])
    yield from (call(x, mode=mode) for x, mode in product(FLOATS[1:], QUANT_MODES))
    for x, code, mode in product(FLOATS[1:], ("int4", "hifloat8"), QUANT_MODES[1:]):
        yield call(x, code, mode, smoothing="by one vector")


def short_rows(shape: tuple[int, int]) -> Iterator[Case]:
    yield call(symmetric=True, shape=shape)
    for mode, smoothing in product(QUANT_MODES, ("", "by one vector")):
        yield call(mode=mode, smoothing=smoothing, shape=shape)
    for mode in ("pertoken", "perchannel"):
        yield call("bfloat16", "hifloat8", mode, False, "by one vector", shape)


def awkward_shapes() -> Iterator[Case]:
    narrow = (ROWS * COLUMNS // 8, 8)
    yield call(shape=narrow)
    yield call(mode="perchannel", smoothing="by one vector", shape=narrow)


def built_in(x: Tensor) -> tuple[Tensor, Tensor]:
    v = x.astype(ms.float32)
    scale = ops.maximum(ops.amax(ops.abs(v), -1, True) / 127, 2.0**-126)
    return ops.round(v * (1 / scale)).astype(ms.int8), scale


def in_torch(x: Any) -> tuple[Any, Any]:
    import torch

    v = x.float()
    scale = (v.abs().amax(-1, keepdim=True) / 127).clamp_min(2.0**-126)
    return (v * (1 / scale)).round().to(torch.int8), scale
