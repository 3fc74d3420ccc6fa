import numpy as np
import pytest

from tests.sim.core import calls_across_lanes, calls_arithmetic, calls_moving_data
from tests.sim.core.calls import source
from tests.sim.core.cases import CHIPS, launch

CALLS = [*calls_arithmetic.CALLS, *calls_across_lanes.CALLS, *calls_moving_data.CALLS]
CALLS_BY_CHIP = {chip: tuple(call for call in CALLS if chip in call.chips) for chip in CHIPS}


@pytest.mark.parametrize(
    ("call", "chip"),
    [pytest.param(call, chip, id=f"{call.name}-{chip}") for call in CALLS for chip in call.chips],
)
def test_a_call_does_what_its_page_says(call, chip):
    a, b = call.inputs()
    expected = np.zeros_like(a)
    call.expect(a, b, expected)
    actual = launch(source(CALLS_BY_CHIP[chip]), chip, call.request()).view(a.dtype)
    if call.tolerance:
        np.testing.assert_allclose(actual, expected, rtol=call.tolerance)
    elif actual.tobytes() != expected.tobytes():
        # Only NaNs may differ in their bits.
        wrong = actual.view(f"u{a.itemsize}") != expected.view(f"u{a.itemsize}")
        assert np.isnan(actual[wrong]).all() and np.isnan(expected[wrong]).all(), np.flatnonzero(wrong)
