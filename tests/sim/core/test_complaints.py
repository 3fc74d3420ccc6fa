"""Listing every complaint of a launch, and waiving rules."""

import re
from functools import cache

import numpy as np
import pytest

from ms_ops._core.sources import root
from ms_ops.sim import Kernel, SimulationError
from tests.sim.core.cases import BYTES, HERE, RULE_CASES, WORKSPACE_BYTES, Request

X = np.linspace(-5, 5, 2 * BYTES // 4, dtype=np.float32)
UNTOUCHED = 7
WAIVABLE = re.findall(
    r"`([\w-]+)`",
    re.search(r"These can be waived:(.*?)\.", (root() / "docs/simulator.md").read_text(), re.S)[1],
)


@cache
def kernel(waive=(), chip="910b", strict=False):
    return Kernel(
        HERE / "rules.cpp", f"ascend{chip}", entry="bench", include_dirs=[HERE], waive=waive, strict=strict
    )


def launch(request, waive=(), y=None, chip="910b", **options):
    y = np.full(BYTES // 4, UNTOUCHED, np.float32) if y is None else y
    kernel(waive, chip, request.strict).launch(
        [X] if request.pure_output else [X, y],
        [y],
        block_dim=request.blocks,
        tiling=request.tiling(),
        workspace=WORKSPACE_BYTES,
        **options,
    )
    return y


def complaints(request, **options):
    try:
        launch(request, **options)
    except SimulationError as error:
        return error.complaints
    return ()


def rules(request, **options):
    return [complaint.rule for complaint in complaints(request, **options)]


def test_a_launch_stops_at_its_first_complaint():
    assert rules(Request("careless", blocks=2)) == ["missing-sync"]


def test_keeping_going_lists_each_complaint_once_and_leaves_the_output_alone():
    y = np.full(BYTES // 4, UNTOUCHED, np.float32)
    with pytest.raises(SimulationError, match="bench: 4 complaints\n") as caught:
        launch(Request("careless", blocks=3), y=y, keep_going=True)
    error = caught.value
    assert [(one.rule, one.core) for one in error.complaints] == [
        ("missing-sync", 0),
        ("unwritten-read", 0),
        ("mode-not-restored", 0),
        ("core-race", 1),
    ]
    assert (error.rule, error.line) == ("missing-sync", error.complaints[0].line)
    assert all(
        f"{one.line}: {one.rule} on core {one.core}: {one.detail}" in str(error) for one in error.complaints
    )
    assert (y == UNTOUCHED).all()


def test_a_complaint_that_the_kernel_cannot_survive_ends_the_list():
    assert rules(Request("careless", True), keep_going=True) == [
        "missing-sync",
        "unwritten-read",
        "alignment",
    ]


def test_a_waiver_lifts_its_own_rule_alone():
    assert rules(Request("careless"), waive="missing-sync", keep_going=True) == [
        "unwritten-read",
        "mode-not-restored",
    ]


def test_with_all_of_its_faults_waived_a_kernel_gives_its_result():
    y = launch(Request("careless"), ("missing-sync", "unwritten-read", "mode-not-restored"))
    np.testing.assert_array_equal(y, np.abs(X[: y.size]))


def test_a_waiver_also_holds_for_timing():
    arguments = [2 * BYTES], [BYTES]
    with pytest.raises(SimulationError, match="mode-not-restored"):
        kernel().time(*arguments, tiling=Request("careless").tiling())
    assert kernel("mode-not-restored").time(*arguments, tiling=Request("careless").tiling()).modelled_us > 0


@pytest.mark.parametrize(("faulty", "rule"), [(False, "unwritten-read"), (True, "use-after-free")])
def test_under_a_waiver_memory_keeps_its_contents_as_on_a_chip(faulty, rule):
    y = launch(Request("contents_kept_over_a_free", faulty, pure_output=True), (rule, "output-unwritten"))
    assert y.tolist() == [3] * 8 + [UNTOUCHED] * (y.size - 8)


def test_what_a_waived_copy_finds_past_an_input_is_undefined():
    np.testing.assert_array_equal(launch(Request("copy_rounded_up_past_an_input"), "gm-bounds")[:8], X[-8:])
    (complaint,) = complaints(Request("copy_rounded_up_past_an_input", True), waive="gm-bounds")
    assert "past the end of the buffer, first at byte 16384 of inputs[0]" in complaint.detail


def test_a_waived_rule_that_ends_the_launch_says_so():
    (complaint,) = complaints(Request("misaligned_source", True), waive="alignment")
    assert complaint.detail.endswith("the rule is waived, but the kernel cannot run on from here")


@pytest.mark.parametrize("rule", WAIVABLE)
def test_each_faulty_kernel_of_a_waivable_rule_runs_on_or_says_that_it_cannot(rule):
    ran_on = 0
    for case in (case for case in RULE_CASES if case.rule == rule):
        chip = "910b" if "910b" in case.chips else case.chips[0]
        assert rules(case.request(True), chip=chip, keep_going=True)[0] == rule, case.name
        left = [one for one in complaints(case.request(True), chip=chip, waive=rule) if one.rule == rule]
        assert all("cannot run on" in one.detail for one in left), case.name
        ran_on += not left
    assert ran_on


@pytest.mark.parametrize("name", ["missing_sync", "", "deadlock"])
def test_an_unknown_name_is_refused_with_those_that_can_be_waived(name):
    with pytest.raises(ValueError, match=f"waive has '{name}', which is not a rule") as caught:
        kernel(("overlap", name))
    assert str(caught.value).endswith(", ".join(sorted(WAIVABLE)))


@pytest.mark.parametrize("waive", [True, None, (3,), b"overlap"])
def test_a_waiver_must_be_a_name(waive):
    with pytest.raises(TypeError, match="the name of a rule"):
        kernel(waive)


def test_our_kernels_waive_nothing():
    with pytest.raises(ValueError, match="those waive no rule"):
        Kernel(root() / "op_kernel/ms_ops_masked_scale.cpp", "ascend910b", waive="overlap")


def test_an_undefined_value_is_reported_even_if_its_cause_has_no_number_left():
    (complaint,) = complaints(Request("many_causes"))
    assert complaint.detail.endswith("it began at one of more places than the simulator tells apart")
