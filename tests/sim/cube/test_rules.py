from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ms_ops.sim import Kernel, SimulationError

FAULTS = {
    "ub-capacity": ["L1 overflows", "L0A overflows", "L0C overflows"],
    "ub-bounds": ["past its buffer"],
    "alignment": ["L1 off a block", "L0A off a fractal", "L0C off a fractal"],
    "copy-limit": ["no row pitch"],
    "repeat-limit": ["too many repeats"],
    "overlap": ["blocks overlap"],
    "missing-sync": [
        "no MTE2_MTE1",
        "no MTE1_M",
        "no M_FIX",
        "L1 refilled early",
        "no barrier between small products",
    ],
    "core-race": ["read before the flag", "flag on the wrong pipe"],
    "unwritten-read": ["no weights", "adds to nothing"],
    "argument": ["vector call"],
    "unsupported": ["a cast that it lacks"],
    "deadlock": ["no flag", "one vector core is silent"],
    "flag-overflow": ["sixteen sets ahead"],
    "unpaired-flag": ["a flag is left set"],
}
A, B = np.random.default_rng(0).integers(-128, 128, (2, 32, 64), np.int8)


@cache
def kernel(chip):
    return Kernel(Path(__file__).with_name("product.cpp"), chip, strict=True)


def product(chip, fault):
    y = np.zeros((32, 32), np.int32)
    kernel(chip).launch([A, B], [y], tiling=fault.encode().ljust(64, b"\0"), workspace=y.nbytes)
    return y


@pytest.fixture(params=["ascend910b", "ascend950"])
def chip(request):
    return request.param


def test_without_a_fault_it_multiplies(chip):
    np.testing.assert_array_equal(product(chip, ""), A.astype(int) @ B.T)


@pytest.mark.parametrize(("rule", "fault"), [(rule, one) for rule, some in FAULTS.items() for one in some])
def test_each_fault_is_caught(chip, rule, fault):
    with pytest.raises(SimulationError) as caught:
        product(chip, fault)
    assert caught.value.rule == rule, caught.value
