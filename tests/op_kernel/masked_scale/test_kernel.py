"""masked_scale's kernel at sizes that fill UB and reuse every buffer, which random shapes seldom reach."""

import ml_dtypes
import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core import chips
from ms_ops.sim import _operators

BFLOAT16 = ml_dtypes.bfloat16


@pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])
@pytest.mark.parametrize(
    ("x_type", "mask_type"), [("float16", "int8"), ("float32", "float16"), ("float32", "float32")]
)
def test_many_tiles_and_a_ragged_end(chip, x_type, mask_type):
    random = np.random.default_rng(0)
    count = chips.find(chip).cores * 50_000 + 3
    x = random.standard_normal(count, np.float32).astype(x_type)
    mask = random.integers(-128, 128, count, np.int8).astype(mask_type)
    (y,), _ = _operators.run("MsOpsMaskedScale", chip, [x, mask], [0.3])
    np.testing.assert_array_equal(y, reference.masked_scale(x, mask, 0.3))


@pytest.mark.parametrize("chip", ["ascend910b", "ascend950"])
@pytest.mark.parametrize("dtype", [np.float16, BFLOAT16])
def test_narrowing_does_not_saturate(chip, dtype):
    x = np.array([ml_dtypes.finfo(dtype).max, -np.inf, np.nan, np.inf], dtype)
    (y,), _ = _operators.run("MsOpsMaskedScale", chip, [x, np.array([1, 1, 1, 0], np.uint8)], [1.002])
    np.testing.assert_array_equal(y.astype(np.float32), [np.inf, -np.inf, np.nan, np.nan])
