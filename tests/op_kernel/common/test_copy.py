"""op_kernel/common/copy.h moves the rows' own bytes, at any alignment, and no others."""

import struct
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ms_ops._core.sources import root
from ms_ops.sim import Kernel

BLOCK_BYTES = 32


@cache
def kernel(chip, dtype):
    source = Path(__file__).with_name("copy_rows.cpp")
    return Kernel(
        source, chip, defines={"ELEMENT": f"{dtype}_t"}, include_dirs=[root() / "op_kernel"], strict=True
    )


@pytest.mark.parametrize("dtype", ["uint8", "uint32"])
@pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])
@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    count=st.sampled_from([1, 2, 3, 16, 17, 40]),
    length=st.integers(1, 70),
    gap=st.sampled_from([0, 0, 1, 8, 31, 32]),
    spare_blocks=st.integers(0, 1),
    before=st.sampled_from([0, 1, 7, 32]),
    after=st.sampled_from([0, 0, 1, 40]),
    tiles=st.integers(1, 2),
)
@example(count=1, length=1, gap=0, spare_blocks=0, before=0, after=0, tiles=1)
@example(count=300, length=3, gap=0, spare_blocks=0, before=1, after=0, tiles=2)
@example(count=2, length=32, gap=2**21, spare_blocks=0, before=0, after=0, tiles=1)  # Past DataCopy's gap.
def test_rows_arrive_and_nothing_else_changes(
    chip, dtype, count, length, gap, spare_blocks, before, after, tiles
):
    per_block = BLOCK_BYTES // np.dtype(dtype).itemsize
    stride, pitch = length + gap, (-(-length // per_block) + spare_blocks) * per_block
    size = before + tiles * count * stride - gap + after
    source = (np.arange(size) % 251 + 1).astype(dtype)
    target = np.zeros(size, dtype)

    tiling = struct.pack("7q", size, before, tiles, count, length, stride, pitch)
    kernel(chip, dtype).launch([source, target], [target], tiling=tiling)

    places = before + np.arange(tiles * count)[:, None] * stride + np.arange(length)
    expected = np.zeros(size, dtype)
    expected[places] = source[places]
    np.testing.assert_array_equal(target, expected)
