import inspect
import types

import mindspore as ms
import pytest

import ms_ops
from ms_ops._tools.cli import bench, main
from ms_ops._tools.timing import builtins, cases
from ms_ops._tools.timing.calls import Call


def test_every_case_is_measured_or_reported_as_skipped(capsys):
    assert main(["bench", "--repeat", "1", "--max-mib", "2.5"]) == 0
    title, _, _, _, *lines = capsys.readouterr().out.splitlines()
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]
    assert title.startswith("Measured on the CPU")
    assert {row[0] for row in rows} == {one.words for one in (*cases.TARGETS, *cases.published())}
    for words, _, us, rate, vendor_us, builtin_us in rows:
        call = Call.parse(words.split())
        if call.input_bytes() > 2.5 * 2**20:
            assert us == "skipped: inputs over 2.5 MiB"
        else:
            moved = call.input_bytes() + call.output_bytes()
            assert float(rate) == pytest.approx(moved / float(us) / 1e3, rel=0.01, abs=0.06)
        assert not vendor_us and not builtin_us


def test_the_vendors_times_are_those_of_the_chips_family():
    words = "dynamic_quant x=bfloat16:8192x8192 symmetric=true"
    assert bench._distinct_cases("ascend910b")[words, "cold"] == [176.18]
    assert bench._distinct_cases("ascend950")[words, "cold"] == [136.46]
    assert bench._distinct_cases("ascend310p")[words, "cold"] == []


@pytest.mark.parametrize(("l2", "before"), [("cold", []), ("warm", ["launch"])])
def test_on_an_npu_one_launch_lies_between_the_events(monkeypatch, l2, before):
    steps = []

    class Event:
        def __init__(self, enable_timing):
            assert enable_timing

        def record(self):
            steps.append("record")

        def synchronize(self):
            steps.append("synchronize")

        def elapsed_time(self, end):
            return 0.25  # Milliseconds.

    monkeypatch.setattr(ms.runtime, "Event", Event)
    monkeypatch.setattr(bench, "_FLUSH_BYTES", 1024)
    assert bench._event_timer()(lambda: steps.append("launch"), l2) == 250
    assert steps == [*before, "record", "launch", "record", "synchronize"]


@pytest.mark.parametrize(
    ("words", "name", "last"),
    [
        ("x=int8:2x64 weight=int8:4x64 scale=float32:4 dtype=bfloat16", "quant_batch_matmul", ms.bfloat16),
        ("x=float16:2x64 weight=int8:4x64 scale=float32:4", "weight_quant_batch_matmul", 0),
        ("x=float16:2x64 weight=int8:4x32 scale=float32:4x2 src_dtype=int4", "weight_quant_batch_matmul", 32),
    ],
)
def test_on_an_npu_the_built_in_is_timed_too(monkeypatch, words, name, last):
    signature, calls = inspect.signature(getattr(builtins.auto_generate, name)), []
    monkeypatch.setattr(
        builtins.auto_generate, name, lambda *given: calls.append(signature.bind(*given).args)
    )
    monkeypatch.setattr(bench, "binding", types.SimpleNamespace(on_ascend=lambda: True))
    call = Call.parse(["quant_matmul", *words.split()])
    assert bench._measure(call, "cold", lambda launch, l2: 7.0, 1)[1] == "7.0"
    assert [given[-3:] for given in calls] == [(False, True, last)]


def test_a_built_in_that_refuses_does_not_end_the_run():
    def refuse():
        raise RuntimeError("k is too large\ndetails")

    assert bench._builtin_cell(refuse, "cold", None, 1) == "refused: k is too large"


def test_bad_arguments_are_refused(capsys):
    assert main(["bench", "softmax"]) == 2
    assert "an operator is 'softmax'" in capsys.readouterr().err
    assert main(["bench", "--repeat", "0"]) == 2
    assert "--repeat is 0" in capsys.readouterr().err
    with ms_ops.simulate("ascend910b"):
        assert main(["bench"]) == 2
    assert "this would time the simulator" in capsys.readouterr().err
