"""Refuses, on import, the versions that would fail later in ways that are hard to read."""

import re

import mindspore
import numpy

# The binding relies on how 2.10 treats `ops.Custom`, and no older version is tested.
OLDEST_MINDSPORE = (2, 10)


def check(mindspore_version: str, numpy_version: str) -> None:
    if _release(mindspore_version) < OLDEST_MINDSPORE:
        oldest = ".".join(map(str, OLDEST_MINDSPORE))
        raise ImportError(
            f"ms_ops needs MindSpore {oldest} or later, and this is {mindspore_version}: "
            f"pip install 'mindspore=={oldest}.*'"
        )
    if _release(numpy_version) >= (2, 0):
        raise ImportError(
            f"MindSpore is built for NumPy 1, and this is {numpy_version}: pip install 'numpy<2'"
        )


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


check(mindspore.__version__, numpy.__version__)
