"""The device function of op_kernel/anti_quant.h, called from a kernel that is not ours."""

import struct
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core.sources import root
from ms_ops.sim import Kernel

pytestmark = [
    pytest.mark.parametrize("has_offset", [False, True]),
    pytest.mark.parametrize(("code", "out"), [("int8_t", "half"), ("int4b_t", "float")]),
    pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"]),
]


@cache
def kernel(chip, code, out):
    source = Path(__file__).with_name("anti_quant_user.cpp")
    return Kernel(
        source, chip, defines={"CODE": code, "OUT": out}, include_dirs=[root() / "op_kernel"], strict=True
    )


def check(chip, code, out, has_offset, rows, columns, group=None, transpose=False):
    """Without a group, the offset and scale are numbers."""
    random = np.random.default_rng(0)
    int4 = code == "int4b_t"
    src = random.integers(-128, 128, (rows, columns // (1 + int4)), np.int8)
    shape = (1,) if not group else (rows, -(-columns // group)) if transpose else (-(-rows // group), columns)
    offset, scale = random.standard_normal((2, *shape)).astype(np.float16)
    dst = np.empty((rows, columns), np.float16 if out == "half" else np.float32)

    fields = (
        rows,
        columns,
        group or 0,
        transpose,
        scale.size,
        has_offset,
        not group,
        offset.flat[0],
        scale.flat[0],
    )
    kernel(chip, code, out).launch([src, offset, scale], [dst], tiling=struct.pack("7I2f", *fields))

    expected = reference.anti_quant(
        src, scale, offset if has_offset else None, transpose, group, "int4" if int4 else None, dst.dtype.name
    )
    np.testing.assert_array_equal(dst, expected)


@pytest.mark.parametrize(
    ("rows", "columns", "group", "transpose"),
    [
        (16, 128, 16, False),
        (22, 192, 5, False),
        (7, 256, 256, True),
        (5, 96, 32, True),
        (5, 320, 64, True),
        (3, 2240, 128, True),
    ],
)
def test_tensors(chip, code, out, has_offset, rows, columns, group, transpose):
    check(chip, code, out, has_offset, rows, columns, group, transpose)


@pytest.mark.parametrize("count", [2, 64, 1002])
def test_numbers(chip, code, out, has_offset, count):
    check(chip, code, out, has_offset, 1, count)
