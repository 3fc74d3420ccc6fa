import json

import pytest

import ms_ops
from ms_ops._ops import catalog
from ms_ops._runtime import requirements
from ms_ops._tools.cli import SUBCOMMANDS, main


@pytest.fixture(autouse=True)
def without_cann(monkeypatch, tmp_path):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    monkeypatch.setenv("MS_OPS_VENDOR_PATH", str(tmp_path / "vendor"))


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["--version"], 0, "ms-ops "),
        (["--help"], 0, "exit status"),
        ([], 2, "COMMAND"),
        (["mend"], 2, "invalid choice"),
        *(([name, "--help"], 0, f"usage: ms-ops {name}") for name in SUBCOMMANDS),
    ],
)
def test_usage(capsys, arguments, status, text):
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code == status
    assert text in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify", "--simulate", "ascend911"], "ascend910b"),
        (["verify", "--simulate", ""], "ascend910b"),
        (["check"], "--lint-only"),
        (["check", "--lint-only", "--op", "softmax"], "hc_post"),
        (["check", "--lint-only", "--chip", "gpu"], "ascend950"),
        (["check", "--lint-only", "--row", "x"], "x=float16"),
    ],
)
def test_what_cannot_run_exits_2_and_says_what_can(capsys, arguments, message):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_doctor_is_content_without_cann(capsys):
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    assert "the CPU kernels" in output and "instruction set" in output and "PROBLEM" not in output


@pytest.mark.parametrize("variable", ["ASCEND_HOME_PATH", "MS_CUSTOM_AOT_WHITE_LIST", "MS_OPS_VENDOR_PATH"])
def test_doctor_reports_a_setting_that_points_nowhere_useful(capsys, monkeypatch, tmp_path, variable):
    monkeypatch.setenv(variable, str(tmp_path))
    assert main(["doctor"]) == 1
    (problem,) = (line for line in capsys.readouterr().out.splitlines() if "PROBLEM" in line)
    assert str(tmp_path) in problem


def test_verify_passes_on_the_cpu(capfd):
    assert main(["verify", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert report["passed"] and {result["operator"] for result in report["results"]} == set(catalog.OPERATORS)


def test_verify_takes_a_choice_of_operators(capfd):
    assert main(["verify", "--quick", "--json", "--op", "hc_post"]) == 0
    assert {result["operator"] for result in json.loads(capfd.readouterr().out)["results"]} == {"hc_post"}


def test_verify_simulates(capsys):
    assert main(["verify", "--quick", "--simulate", "ascend310p"]) == 0
    output = capsys.readouterr().out
    assert "simulated Ascend310P" in output and "bfloat16" not in output


def test_verify_exits_1_on_a_mismatch_or_an_error(capsys, monkeypatch):
    right = ms_ops.masked_scale
    monkeypatch.setattr(ms_ops, "masked_scale", lambda x, mask, scale: right(x, mask, scale * 1.01))
    monkeypatch.setattr(ms_ops, "hc_post", lambda *_: int("broken"))
    assert main(["verify", "--quick"]) == 1
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["MISMATCH", "masked_scale"] in lines and ["ERROR", "hc_post"] in lines
    assert ["exact", "dequantize"] in lines


def test_check_selects_rows(capsys):
    arguments = ["--op", "masked_scale", "--chip", "Ascend310P3", "--row", "x=float16,mask=bool"]
    assert main(["check", "--lint-only", *arguments]) == 0
    assert "all 1 checks passed" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("versions", "message"),
    [(("2.7.1", "1.26.4"), "MindSpore 2.10 or later"), (("2.10.0", "2.1.0"), "numpy<2")],
)
def test_unusable_versions_are_refused(versions, message):
    requirements.check("2.10.0rc1", "1.26.4")
    with pytest.raises(ImportError, match=message):
        requirements.check(*versions)
