import re

import pytest

from ms_ops._tools.timing import accuracy


@pytest.mark.parametrize(
    ("chip", "us", "pattern"),
    [
        ("Ascend910B2", 200, r"modelled; up to 243.0 us with the known shortfall"),
        ("ascend910_93", 100, r"modelled, extrapolated below 140 us; up to 126.0 us .*"),
        ("ascend950", 200, r"modelled; up to 253.0 us .*"),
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


@pytest.mark.parametrize(("chip", "verb"), [("ascend910b", "take"), ("ascend950", "are assumed to take")])
def test_the_errors_on_simple_kernels_come_with_the_shortfall(chip, verb):
    pattern = rf"error on .*% median, .*% worst; real operators {verb} up to 9 us \+ \d+% longer"
    assert re.fullmatch(pattern, accuracy.known_errors(chip))


def test_a_shortfall_takes_its_fixed_part_from_short_launches():
    pairs = [accuracy.Pair(*times) for times in ((12, 5.5), (5, 6), (127.5, 100), (900, 1000))]
    assert accuracy.Shortfall.covering(pairs) == (7, 0.21)
    assert accuracy.Shortfall.covering(pairs[1::2]) == (0, 0)


def test_no_real_operator_is_ahead_of_itself():
    assert len(accuracy.real_operators()) == 24
    for case, pair in accuracy.real_operators().items():
        assert accuracy.Lead.of(*case, *pair).most <= 1


@pytest.mark.parametrize(
    ("published_us", "text", "verdict"),
    [(176, "1.39 to 1.76", "ahead"), (125, "0.99 to 1.25", "tie"), (99, "0.78 to 0.99", "behind")],
)
def test_a_lead_whose_range_includes_1_is_a_tie(published_us, text, verdict):
    lead = accuracy.Lead.of("masked_scale", "ascend910b", published_us, 100)
    assert (str(lead), lead.verdict) == (text, verdict)
