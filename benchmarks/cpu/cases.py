"""What the timed calls are made of. operators/<op>.py holds each operator's calls and peers."""

import dataclasses
import functools
import importlib
import math
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ms_ops._core.dtypes import FLOAT8S, FLOATS, NUMPY_TYPES
from ms_ops._ops import catalog

ROWS, COLUMNS = 4096, 7168
TOKENS, HIDDEN = 1024, 4096
EXPERTS = 8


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


class Sizes(NamedTuple):
    """Of a headline call: a matrix, or the activations of a model."""

    rows: int = ROWS
    columns: int = COLUMNS
    tokens: int = TOKENS
    hidden: int = HIDDEN


def module_of(op: str) -> ModuleType:
    return importlib.import_module(f"benchmarks.cpu.operators.{op}")


def headline(**sizes: int) -> list[Case]:
    """An operator that a copy is no measure for has none, and a benchmark of its own."""
    return [
        one.headline(Sizes(**sizes)) for one in map(module_of, catalog.FOLDERS) if hasattr(one, "headline")
    ]


def section(name: str, *arguments: Any) -> list[Case]:
    """The calls of each operator that has a function of this name."""
    modules = [module for module in map(module_of, catalog.FOLDERS) if hasattr(module, name)]
    return [case for module in modules for case in getattr(module, name)(*arguments)]


def short_rows() -> list[Case]:
    return [
        case for columns in (67, 373) for case in section("short_rows", (ROWS * COLUMNS // columns, columns))
    ]
