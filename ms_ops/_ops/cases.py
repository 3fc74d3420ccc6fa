"""What each operator's cases.py is made of. The data is seeded, so that two machines can compare reports."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from ms_ops._core import formats
from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._core.shape import Shape

EPSILON = 2.0**-23  # One ulp of float32, relative to 1.
ROW_ERROR = 2.0**-18  # Of the norms and of SwiGLU.
RAGGED = (37, 202)  # No multiple of a 32-byte block or of the cores.
# Less than a block; aligned, and on every core; rows longer than the on-chip buffer.
OTHER_SHAPES = ((1, 2), (192, 1024), (2, 100_002))


class Updated(np.ndarray):
    """An input that the operator writes to, and so takes as a Parameter."""


@dataclass(frozen=True)
class Case:
    """A call that `ms-ops verify` makes."""

    function: str
    inputs: tuple[Any, ...]  # Arrays, numbers or None.
    options: dict[str, Any] = field(default_factory=dict)
    quick: bool = False  # Whether `verify --quick` makes it too.
    stored_as: str | None = None  # The first input's dtype, where NumPy has none: "int4" or "hifloat8".

    def __str__(self) -> str:
        inputs = [
            f"{(i == 0 and self.stored_as) or one.dtype}{list(one.shape)}"
            if isinstance(one, np.ndarray)
            else str(one)
            for i, one in enumerate(self.inputs)
        ]
        return " ".join([*inputs, *(f"{name}={value}" for name, value in self.options.items())]).replace(
            ", ", ","
        )

    def argument(self, place: int, name: str, default: Any = None) -> Any:
        given = self.inputs[place] if place < len(self.inputs) else self.options.get(name)
        return default if given is None else given

    @property
    def dtypes(self) -> set[str]:
        arrays = {one.dtype.name for one in self.inputs if isinstance(one, np.ndarray)}
        return arrays | set(filter(None, [self.stored_as, self.options.get("dtype")]))


class Bound(NamedTuple):
    """`got` may be up to `slack` away from `wanted`."""

    got: np.ndarray
    wanted: np.ndarray
    slack: np.ndarray | float
    label: str = ""  # Starts the report of a miss.


@dataclass(frozen=True)
class Target:
    """What a call should reach on Ascend910B2 with a cold L2: a time, or else a rate."""

    name: str
    words: str  # The call, as `ms-ops profile` takes it.
    most_us: float = math.inf
    least_tb_per_s: float = 0
    is_large: bool = True  # Large enough to be held against a plain copy.

    @property
    def op(self) -> str:
        return self.words.split()[0]


def _random(*key: Any) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def floats(shape: Shape, dtype: str, low: float = -4, high: float = 4) -> np.ndarray:
    values = _random(shape, low, high).uniform(low, high, shape).astype(np.float32)
    return values.astype(NUMPY_TYPES[dtype])


def integers(shape: Shape, dtype: str) -> np.ndarray:
    limits = np.iinfo(dtype)
    return _random(shape, dtype).integers(limits.min, limits.max, shape, np.dtype(dtype), endpoint=True)


def codes(shape: Shape, code_type: str) -> tuple[np.ndarray, dict[str, str], str | None]:
    """Codes for that many values, the option that names their type, and the dtype to store them as."""
    if code_type == "int4":
        return integers((*shape[:-1], shape[-1] // 2), "int8"), {"src_dtype": "int4"}, None
    if code_type == "hifloat8":
        return formats.encode_hifloat8(floats(shape, "float32")), {"src_dtype": code_type}, code_type
    return integers(shape, "int8") if code_type == "int8" else floats(shape, code_type), {}, None


def wide(values: np.ndarray) -> np.ndarray:
    return np.asarray(values).astype(np.float64)


def one_rounding(values: np.ndarray) -> np.ndarray:
    """The most by which rounding to their dtype can move the values."""
    limits = ml_dtypes.finfo(values.dtype)
    return np.abs(wide(values)) * float(limits.eps) + float(limits.smallest_subnormal)


def _largest_finite(values: Any) -> np.ndarray:
    magnitudes = np.atleast_1d(np.abs(wide(values)))
    return magnitudes.max(-1, where=np.isfinite(magnitudes), initial=0)


def row_bound(got: np.ndarray, wanted: np.ndarray, addend: Any = 0) -> Bound:
    """Relative to each row's largest magnitude, or to that of an addend, which may cancel the rest."""
    largest = np.maximum(_largest_finite(wanted), _largest_finite(addend))
    return Bound(got, wanted, ROW_ERROR * largest[..., None] + one_rounding(wanted))


def code_bounds(got: Sequence[Any], wanted: Sequence[Any], addend: Any = 0, floor: Any = 0) -> list[Bound]:
    """For the int8 codes and the scales of such rows. `floor` is an error that each row may have besides."""
    scale = wide(wanted[1])
    slack = ROW_ERROR * np.maximum(scale, _largest_finite(addend) / 127) + floor / 127
    steps = np.where(np.isfinite(scale), 1 + np.floor(2 * 127 * slack / scale), np.inf)
    return [Bound(got[0], wanted[0], steps[..., None], "codes: "), Bound(got[1], scale, slack, "scale: ")]
