"""Each call's documented behaviour, as a snippet of AscendC beside the same thing in NumPy.

A snippet sees the tensors a, b and c of its element type T, and the Bench k. Its `expect(a, b, c)` sees them
as arrays, and changes c, which starts as zeros, as the snippet should.
"""

import os
import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import ml_dtypes
import numpy as np

from ms_ops._core.sources import root
from tests.sim.core.cases import BYTES, CHIPS, Request

DTYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": ml_dtypes.bfloat16,
    **{f"{name}_t": np.dtype(name).type for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")},
}
FLOATS = "float half"
NUMBERS = "float half int16_t int32_t"
NEWER = ("910b", "950")


class Call(NamedTuple):
    name: str
    type: str
    code: str
    expect: Callable
    chips: tuple[str, ...]
    prepare: Callable | None  # Changes a and b before the launch.
    tolerance: float

    def inputs(self):
        """Small numbers, so that nothing overflows, with ties between a and b."""
        dtype = np.dtype(DTYPES[self.type])
        values = np.random.default_rng(zlib.crc32(self.name.encode())).normal(
            0, 4, (2, BYTES // dtype.itemsize)
        )
        values[1, ::5] = values[0, ::5]
        a, b = (values * 8).astype(np.int64).astype(dtype) if dtype.kind in "iu" else values.astype(dtype)
        if self.prepare:
            self.prepare(a, b)
        return a, b

    def request(self):
        return Request(self.name, x=b"".join(array.tobytes() for array in self.inputs()))


def define(name, types, code, expect, chips=CHIPS, prepare=None, tolerance=0.0):
    return [
        Call(f"{name}_{type_}", type_, code, expect, chips, prepare, tolerance) for type_ in types.split()
    ]


def put(c, where, values):
    c[where] = values


def lanes(array, mask, repeats, block_stride=1, repeat_stride=8, per_repeat=None):
    """The indices, [repeats, enabled lanes], that a mask and strides select."""
    per_block = 32 // array.itemsize
    enabled = np.arange(mask) if np.isscalar(mask) else np.flatnonzero(mask[: per_repeat or 8 * per_block])
    within = enabled // per_block * block_stride * per_block + enabled % per_block
    return np.arange(repeats)[:, None] * repeat_stride * per_block + within


def bits_of(array):
    return np.unpackbits(array.view(np.uint8), bitorder="little").astype(bool)


@cache
def source(calls):
    """Writes one kernel source for a tuple of calls. Its path is stable, so that its build stays cached."""
    text = '#include "bench.h"\n' + "".join(
        f"CASE({call.name}) {{\n  using T = {call.type};\n  Bench k(memory);\n"
        f"  [[maybe_unused]] LocalTensor<T> a = As<T>(k.a), b = As<T>(k.b), c = As<T>(k.c);\n"
        f"  {call.code};\n  k.StoreC();\n}}\n"
        for call in calls
    )
    path = root() / "build" / "tests" / f"calls_{zlib.crc32(text.encode()):08x}.cpp"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(text)
    return draft.replace(path)
