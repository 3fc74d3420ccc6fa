import re

import pytest

from ms_ops._tools.timing import accuracy


@pytest.mark.parametrize(
    ("chip", "us", "pattern"),
    [
        ("Ascend910B2", 200, r"modelled; error on held-out 910B runs: [\d.]+% median, [\d.]+% worst"),
        ("ascend910_93", 139, r"modelled, extrapolated below 140 us; error on held-out 910B runs: .*"),
        ("ascend950", 200, r"modelled; error on held-out 950 runs: .*"),
        ("ascend310p", 200, r"modelled, uncalibrated: .*"),
    ],
)
def test_a_time_is_labelled_by_how_it_is_known(chip, us, pattern):
    assert re.fullmatch(pattern, accuracy.label(chip, us))


def test_errors_are_of_magnitudes():
    assert accuracy.Errors.of([-0.3, 0.1, -0.2]) == (0.2, 0.3)


def test_no_published_launch_is_shorter_than_the_calibrated_range():
    runs = accuracy.read_data("measured_kernels.csv")
    shortest = min(float(run["measured_us"]) for run in runs if run["kernel"] != "add_in_ub")
    assert accuracy.CALIBRATED_FROM_US <= shortest < 1.05 * accuracy.CALIBRATED_FROM_US
