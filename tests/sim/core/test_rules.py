import re
from pathlib import Path

import numpy as np
import pytest

from ms_ops._core.sources import root
from ms_ops.sim import SimulationError
from tests.sim.core.cases import BYTES, HERE, RULE_CASES, Request, kernel, launch

RULES = HERE / "rules.cpp"


def report(name, chip="910b"):
    (case,) = (case for case in RULE_CASES if case.name == name)
    with pytest.raises(SimulationError) as caught:
        launch(RULES, chip, case.request(faulty=True))
    return caught.value


@pytest.mark.parametrize(
    ("case", "chip"),
    [pytest.param(case, chip, id=f"{case.name}-{chip}") for case in RULE_CASES for chip in case.chips],
)
def test_the_faulty_kernel_is_rejected_and_its_twin_passes(case, chip):
    error = report(case.name, chip)
    assert error.rule == case.rule, error
    if case.line:
        assert (Path(error.file).name, error.line) == (case.file, case.line), error
    launch(RULES, chip, case.request(faulty=False))
    if case.strict:
        launch(RULES, chip, case.request(faulty=True)._replace(strict=False))


def test_every_rule_has_a_case_and_a_row_in_the_docs():
    rules = set(re.findall(r'\[\] = "([\w-]+)";', (root() / "sim/core/rules.h").read_text()))
    # The launcher refuses a bad launch before the core sees it, and ../reg and ../cube have the others.
    assert rules - {case.rule for case in RULE_CASES} == {"launch", "vector-function", "flag-overflow"}
    assert rules <= set(re.findall(r"^\| `([\w-]+)` \|", (root() / "docs/simulator.md").read_text(), re.M))


def test_a_missing_flag_is_reported_with_both_calls_the_address_and_the_cure():
    assert re.search(
        r"ordering\.cpp:\d+: missing-sync on core 0: Abs: reads UB 0x4000, "
        r"which DataCopy at ordering\.cpp:\d+ may still be writing; they need the flag MTE2_V",
        str(report("vector_read_after_load_write")),
    )


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        (
            "full_mask_division_of_a_short_row",
            r"DataCopy: writes byte 160 of outputs\[0\], which is undefined: "
            r"it began at Div at unwritten\.cpp:\d+, "
            r"which read bytes that nothing had written, first at UB 0x60a0",
        ),
        ("scalar_reads_a_masked_lane", r"GetValue: reads UB 0x600c, which nothing had written"),
        ("padding_left_to_chance", r"bytes that DataCopyPad at memory\.cpp:\d+ had left undefined"),
        (
            "contents_do_not_outlive_a_free",
            r"reduces an enabled lane, .* FreeTensor at queues\.cpp:\d+ had left",
        ),
        ("workspace_read_first", r"bytes that no core had written, first at byte 32 of workspace"),
        ("gather_offset", r"Gather: uses offset 7, which is undefined"),
    ],
)
def test_an_undefined_value_is_reported_with_where_it_began(name, pattern):
    assert re.search(pattern, str(report(name)))


def test_a_widening_cast_from_the_upper_half_gives_every_value():
    halves = np.arange(BYTES, dtype=np.float16)
    y = launch(RULES, "910b", Request("widened_in_place", x=halves.tobytes()))
    np.testing.assert_array_equal(y.view(np.float32), halves[BYTES // 4 : BYTES // 2])


def test_a_race_is_reported_with_both_cores_and_the_byte():
    error = report("cores_write_one_element")
    assert error.core == 1
    assert "writes byte 28 of outputs[0], which core 0 writes with DataCopy" in str(error)


def test_an_unwritten_output_is_reported_with_its_first_hole():
    assert "no core wrote byte 32 of outputs[0]; 32 of its 8192 bytes" in str(report("output_with_a_hole"))


def test_an_unsupported_type_is_reported_with_those_that_the_chip_has():
    assert "on ascend910b it takes int16_t, int32_t, half, float, not bfloat16_t" in str(
        report("bfloat16_arithmetic")
    )


def test_a_failed_launch_leaves_the_output_as_it_was():
    x, y = np.ones(2 * BYTES, np.uint8), np.full(BYTES, 7, np.uint8)
    with pytest.raises(SimulationError, match="output-unwritten"):
        kernel(RULES, "910b").launch([x], [y], tiling=Request("output_with_a_hole", True).tiling())
    assert (y == 7).all()


@pytest.mark.slow
def test_an_endless_loop_is_stopped():
    with pytest.raises(SimulationError, match="deadlock.*still running after"):
        launch(RULES, "910b", Request("endless_loop"))


def test_timing_alone_still_refuses_what_the_chip_lacks():
    with pytest.raises(SimulationError, match="unsupported"):
        kernel(RULES, "310p").time([2 * BYTES], [BYTES], tiling=Request("padded_copy", True).tiling())


@pytest.mark.parametrize("key", ["kKey", "1 + 1"])
def test_a_tiling_key_that_cann_cannot_read_does_not_compile(tmp_path, key):
    source = tmp_path / "keyed.cpp"
    source.write_text(
        f'#include "bench.h"\nconstexpr int kKey = 2;\nCASE(keyed) {{ TILING_KEY_IS({key}); }}\n'
    )
    with pytest.raises(SimulationError, match="TILING_KEY_IS takes a decimal number"):
        kernel(source, "910b")
