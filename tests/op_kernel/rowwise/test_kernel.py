"""The norms' and SwiGLU's kernel, with several tiles on a core in each way of tiling."""

import numpy as np
import pytest

from ms_ops._core import chips
from ms_ops._ops.cases import floats
from tests.op_kernel.keys import keys_of
from tests.op_kernel.launch import launch

KEYS = keys_of("rowwise")
CHIPS = ["ascend310p", "ascend910b", "ascend950"]
# Rows for each core, and columns.
SHAPES = {"narrow": (130, 50), "ragged": (7, 1300), "one to a tile": (2, 4500), "long": (0, 30_001)}


def shape_of(chip, case):
    rows_each, columns = SHAPES[case]
    return rows_each * chips.find(chip).cores + 2, columns


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("case", SHAPES)
@pytest.mark.parametrize("op", ["rms_norm", "rms_norm_quant"])
def test_the_norm(chip, case, op):
    shape = shape_of(chip, case)
    x, residual = floats(shape, "float16"), floats(shape, "float16", -1, 2)
    gamma, beta, factors = (floats(shape[1:], "float16", low, 2) for low in (0.5, -2, 1))
    smoothing = (factors,) if op == "rms_norm_quant" else ()
    _, launched = launch(op, chip, x, gamma, *((residual, beta, *smoothing) if case != "narrow" else ()))
    assert launched.tiling_key == (KEYS["LONG_ROWS" if case == "long" else "WHOLE_ROWS"] if smoothing else 0)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("case", SHAPES)
def test_swiglu(chip, case):
    rows, columns = shape_of(chip, case)
    x, factors = floats((rows, 2 * columns), "float16"), floats((3, columns), "float32", 1, 2)
    assert launch("swiglu", chip, x, limit=2.0)[0][0].shape == (rows, columns)
    _, launched = launch("swiglu_quant", chip, x, factors, np.int32([1, rows // 2, rows]))
    assert launched.tiling_key == KEYS["LONG_ROWS" if case == "long" else "WHOLE_ROWS"]


@pytest.mark.parametrize("chip", CHIPS)
def test_an_invalid_group_index_makes_every_scale_nan(chip):
    x, factors = floats((100, 64), "float16"), floats((2, 32), "float32")
    (_, scale), _ = launch("swiglu_quant", chip, x, factors, np.int32([500, -7]), checks=False)
    assert np.isnan(scale).all()
