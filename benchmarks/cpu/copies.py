"""Builds copy.cpp, and runs its loops: the limits that the kernels are measured against."""

import ctypes
import functools
import mmap
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ms_ops._core import cpu_library

_ROOT = Path(__file__).resolve().parents[2]


@functools.cache
def _built() -> ctypes.CDLL:
    sources = [Path(__file__).with_name("copy.cpp"), _ROOT / "op_cpu/runtime/thread_pool.cpp"]
    flags = ["-std=c++17", "-O2", "-shared", "-fPIC", "-pthread", f"-I{_ROOT}"]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [os.environ.get("CXX", "c++"), *flags, *sources, "-o", f"{folder}/copy.so"], check=True
        )
        return ctypes.CDLL(f"{folder}/copy.so")


@functools.lru_cache(maxsize=1)
def _buffers(size: int) -> tuple[np.ndarray, np.ndarray]:
    """In ordinary pages, as MindSpore's tensors are. Equal offsets within a page would slow memcpy down."""
    memory = np.frombuffer(mmap.mmap(-1, 2 * size + 2 * mmap.PAGESIZE, mmap.MAP_PRIVATE), np.uint8)
    memory.fill(1)
    return memory[:size], memory[-size - mmap.PAGESIZE // 2 :]


def copier(moved_bytes: int, streaming: bool = False) -> Callable[[], None]:
    size = moved_bytes // 2
    source, target = _buffers(1 << max(size.bit_length(), 28))
    copy = _built().CopyStreaming if streaming else _built().CopyWithMemcpy
    threads = cpu_library.load().MsOpsCpuThreads()
    return functools.partial(
        copy,
        source.ctypes.data_as(ctypes.c_void_p),
        target.ctypes.data_as(ctypes.c_void_p),
        ctypes.c_int64(size),
        threads,
    )


def reader(arrays: list[np.ndarray]) -> Callable[[], None]:
    """Reads as many bytes as the arrays hold, in one stream, from the same kind of pages."""
    whole = np.concatenate([array.view(np.uint8).ravel() for array in arrays])
    threads = cpu_library.load().MsOpsCpuThreads()
    return functools.partial(
        _built().Read, whole.ctypes.data_as(ctypes.c_void_p), ctypes.c_int64(whole.size), threads
    )


def integer_peak() -> float:
    """In billions of multiply-adds a second; 0 without AVX2."""
    multiply = _built().MultiplyShorts
    multiply.restype = ctypes.c_int64
    start = time.perf_counter()
    count = multiply(ctypes.c_int64(20_000_000), cpu_library.load().MsOpsCpuThreads())
    return count / (time.perf_counter() - start) / 1e9
