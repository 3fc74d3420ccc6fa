"""Seeded shapes and values that favour the edges."""

import math

import ml_dtypes
import numpy as np

from ms_ops._core.dtypes import NUMPY_TYPES
from tests.backends import Stored

# 1, primes, and either side of a block (32 bytes), a repeat (256 bytes) and a SIMD register, in each dtype.
EXTENTS = (
    1,
    2,
    3,
    5,
    7,
    8,
    9,
    15,
    16,
    17,
    31,
    32,
    33,
    63,
    64,
    65,
    67,
    127,
    128,
    129,
    255,
    256,
    257,
    373,
    511,
    513,
)
FLAVOURS = ("normal", "normal", "wide", "zeros", "constant", "ties", "subnormal", "extreme", "non-finite")


def ones(*shape, dtype="float32"):
    return np.ones(shape, NUMPY_TYPES.get(dtype, dtype))


X, CODES = ones(4, 6), ones(4, 6, dtype="int8")


class Draw:
    def __init__(self, seed, non_finite=True):
        self.rng = np.random.default_rng(seed)
        self.non_finite = non_finite

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def flip(self):
        return self.pick((False, True))

    def shape(self, least_rank, most_rank=8, budget=6000):
        rank = self.pick([least_rank, max(least_rank, 2), 3, most_rank, *range(least_rank, most_rank + 1)])
        shape = []
        for _ in range(rank):
            room = budget // math.prod(shape)
            shape.insert(0, self.pick([extent for extent in EXTENTS if extent <= room]))
        if shape and self.rng.random() < 0.08:
            shape[self.rng.integers(rank)] = 0
        return tuple(shape)

    @np.errstate(all="ignore")
    def floats(self, shape, dtype, flavour=None):
        flavour = flavour or self.pick(FLAVOURS)
        limits = ml_dtypes.finfo(NUMPY_TYPES[dtype])
        values = np.asarray(self.rng.standard_normal(shape) + self.pick((0, 0, 3, -50)))
        if flavour == "wide":
            values = values * 2.0 ** self.rng.integers(-14, 9, shape)
        elif flavour in ("zeros", "constant"):
            values = np.full(shape, 0 if flavour == "zeros" else self.pick((3.5, -1e-3, 6e4)))
        elif flavour == "ties":  # A row that spans 127 has a scale of 1, and its halves are ties.
            values = np.where(self.rng.random(shape) < 0.2, 127, self.rng.integers(-254, 255, shape) / 2)
        elif flavour == "subnormal":
            values = self.rng.integers(-40, 40, shape) * float(limits.smallest_subnormal)
        elif flavour == "extreme":
            values = self._sprinkle(values, [float(limits.max), -float(limits.max), float(limits.tiny), -0.0])
        elif flavour == "non-finite" and self.non_finite:
            values = self._sprinkle(values, [np.nan, np.inf, -np.inf])
        return np.asarray(values).astype(np.float32).astype(NUMPY_TYPES[dtype])

    def whole(self, *shape):
        """Small whole numbers in float32, whose sums are exact in any order."""
        return self.rng.integers(-9, 10, shape).astype(np.float32)

    def _sprinkle(self, values, specials):
        for _ in range(3 if values.size else 0):
            values.flat[self.rng.integers(values.size)] = self.pick(specials)
        return values

    def values(self, shape, dtype, flavour=None):
        """Any dtype. The 8-bit ones take every bit pattern."""
        if dtype in ("float16", "bfloat16", "float32"):
            return self.floats(shape, dtype, flavour)
        if dtype == "bool":
            return np.asarray(self.rng.random(shape) < 0.5)
        if dtype == "int32":
            values = np.asarray(self.rng.integers(-(2**31), 2**31, shape) >> self.pick((0, 0, 8, 24)))
            return self._sprinkle(values, [-(2**31), 2**31 - 1, 0]).astype(np.int32)
        array = np.asarray(self.rng.integers(0, 256, shape, np.uint8)).view(NUMPY_TYPES[dtype])
        return Stored(array, dtype) if dtype in ("int4", "hifloat8") else array

    def group_index(self, experts, rows, dtype):
        return np.append(np.sort(self.rng.integers(0, rows + 1, experts - 1)), rows).astype(dtype)
