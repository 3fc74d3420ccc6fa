import numpy as np
import pytest

from tests.sim.core import (
    calls_across_lanes,
    calls_arithmetic,
    calls_formulas,
    calls_framework,
    calls_moving_data,
    calls_shaped,
)
from tests.sim.core.calls import source
from tests.sim.core.cases import CHIPS, launch

CALLS = [*calls_arithmetic.CALLS, *calls_across_lanes.CALLS, *calls_moving_data.CALLS]
CALLS_BY_CHIP = {chip: tuple(call for call in CALLS if chip in call.chips) for chip in CHIPS}
# Our own kernels use none of these, so they compile apart, and only in the full run.
MORE_CALLS = [*calls_framework.CALLS, *calls_formulas.CALLS, *calls_shaped.CALLS]
MORE_CALLS_BY_CHIP = {chip: tuple(call for call in MORE_CALLS if chip in call.chips) for chip in CHIPS}


@pytest.mark.parametrize(
    ("call", "chip", "compiled_together"),
    [
        pytest.param(call, chip, calls, id=f"{call.name}-{chip}", marks=marks)
        for by_chip, marks in ((CALLS_BY_CHIP, ()), (MORE_CALLS_BY_CHIP, pytest.mark.slow))
        for chip, calls in by_chip.items()
        for call in calls
    ],
)
def test_a_call_does_what_its_page_says(call, chip, compiled_together):
    a, b = call.inputs()
    expected = np.zeros_like(a)
    call.expect(a, b, expected)
    actual = launch(source(compiled_together), chip, call.request()).view(a.dtype)
    if call.tolerance:
        np.testing.assert_allclose(actual, expected, rtol=call.tolerance)
    elif actual.tobytes() != expected.tobytes():
        # Only NaNs may differ in their bits.
        wrong = actual.view(f"u{a.itemsize}") != expected.view(f"u{a.itemsize}")
        assert np.isnan(actual[wrong]).all() and np.isnan(expected[wrong]).all(), np.flatnonzero(wrong)
