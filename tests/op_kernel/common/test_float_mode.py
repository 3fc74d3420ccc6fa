"""op_kernel/common/float_mode.h sets the modes that the kernels need, and hands back those that it found."""

from pathlib import Path

import numpy as np

from ms_ops._core.sources import root
from ms_ops.sim import Kernel


def test_codes_saturate_whatever_mode_the_core_was_left_in():
    source = Path(__file__).with_name("narrow_codes.cpp")
    values, codes = np.linspace(-315, 315, 64, dtype=np.float32), np.zeros(64, np.int8)
    Kernel(source, "ascend910b", include_dirs=[root() / "op_kernel"], strict=True).launch([values], [codes])
    np.testing.assert_array_equal(codes, np.clip(values, -128, 127))
