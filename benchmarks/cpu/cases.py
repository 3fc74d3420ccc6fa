"""The calls that are timed."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ms_ops._core.dtypes import FLOAT8S, NUMPY_TYPES

ROWS, COLUMNS = 4096, 7168
TOKENS, STREAMS, HIDDEN = 1024, 4, 4096
EXPERTS = 8
FLOATS = ("float16", "bfloat16", "float32")
CODES = ("int8", "int4", *FLOAT8S)
QUANT_MODES = ("pertoken", "pertensor", "perchannel")


class Operand(NamedTuple):
    dtype: str
    shape: tuple[int, ...]
    low: float = -1
    high: float = 1

    def array(self) -> np.ndarray:
        return _array(self)


@functools.lru_cache(maxsize=4)
def _array(operand: Operand) -> np.ndarray:
    """Random values that repeat at a prime period: drawing them all would take most of the run."""
    dtype, shape, low, high = operand
    if shape == (EXPERTS,) and dtype == "int32":  # group_index, up to `high` rows.
        return np.linspace(0, high, EXPERTS + 1)[1:].astype(np.int32)
    random, period = np.random.default_rng(0), min(math.prod(shape), 100_003)
    if dtype in FLOATS:
        return np.resize(random.uniform(low, high, period).astype(NUMPY_TYPES[dtype]), shape)
    codes = random.integers(0, 2 if dtype in ("bool", "uint8") else 100, period)
    return np.resize(codes.astype(f"u{np.dtype(NUMPY_TYPES[dtype]).itemsize}"), shape).view(
        NUMPY_TYPES[dtype]
    )


@dataclasses.dataclass(frozen=True)
class Case:
    op: str
    words: str
    operands: tuple[Operand, ...]
    options: dict[str, Any]

    @property
    def name(self) -> str:
        return f"{self.op} {self.words}"

    @property
    def has_float8(self) -> bool:
        return any(name in self.words for name in FLOAT8S)


def dynamic_quant(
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


def dequantize(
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


def masked_scale(x: str = "float16", mask: str = "uint8", shape: tuple[int, int] = (ROWS, COLUMNS)) -> Case:
    words = f"{x} {list(shape)}, {mask} mask"
    return Case("masked_scale", words, (Operand(x, shape), Operand(mask, shape)), {"scale": 1.25})


def anti_quant(
    code: str = "int8",
    y: str = "float16",
    scales: int | str = 128,
    transpose: bool = False,
    shape: tuple[int, int] = (ROWS, COLUMNS),
) -> Case:
    """`scales` is a group size, "channel" or "tensor"."""
    options: dict[str, Any] = {"transpose": transpose, "src_dtype": "int4" if code == "int4" else None}
    if isinstance(scales, int):
        per: tuple[int, ...] = (
            (shape[0], -(-shape[1] // scales)) if transpose else (-(-shape[0] // scales), shape[1])
        )
        options["group_size"] = scales
    else:
        per = (shape[not transpose] if scales == "channel" else 1,)
    x = Operand("int8", (shape[0], shape[1] // 2)) if code == "int4" else Operand(code, shape)
    words = f"{code} {list(shape)} to {y}, " + ("groups of" if isinstance(scales, int) else "per")
    words += f" {scales}" + ", transposed" * transpose
    return Case("anti_quant", words, (x, Operand(y, per, 0.01, 0.1), Operand(y, per)), options)


def hc_post(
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


def headline(
    rows: int = ROWS, columns: int = COLUMNS, tokens: int = TOKENS, hidden: int = HIDDEN
) -> list[Case]:
    shape = (rows, columns)
    return [
        dynamic_quant(symmetric=True, shape=shape),
        dequantize(shape=shape),
        masked_scale(shape=shape),
        anti_quant(shape=shape),
        hc_post(shape=(tokens, hidden)),
    ]


def _crossed_bounds(shape: tuple[int, int]) -> Iterator[Case]:
    """Each element has its own range, and its divisions, with hardly any more bytes to copy."""
    yield dequantize("int8", "float16", "row and column", shape=shape)
    for y, convention in itertools.product(FLOATS[:2], ("cann", "tensorflow")):
        yield dequantize("int8", y, "row and column", "MIN_FIRST", convention, shape)


def modes_and_dtypes() -> Iterator[Case]:
    """Each option with each of those that share its inner loop; the rest as in the headline."""
    product = itertools.product
    for code, mode, smoothing in product(CODES, QUANT_MODES, ("", "by one vector")):
        yield dynamic_quant(code=code, mode=mode, smoothing=smoothing)
    yield from (dynamic_quant(mode=mode, symmetric=True) for mode in QUANT_MODES[1:])
    yield from (dynamic_quant(mode=mode, smoothing="by expert") for mode in QUANT_MODES[:2])
    yield from (dynamic_quant(x, mode=mode) for x, mode in product(FLOATS[1:], QUANT_MODES))
    for x, code, mode in product(FLOATS[1:], ("int4", "hifloat8"), QUANT_MODES[1:]):
        yield dynamic_quant(x, code, mode, smoothing="by one vector")

    yield from itertools.starmap(dequantize, product(("int8", "uint8", "int32"), FLOATS))
    for mode, convention in product(("MIN_COMBINED", "MIN_FIRST", "SCALED"), ("cann", "tensorflow")):
        yield dequantize(y="float16", ranges="row", mode=mode, convention=convention)
    yield from (dequantize(y="float16", ranges=ranges) for ranges in ("column", "element"))
    yield from _crossed_bounds((ROWS, COLUMNS))

    yield from itertools.starmap(masked_scale, product(FLOATS, ("bool", "uint8", "int8", *FLOATS)))

    yield from itertools.starmap(anti_quant, product(CODES, FLOATS))
    for code, transpose in product(CODES[:2], (False, True)):
        yield from (anti_quant(code, "bfloat16", scales, transpose) for scales in (32, "channel"))
    yield from (anti_quant(scales="tensor"), anti_quant(transpose=True))

    yield from itertools.starmap(hc_post, product(FLOATS, FLOATS))
    for streams in (1, 2, 3, 5, 8, 12, 16):
        yield hc_post("bfloat16", streams=streams, shape=(TOKENS * STREAMS // streams, HIDDEN))


def short_rows() -> Iterator[Case]:
    for columns in (67, 373):
        shape = (ROWS * COLUMNS // columns, columns)
        yield dynamic_quant(symmetric=True, shape=shape)
        for mode, smoothing in itertools.product(QUANT_MODES, ("", "by one vector")):
            yield dynamic_quant(mode=mode, smoothing=smoothing, shape=shape)
        yield from (dequantize(ranges=ranges, shape=shape) for ranges in ("row", "column"))
        yield masked_scale(shape=shape)
        yield from (anti_quant(transpose=transpose, shape=shape) for transpose in (False, True))
        yield from (anti_quant(y=y, scales=32, transpose=True, shape=shape) for y in FLOATS[:2])
        yield from (hc_post(x, shape=(TOKENS * HIDDEN // columns, columns)) for x in FLOATS[:2])
        yield hc_post("bfloat16", streams=16, shape=(TOKENS * HIDDEN // 4 // columns, columns))
        for mode in ("pertoken", "perchannel"):
            yield dynamic_quant("bfloat16", "hifloat8", mode, False, "by one vector", shape)
        yield anti_quant("hifloat8", "bfloat16", 32, True, shape)
        yield from _crossed_bounds(shape)


def awkward_shapes() -> Iterator[Case]:
    """Slow shapes and values that no target names."""
    yield dequantize("int8", "bfloat16", "row and column", "MIN_FIRST", overlapping=True)
    narrow = (ROWS * COLUMNS // 8, 8)
    yield dynamic_quant(shape=narrow)
    yield dynamic_quant(mode="perchannel", smoothing="by one vector", shape=narrow)
