"""dequantize's kernel on each way that ranges broadcast, and on ranges that strain each rule."""

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core.dtypes import DTYPES
from ms_ops._ops.dequantize.declaration import CONVENTIONS, MODES
from ms_ops.sim import _operators
from tests.op_kernel.keys import keys_of

CHIPS = ["ascend310p", "ascend910b", "ascend950"]
KEYS = keys_of("dequantize")


def check(chip, x, lo, hi, mode, convention, out):
    """Returns the tiling key."""
    attributes = [MODES.index(mode), CONVENTIONS.index(convention), DTYPES.index(out)]
    (y,), launch = _operators.run("MsOpsDequantize", chip, [x, lo, hi], attributes)
    np.testing.assert_array_equal(y, reference.dequantize(x, lo, hi, mode, convention, out))
    return launch.tiling_key


def codes(random, shape, dtype):
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


# The shapes of x, min_range and max_range, and the key on 910B.
BROADCASTS = {
    "one value": ((1,), (1,), (1,), "ALONG_ROWS"),
    "per tensor": ((450_001,), (1,), (1,), "ALONG_ROWS"),
    "a range for each value": ((300, 1001), (300, 1001), (300, 1001), "ACROSS_ROWS"),
    "per column": ((1400, 293), (293,), (293,), "ACROSS_ROWS"),
    "per column in strips": ((100, 4099), (4099,), (4099,), "ACROSS_ROWS"),
    "per row": ((1400, 291), (1400, 1), (1400, 1), "ALONG_ROWS"),
    "channels first": ((9, 700, 7, 7), (700, 1, 1), (700, 1, 1), "ALONG_ROWS"),
    "channels last": ((2, 301, 223, 3), (3,), (3,), "GATHERED"),
    "only the maximum per column": ((800, 512), (1,), (512,), "ACROSS_ROWS"),
    "only the minimum per row": ((800, 512), (800, 1), (1,), "ALONG_ROWS"),
    "rows against long columns": ((200, 1500), (200, 1), (1500,), "ACROSS_ROWS"),
    "rows against short columns": ((3000, 111), (3000, 1), (111,), "GATHERED"),
    "alternating axes": (
        (11, 7, 5, 3, 4, 5, 3, 5),
        (11, 1, 5, 1, 4, 1, 3, 1),
        (7, 1, 3, 1, 5, 1, 5),
        "GATHERED",
    ),
    "alternating above long rows": (
        (3, 2, 3, 2, 3, 2, 2, 1030),
        (3, 1, 3, 1, 3, 1, 2, 1),
        (2, 1, 2, 1, 2, 1, 1030),
        "ACROSS_ROWS",
    ),
}


@pytest.mark.parametrize(
    ("dtype", "mode", "out"), [("uint8", "MIN_FIRST", "float32"), ("int32", "MIN_COMBINED", "float16")]
)
@pytest.mark.parametrize("broadcast", BROADCASTS)
@pytest.mark.parametrize("chip", CHIPS)
def test_each_broadcast(chip, broadcast, dtype, mode, out):
    shape, lo_shape, hi_shape, key = BROADCASTS[broadcast]
    random = np.random.default_rng(0)
    lo, hi = -random.random(lo_shape, np.float32), random.random(hi_shape, np.float32) + np.float32(0.5)
    launched = check(chip, codes(random, shape, dtype), lo, hi, mode, "cann", out)
    assert chip != "ascend910b" or launched == KEYS[key]


FINITE_RANGES = [
    (0, 0), (3.5, 3.5), (-2, -2),  # Empty.
    (-1, 1), (-0.5, 254.5), (-2.5, 252.5), (1.5, 256.5),  # Ties, in the rounding of MIN_FIRST.
    (-10, 2), (4, -3), (1e6, 1e6 + 0.0625), (-1e20, 1e20), (0, 1e-27), (-1e-25, 3e-26),
]  # fmt: skip
WILD_RANGES = [
    (0, 1e-44),
    (-1e-39, 1e-38),
    (-3e38, 3e38),
    (np.nan, 1),
    (0, np.nan),
    (-np.inf, 1),
    (np.inf, np.inf),
]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32"])
@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("chip", CHIPS)
def test_each_rule(chip, mode, convention, dtype):
    random = np.random.default_rng(0)
    ranges = [*FINITE_RANGES, *(WILD_RANGES if chip != "ascend310p" else []), *random.normal(0, 50, (100, 2))]
    lo, hi = np.ascontiguousarray(np.array(ranges, np.float32).T)
    x = codes(random, (64, len(ranges)), dtype)
    x[:3] = [[np.iinfo(dtype).min], [0], [np.iinfo(dtype).max]]
    check(chip, x, lo, hi, mode, convention, "float32")
    check(chip, np.ascontiguousarray(x.T), lo[:, None], hi[:, None], mode, convention, "float32")
