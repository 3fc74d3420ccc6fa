"""Gives the system back the memory that the process has freed, but still occupies."""

import contextlib
import ctypes
import mmap
import sys

import mindspore as ms
import psutil  # type: ignore[import-untyped]
from mindspore import mint

_PIECE_BYTES = 2**20


def trim_heap() -> None:
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)  # glibc would keep the pages.


def trim_tensor_pool(bytes_in_use: int) -> None:
    """MindSpore's pool on the CPU never shrinks, and `empty_cache` does nothing there.

    So this takes the pool's free memory as empty tensors, and tells the system that their contents are not
    needed. There is no more of it than the process occupies beyond `bytes_in_use`.
    """
    if ms.get_context("device_target") != "CPU":
        ms.runtime.empty_cache()
    elif sys.platform == "linux":
        mint.zeros(1).asnumpy()  # Waits for the calls that are queued, and so for their inputs to be freed.
        advise, pieces = ctypes.CDLL(None).madvise, []
        with contextlib.suppress(RuntimeError):  # The pool may refuse to grow, once it is all taken.
            for _ in range((psutil.Process().memory_info().rss - bytes_in_use) // _PIECE_BYTES):
                pieces.append(mint.empty((_PIECE_BYTES,), dtype=ms.int8))
                first_page = -(-pieces[-1].data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
                length = _PIECE_BYTES - mmap.PAGESIZE
                advise(ctypes.c_void_p(first_page), ctypes.c_size_t(length), mmap.MADV_DONTNEED)
