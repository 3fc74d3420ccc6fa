"""The compiled library: the CPU kernels, and the shape inference that MindSpore calls on either device."""

import ctypes
import functools
import os
from pathlib import Path

PATH = Path(__file__).resolve().parents[1] / "libms_ops_cpu.so"


@functools.cache
def load() -> ctypes.CDLL:
    """Loads it for good. MindSpore opens and closes it at will, which would lose its threads and its hook."""
    if not PATH.exists():
        raise ImportError(f"ms_ops: {PATH} has not been built; run `pip install .` in the checkout")
    return ctypes.CDLL(str(PATH))


def check_admitted() -> None:
    admitted = os.environ.get("MS_CUSTOM_AOT_WHITE_LIST")
    if admitted is not None and not PATH.is_relative_to(Path(admitted).resolve()):
        raise RuntimeError(
            f"ms_ops: MS_CUSTOM_AOT_WHITE_LIST is {admitted}, so MindSpore refuses to load {PATH}; "
            f"unset it, or set it to {PATH.parent}"
        )
