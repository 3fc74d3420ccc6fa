import itertools
import json
import re
import struct

import pytest

from ms_ops._core.sources import root
from ms_ops._tools.cli import main

COPY = str(root() / "sim/timing/calibration/plain_copy.cpp")
MASKED_SCALE = ["masked_scale", "x=float16:2048x8192", "mask=bool:2048x8192", "scale=2"]


@pytest.fixture
def profile(capsys):
    def run(*arguments):
        assert main(["profile", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    return run


def time_of(text):
    return float(re.search(r"^time +([\d.]+) us \(modelled", text, re.M)[1])


def test_an_operator_is_profiled_by_its_shapes(profile):
    text = profile(*MASKED_SCALE)
    rate = int(re.search(r"50.33 MB in, 33.55 MB out: (\d+) GB/s", text)[1])
    assert rate == pytest.approx(83.886e3 / time_of(text), abs=2)
    assert "bottleneck  memory" in text
    assert re.search(r"^model .*% worst; real operators take up to \d+ us", text, re.M)
    for resource in ("scalar", "vector", "MTE2", "MTE3"):
        assert re.search(rf"^{resource}.* \d+%", text, re.M)
    assert re.search(r"\w+\.h:\d+ CopyIn", text)


def test_a_warm_l2_is_faster_and_310p_is_uncalibrated(profile):
    assert time_of(profile(*MASKED_SCALE, "--l2", "warm")) < 0.7 * time_of(profile(*MASKED_SCALE))
    assert "uncalibrated" in profile(*MASKED_SCALE, "--chip", "ascend310p")


def test_any_kernel_gets_a_timeline(profile, tmp_path):
    tiling, trace = tmp_path / "tiling", tmp_path / "trace.json"
    tiling.write_bytes(struct.pack("<4I", 512, 512, 16, 0))
    buffers = ("--input", "uint8:512x512", "--output", "uint8:512x512")
    text = profile(COPY, *buffers, "--blocks", 2, "--tiling", tiling, "--trace", trace)

    events = json.loads(trace.read_text())["traceEvents"]
    names = {(one["pid"], one["tid"]): one["args"]["name"] for one in events if one["name"] == "thread_name"}
    tracks = {}
    for span in (one for one in events if one["ph"] == "X"):
        tracks.setdefault((span["pid"], names[span["pid"], span["tid"]]), []).append(span)
    assert {track: len(spans) for track, spans in tracks.items()} == {
        (core, pipe): 8 for core in (1, 2) for pipe in ("MTE2", "MTE3")
    }
    for spans in tracks.values():
        assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in itertools.pairwise(spans))
        assert "plain_copy.cpp:" in spans[0]["args"]["source"]
    end = max(spans[-1]["ts"] + spans[-1]["dur"] for spans in tracks.values())
    launch_us = float(re.search(r"^launch +([\d.]+)", text, re.M)[1])
    assert launch_us + end == pytest.approx(time_of(text), abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.cpp"], "there is no kernel source absent.cpp"),
        ([COPY], "plain_copy takes 3 arguments"),
        ([COPY, "--input", "uint8:512"], "the struct has 16 bytes, and the host gave 0"),
        ([COPY, "x=uint8:512"], "give a kernel's buffers with --input and --output"),
        ([*MASKED_SCALE, "--blocks", "2"], "--blocks is for a kernel's file"),
        ([*MASKED_SCALE, "--chip", "ascend920"], "chip is 'ascend920'"),
        ([*MASKED_SCALE, "--lines", "-1"], "--lines is -1"),
        (["masked_scale", "x=bfloat16:8", "mask=bool:8", "scale=1", "--chip", "ascend310p"], "bfloat16"),
        (["masked_scale", "x=float16:0", "mask=bool:0", "scale=1"], "no launch to time"),
    ],
)
def test_bad_arguments_are_refused(capsys, arguments, message):
    assert main(["profile", *arguments]) == 2
    assert message in capsys.readouterr().err
