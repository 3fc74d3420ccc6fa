"""On each instruction set, every CPU kernel gives the same bits at any thread count."""

import itertools

import numpy as np
import pytest

import ms_ops
from tests.backends import tensor
from tests.ops.calls import CALLS, inputs


@pytest.mark.cpu_device
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.__name__)
def test_the_thread_count_changes_no_bit(call, library):
    tensors = [tensor(array) for array in inputs(call, 251, 1030)]

    def run(threads):
        assert library.MsOpsCpuSetThreads(threads) is None
        result = call(*tensors)
        return [ms_ops.to_numpy(one) for one in (result if isinstance(result, tuple) else [result])]

    for isa, threads in itertools.product(library.MsOpsCpuSupportedIsas().split(), (b"2", b"7")):
        assert library.MsOpsCpuSetIsa(isa) is None
        for alone, shared in zip(run(b"1"), run(threads), strict=True):
            np.testing.assert_array_equal(alone, shared)
