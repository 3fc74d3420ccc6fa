"""anti_quant's kernel on shapes chosen to reach each way of tiling, with several tiles to a core."""

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core import formats
from ms_ops._core.dtypes import DTYPES, NUMPY_TYPES
from ms_ops.sim import _operators
from tests.op_kernel.keys import keys_of

CHIPS = ["ascend310p", "ascend910b", "ascend950"]
KEYS = keys_of("anti_quant")


def run(chip, x, scale, offset, transpose=False, group=None, int4=False, out="float16", inverts=0):
    inputs = [x, scale, scale.reshape(-1)[:1] if offset is None else offset]
    attributes = [offset is not None, transpose, group or 0, int4, DTYPES.index(out), inverts]
    (y,), launch = _operators.run("MsOpsAntiQuant", chip, inputs, attributes)
    return y, launch.tiling_key


def check(chip, shape, scale_shape, transpose, group, int4, has_offset=True, dtype="float16"):
    """Returns the tiling key."""
    random = np.random.default_rng(0)
    x = random.integers(-128, 128, (*shape[:-1], shape[-1] // (1 + int4)), np.int8)
    scale, offset = random.standard_normal((2, *scale_shape), np.float32).astype(dtype)
    offset = offset if has_offset else None
    y, key = run(chip, x, scale, offset, transpose, group, int4, dtype)
    expected = reference.anti_quant(x, scale, offset, transpose, group, "int4" if int4 else None)
    np.testing.assert_array_equal(y.astype(np.float32), expected.astype(np.float32))
    return key


# The values' shape, the scale's, transpose, group_size, and the spread on 910B.
LAYOUTS = {
    "two values": ((1, 2), (1,), False, None, "ALONG_ROWS"),
    "per tensor": ((3, 166_674), (1,), False, None, "ALONG_ROWS"),
    "one row": ((70_002,), (70_002,), False, None, "ACROSS_ROWS"),
    "dense rows": ((500, 1000), (1000,), False, None, "ACROSS_ROWS"),
    "padded rows": ((2000, 202), (202,), False, None, "ACROSS_ROWS"),
    "strips": ((130, 4098), (4098,), False, None, "ACROSS_ROWS"),
    "groups of rows": ((2, 333, 640), (2, 11, 640), False, 32, "ACROSS_ROWS"),
    "many groups to a tile": ((5003, 74), (1668, 74), False, 3, "ACROSS_ROWS"),
    "a scale for each value": ((600, 128), (600, 128), False, 1, "ACROSS_ROWS"),
    "short rows": ((70_001, 6), (6,), False, None, "GATHERED"),
    "short rows in groups": ((40_001, 6), (41, 6), False, 1000, "GATHERED"),
    "tiny planes": ((7000, 7, 10), (7000, 3, 10), False, 3, "GATHERED"),
    "per row": ((1100, 374), (1100,), True, None, "ALONG_ROWS"),
    "per long row": ((5, 100_002), (5,), True, None, "ALONG_ROWS"),
    "per short row": ((50_000, 2), (50_000,), True, None, "GATHERED"),
    "shared by planes": ((40, 90, 128), (90,), True, None, "ALONG_ROWS"),
    "shared by tiny planes": ((9000, 5, 8), (5,), True, None, "GATHERED"),
    "groups of 8": ((100, 4096), (100, 512), True, 8, "ALONG_ROWS"),
    "groups of 32": ((701, 608), (701, 19), True, 32, "ALONG_ROWS"),
    "a short last group": ((700, 586), (700, 5), True, 128, "ALONG_ROWS"),
    "a short last group in strips": ((5, 90_002), (5, 469), True, 192, "ALONG_ROWS"),
    "odd groups": ((1500, 300), (1500, 43), True, 7, "GATHERED"),
    "odd groups in strips": ((3, 140_000), (3, 46_667), True, 3, "GATHERED"),
    "vast groups": ((3, 150_002), (3, 15), True, 10_001, "GATHERED"),
}


@pytest.mark.parametrize("int4", [False, True], ids=["int8", "int4"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("chip", CHIPS)
def test_each_layout(chip, layout, int4):
    *call, spread = LAYOUTS[layout]
    key = check(chip, *call, int4)
    assert chip != "ascend910b" or key == KEYS[("INT4_" if int4 else "BYTES_") + spread]


@pytest.mark.parametrize("layout", ["per tensor", "strips", "groups of 32", "odd groups"])
@pytest.mark.parametrize("chip", CHIPS)
def test_float32_without_offset(chip, layout):
    check(chip, *LAYOUTS[layout][:-1], int4=True, has_offset=False, dtype="float32")


@pytest.mark.parametrize(
    ("shape", "scale_shape", "transpose", "group"),
    [
        ((640, 4096), (5, 4096), False, 128),
        ((640, 4096), (640, 32), True, 128),
        ((170_000, 24), (24,), False, None),
    ],
)
@pytest.mark.parametrize("chip", CHIPS)
def test_tiles_that_fill_ub(chip, shape, scale_shape, transpose, group):
    check(chip, shape, scale_shape, transpose, group, int4=False)


@pytest.mark.parametrize("chip", CHIPS)
def test_every_byte_in_every_int4_container(chip):
    x, scale = np.arange(-128, 128, dtype=np.int8).reshape(2, 128), np.ones(1, np.float16)
    for container in (x, x.view(np.int32), _operators.Encoded(x.view(np.uint8), "int4")):
        np.testing.assert_array_equal(run(chip, container, scale, None, int4=True)[0], formats.unpack_int4(x))


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float8_e5m2", "hifloat8"])
def test_every_code_of_each_8_bit_float(dtype):
    codes = np.arange(256, dtype=np.uint8)
    if dtype == "hifloat8":
        x, expected = _operators.Encoded(codes, dtype), formats.decode_hifloat8(codes)
    else:
        x = codes.view(NUMPY_TYPES[dtype])
        expected = x.astype(np.float32)
    np.testing.assert_array_equal(
        run("ascend950", x, np.ones(1, np.float32), None, out="float32")[0], expected
    )


@pytest.mark.parametrize(
    ("inverts", "mode", "scale_shape"),
    [(1, "pertoken", (3, 300)), (2, "pertensor", (1,)), (3, "perchannel", (3, 500))],
)
@pytest.mark.parametrize("chip", CHIPS)
def test_the_inverse_subtracts_its_offset(chip, inverts, mode, scale_shape):
    random = np.random.default_rng(0)
    codes = random.integers(-128, 128, (3, 300, 500), np.int8)
    scale, offset = random.standard_normal((2, *scale_shape), np.float32)
    y, _ = run(chip, codes, scale, offset, out="float32", inverts=inverts)
    np.testing.assert_array_equal(y, reference.dynamic_dequant(codes, scale, offset, mode=mode))


@pytest.mark.parametrize("chip", ["ascend910b", "ascend950"])
def test_narrowing_does_not_saturate(chip):
    scale = np.array([60_000, 60_000, np.nan, np.inf], np.float16)
    y, _ = run(chip, np.array([2, -2, 1, 0], np.int8), scale, None)
    np.testing.assert_array_equal(y, [np.inf, -np.inf, np.nan, np.nan])
