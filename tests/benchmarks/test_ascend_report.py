import pytest

from benchmarks.ascend import __main__ as report
from benchmarks.ascend import document
from benchmarks.ascend.timings import Timing, shown
from ms_ops._ops.cases import Target
from ms_ops._tools.timing.cases import Case


def timing(instruction, barrier=1.0, copy_us=1.0, bottleneck="vector"):
    return Timing(
        "ascend950",
        {"instruction": instruction, "barrier": barrier},
        0,
        bottleneck,
        300_000_000,
        copy_us,
        False,
    )


@pytest.mark.parametrize(
    ("target", "ours", "is_met"),
    [
        (dict(most_us=140), timing(140), True),
        (dict(most_us=140), timing(141), False),
        (dict(most_us=140), timing(100, barrier=141), False),
        (dict(least_tb_per_s=1.5), timing(199), True),
        (dict(least_tb_per_s=1.5), timing(201), False),
    ],
)
def test_a_target_must_hold_under_both_readings(monkeypatch, target, ours, is_met):
    monkeypatch.setattr(report, "timing", lambda *_: ours)
    assert (report.MISSED not in report.targets_table([Target("case", "hc_post", **target)])) == is_met


@pytest.mark.parametrize(
    ("us", "copy_us", "is_met"), [(219, 200, True), (221, 200, False), (210, 210, False)]
)
def test_on_950_both_the_call_and_the_copy_must_be_fast(monkeypatch, us, copy_us, is_met):
    monkeypatch.setattr(report, "timing", lambda *_: timing(us, copy_us=copy_us))
    assert (report.MISSED not in report.copy_table([Target("case", "hc_post")])) == is_met


def test_each_lost_row_is_explained():
    rows = [
        (Case("anti_quant x=won", "ascend950", vendor_us=10), timing(9)),
        (Case("anti_quant x=slow", "ascend950", vendor_us=10), timing(11)),
        (Case("anti_quant x=beyond", "ascend950", vendor_us=10), timing(12, copy_us=11)),
    ]
    slow, beyond = report.losses({"title": rows}).splitlines()
    assert "x=slow" in slow and "its bottleneck is vector" in slow
    assert "x=beyond" in beyond and "CANN is already at the limit" in beyond


def test_the_report_allows_for_the_shortfall_and_compares_like_with_like():
    words = "dynamic_quant x=bfloat16:8192x8192 symmetric=true"  # CANN's kernel is modelled at 143.5 us.
    rows = [
        (Case(words, "Ascend910B2", vendor_us=176), timing(100, copy_us=80)),
        (Case("dynamic_quant x=small", "Ascend910B2", vendor_us=12), timing(5, copy_us=4)),
    ]
    large, small = report.rows_tables({"title": rows}).splitlines()[-2:]
    assert "| 1.39 to 1.44, ahead |" in large
    assert "| 0.80 to 2.40, tie |" in small
    assert "| title | 1.25 | 1 | 1 | 0 |" in report.summary_table({"title": rows})


def test_short_times_are_marked_as_extrapolated():
    assert [shown(us) for us in (3.456, 139, 140)] == ["3.46†", "139.0†", "140.0"]


def test_only_the_marked_sections_of_a_page_are_rewritten(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- a -->\nold\n<!-- /a -->\nafter\n")
    document.rewrite(page, {"a": r"new \1"})
    expected = "before\n<!-- a -->\n\nnew \\1\n\n<!-- /a -->\nafter\n"
    assert page.read_text() == expected
    with pytest.raises(ValueError, match="no section marked b"):
        document.rewrite(page, {"a": "newer", "b": ""})
    assert page.read_text() == expected
