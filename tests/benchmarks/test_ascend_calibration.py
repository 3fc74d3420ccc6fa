import pytest

from benchmarks.ascend import fit, validate
from benchmarks.ascend.published_runs import Replay, runs
from ms_ops._tools.timing import accuracy
from ms_ops._tools.timing.profile import Profile


@pytest.fixture(scope="module")
def outcomes():
    return [validate.Outcome(run, Replay(run).modelled()) for run in runs()]


@pytest.mark.parametrize("chip", ["910B", "950"])
def test_held_out_runs_are_within_the_bounds(outcomes, chip):
    errors = validate.errors_of(validate.held_out(outcomes, chip))
    assert errors.median <= 0.10
    assert errors.worst <= 0.25


def assert_stored(outcomes):
    stored = {row["id"]: float(row["modelled_us"]) for row in accuracy.read_data("modelled_kernels.csv")}
    for one in outcomes:
        assert stored[one.run.id] == pytest.approx(one.modelled["total"], rel=2e-3)


def test_the_errors_that_profiles_quote_are_current(outcomes):
    assert_stored(outcomes)


@pytest.mark.slow
def test_those_of_the_matmuls_are_too():
    assert_stored([validate.Outcome(run, Replay(run).modelled()) for run in runs(cube=True)])


@pytest.mark.slow
def test_the_known_shortfall_covers_an_operator_that_it_was_not_set_on():
    pairs = [one for by_chip in validate.maximum_against_copy().values() for one in by_chip.items()]
    assert len(pairs) == 24
    for chip, pair in pairs:
        assert pair.measured_us <= accuracy.shortfall(chip).added_to(pair.modelled_us)


def test_the_fit_reads_calibrate_runs_only():
    splits = {run.id: run.split for run in runs()}
    assert {splits[figure.partition(":")[0]] for step in fit.STEPS for figure in step.figures} == {
        "calibrate"
    }


@pytest.mark.slow
def test_the_fit_gives_the_constants_in_use():
    assert fit.as_source(fit.fit()) == fit.FITTED_PATH.read_text()


@pytest.mark.parametrize(
    ("name", "read_bytes", "written_bytes"),
    [
        ("add_a2_6", 268435456, 134217728),
        ("copy_a2_4", 301965312, 0),
        ("copy_950_6", 1207959552, 0),
        ("gelu_950_1", 268435456, 268435456),
        ("nd2nz_a2_145", 134217728, 134217728),
    ],
)
def test_a_run_moves_the_published_bytes(name, read_bytes, written_bytes):
    profile = Profile.of(next(run for run in runs() if run.id == name).trace())
    assert (profile.read_bytes, profile.written_bytes) == (read_bytes, written_bytes)
