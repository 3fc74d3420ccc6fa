"""Builds copy.cpp, and copies so as to read and write a given number of bytes in all."""

import ctypes
import functools
import mmap
import os
import subprocess
import tempfile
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
