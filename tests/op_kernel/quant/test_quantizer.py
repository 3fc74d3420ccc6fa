"""The Quantizer of op_kernel/quant/, in a kernel that has nothing of dynamic_quant's."""

import struct
from pathlib import Path

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core.sources import root
from ms_ops.sim import Kernel


@pytest.mark.parametrize("chip", ["ascend310p", "ascend910b", "ascend950"])
@pytest.mark.parametrize(
    ("dtype", "symmetric", "code_max", "code_span", "least_scale"),
    [("int8", True, 127, 127, 2**-126), ("int4", False, 7, 15, 1e-12)],
)
def test_a_fused_kernel_equals_its_two_steps(chip, dtype, symmetric, code_max, code_span, least_scale):
    rows, columns, tile_rows = 41, 192, 16
    a, b = np.random.default_rng(0).standard_normal((2, rows, columns), np.float32)
    a[5] = 0
    expected = reference.dynamic_quant(a * b, dtype=dtype, symmetric=symmetric)
    outputs = [np.empty_like(one) for one in expected]
    coding = symmetric, dtype == "int4", code_max, code_span, least_scale
    source = Path(__file__).with_name("multiply_and_quantize.cpp")

    kernel = Kernel(source, chip, include_dirs=[root() / "op_kernel"], strict=True)
    kernel.launch([a, b], outputs, tiling=struct.pack("5I3f", rows, columns, tile_rows, *coding))

    for got, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
