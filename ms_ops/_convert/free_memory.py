"""Gives the system back the memory that the process has freed, but still occupies."""

import contextlib
import ctypes
import mmap
import sys
from collections.abc import Iterator

import mindspore as ms
import psutil  # type: ignore[import-untyped]
from mindspore import mint, nn

from ms_ops._convert import network

_PIECE_BYTES = 2**20
_LEAST_GROWTH_BYTES = 2**24  # Less is not worth the time that trimming the pool takes.


def trim_heap() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # glibc would keep the pages.


@contextlib.contextmanager
def giving_back(net: nn.Cell) -> Iterator[None]:
    """Around eager runs of the network, whose activations would stay in MindSpore's pool."""
    before = _resident_bytes()
    yield
    if ms.get_context("device_target") != "CPU":
        ms.runtime.empty_cache()
    elif sys.platform == "linux" and _resident_bytes() - before > _LEAST_GROWTH_BYTES:
        in_use = sum(one.size * one.itemsize for one in network.tensors(net).values())
        _trim_cpu_pool(_resident_bytes() - in_use)
    trim_heap()


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def _trim_cpu_pool(most_bytes: int) -> None:
    """That pool never shrinks, and `empty_cache` does nothing to it.

    So this takes its free memory as empty tensors, and tells the system that their contents are not needed.
    """
    mint.zeros(1).asnumpy()  # Waits for the calls that are queued, and so for their inputs to be freed.
    advise, length = ctypes.CDLL(None).madvise, ctypes.c_size_t(_PIECE_BYTES - mmap.PAGESIZE)
    with contextlib.suppress(RuntimeError):  # The pool may refuse to grow, once it is all taken.
        pieces = [mint.empty((_PIECE_BYTES,), dtype=ms.int8) for _ in range(most_bytes // _PIECE_BYTES)]
        for piece in pieces:
            first_page = -(-piece.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
            advise(ctypes.c_void_p(first_page), length, mmap.MADV_DONTNEED)
