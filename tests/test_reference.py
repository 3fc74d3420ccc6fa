"""The reference is the judge of every back end, so it is held to values worked out by hand."""

import importlib.util
import pickle
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core import formats


def test_asymmetric_row():
    y, scale, offset = reference.dynamic_quant(np.float32([[1, 2, 3, 4]]))
    assert y.tolist() == [[-128, -43, 42, 127]]
    np.testing.assert_allclose([scale[0], offset[0]], [3 / 255, -213], rtol=1e-6)


def test_ties_go_to_even_and_int4_packs_low_nibble_first():
    y, scale, offset = reference.dynamic_quant(
        np.float32([[0.5, 1.5, -2.5, 7]]), dtype="int4", symmetric=True
    )
    assert y.view(np.uint8).tolist() == [[0x20, 0x7E]] and scale == 1 and offset == 0


def test_each_mode_reduces_its_axes():
    x = np.float32([[[127, -254], [508, 0]]])
    scales = {"pertoken": [[2, 4]], "pertensor": [4], "perchannel": [[4, 2]]}
    for mode, wanted in scales.items():
        assert reference.dynamic_quant(x, symmetric=True, mode=mode)[1].tolist() == wanted
    assert reference.dynamic_quant(x, np.float32([4, 1]), symmetric=True, mode="perchannel")[1].tolist() == [
        [4, 8]
    ]
    assert reference.dynamic_quant(np.ones((2, 1, 8), np.float32))[1].shape == (2, 1)


def test_zero_constant_and_empty_rows():
    y, scale, _ = reference.dynamic_quant(
        np.zeros((2, 32), np.float32), dtype="float8_e4m3fn", symmetric=True
    )
    assert y.dtype == ml_dtypes.float8_e4m3fn and not y.view(np.uint8).any() and (scale == 2.0**-126).all()
    x = np.float32([[0] * 4, [3.5] * 4])
    np.testing.assert_allclose(reference.dynamic_dequant(*reference.dynamic_quant(x)), x, rtol=4 * 2.0**-23)
    _, scale, offset = reference.dynamic_quant(np.zeros((2, 0), np.float32))
    assert (scale == np.float32(1e-12)).all() and (offset == 127).all()


def test_group_index():
    x, smooth = np.ones((3, 2), np.float32), np.float32([[1, 1], [2, 2], [4, 4]])
    _, scale, _ = reference.dynamic_quant(x, smooth, np.int32([1, 1, 3]), symmetric=True)
    np.testing.assert_allclose(scale, [1 / 127, 4 / 127, 4 / 127], rtol=1e-7)
    with pytest.raises(ValueError, match="group_index falls from 1 to 0"):
        reference.dynamic_quant(x, smooth, np.int32([1, 0, 2]))


def test_hifloat8_format():
    worked = {0x00: 0, 0x01: 2.0**-22, 0x07: 2.0**-16, 0x08: 1, 0x0F: 1.875, 0x10: 2, 0x18: 0.5, 0x20: 4}
    worked |= {0x40: 16, 0x43: 28, 0x60: 256, 0x6E: 32768, 0x6F: np.inf, 0xEF: -np.inf, 0x7E: 2.0**-15}
    assert formats.decode_hifloat8(np.uint8(list(worked))).tolist() == list(worked.values())
    values = formats.decode_hifloat8(np.arange(256, dtype=np.uint8))
    finite = np.isfinite(values)
    assert np.isnan(values[0x80]) and len(set(values[finite])) == 253
    np.testing.assert_array_equal(formats.encode_hifloat8(values[finite]), np.flatnonzero(finite))
    ties = formats.decode_hifloat8(formats.encode_hifloat8(np.float32([1.0625, -1.0625, 1e9, -(2.0**-24)])))
    assert ties.tolist() == [1.125, -1.125, 32768, 0]


def test_dequantize_formulas():
    x = np.int8([-128, 0, 127])
    np.testing.assert_allclose(reference.dequantize(x, -1, 254), [-1, 127, 254])
    np.testing.assert_allclose(reference.dequantize(x, -1.25, 253.75, "MIN_FIRST"), [-1, 127, 254])
    np.testing.assert_allclose(reference.dequantize(x, -10, 2, "SCALED")[0], -2.016, atol=1e-3)
    np.testing.assert_allclose(reference.dequantize(x, -10, 2, "SCALED", "tensorflow")[0], -10)
    assert reference.dequantize(np.uint8([128]), -1, 1, "MIN_FIRST") == 0
    np.testing.assert_allclose(
        reference.dequantize(np.uint8([128]), -1, 1, "MIN_FIRST", "tensorflow"), 2 / 255, 1e-5
    )
    assert reference.dequantize(x, 3, 3, "MIN_FIRST").tolist() == [3, 3, 3]


@pytest.mark.skipif(importlib.util.find_spec("tensorflow") is None, reason="needs TensorFlow")
def test_dequantize_equals_tensorflow():
    subprocess.run(
        [sys.executable, Path(__file__).with_name("tensorflow_dequantize.py"), "cases"], check=True
    )
    cases = pickle.loads(Path("cases").read_bytes())
    assert len(cases) == 900
    for arguments, wanted in cases:
        np.testing.assert_array_equal(reference.dequantize(*arguments, "tensorflow"), wanted, strict=True)


def test_masked_scale_multiplies():
    y = reference.masked_scale(np.float16([1, np.inf]), np.uint8([255, 0]), 2)
    np.testing.assert_array_equal(y, np.float16([510, np.nan]), strict=True)


def test_anti_quant_layouts():
    np.testing.assert_array_equal(
        reference.anti_quant(np.int8([2, -4]), np.float16([0.5])), np.float16([1, -2]), strict=True
    )
    y = reference.anti_quant(np.ones((512, 32), np.int8), np.float32([[1] * 32, [2] * 32]))
    assert (y[:256] == 1).all() and (y[256:] == 2).all()
    scale, offset = np.float32([[1, 10], [2, 20]]), np.float32([[0, 1], [0, 2]])
    y = reference.anti_quant(np.ones((2, 3), np.int8), scale, offset, transpose=True, group_size=2)
    assert y.tolist() == [[1, 1, 20], [2, 2, 60]]
    assert reference.anti_quant(np.int32([0x765432F8]), 1, src_dtype="int4").tolist() == [
        -8,
        -1,
        2,
        3,
        4,
        5,
        6,
        7,
    ]


def test_hc_post_sums_the_first_index():
    residual, comb = np.float32([[1], [2], [3], [4]]), np.roll(np.eye(4, dtype=np.float32), 1, axis=1)
    assert reference.hc_post(np.float32([10]), residual, np.float32([0, 0, 0, 2]), comb).ravel().tolist() == [
        4,
        1,
        2,
        23,
    ]
    shapes = (0, 4096), (0, 4, 4096), (0, 4), (0, 4, 4)
    assert reference.hc_post(*(np.zeros(shape, np.float32) for shape in shapes)).shape == (0, 4, 4096)
