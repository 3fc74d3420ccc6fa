"""The rule and call cases again, with the core built under AddressSanitizer and UBSan."""

import os
import shlex
import struct
import subprocess
import zlib
from functools import cache

import pytest

from ms_ops._core import chips
from ms_ops._core.sources import root
from ms_ops.sim._build.compiler import Compiler, Unit
from ms_ops.sim._build.store import Store, default_folder
from tests.sim.core.calls import source
from tests.sim.core.cases import CHIPS, HERE, RULE_CASES, WORKSPACE_BYTES, launch
from tests.sim.core.test_calls import CALLS_BY_CHIP, MORE_CALLS_BY_CHIP

pytestmark = pytest.mark.slow

SANITIZERS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")
FLAGS = ("-std=c++17", "-O0", "-ffp-contract=off", "-Wall", "-Wextra", "-Werror")


@cache
def compiled(text, flags, macros=()):
    folders = ("sim", "sim/include", "tests/sim/core")
    unit = Unit(text, text, ".o", (*FLAGS, *flags), folders, ("_GLIBCXX_ASSERTIONS", *macros))
    return Compiler(root(), Store(default_folder())).compile(unit)


@pytest.fixture(scope="module", params=CHIPS)
def chip(request):
    return request.param


@pytest.fixture(scope="module")
def replay(chip, tmp_path_factory):
    def include(*paths):
        return "".join(f'#include "{path.relative_to(root())}"\n' for path in paths)

    core = [compiled(include(path), SANITIZERS) for path in sorted(root().glob("sim/core/*.cpp"))]
    for folder in ("cube", "library"):
        core.append(compiled(include(*sorted(root().glob(f"sim/{folder}/*.cpp"))), SANITIZERS))
    # The kernels are left alone: some follow wild pointers on purpose.
    kernels = include(HERE / "rules.cpp", source(CALLS_BY_CHIP[chip]), source(MORE_CALLS_BY_CHIP[chip]))
    kernels += "extern const sim::Kernel kBench = SIM_KERNEL(bench);\n"
    objects = [
        *core,
        compiled(include(HERE / "replay.cpp"), SANITIZERS),
        compiled(kernels, (), tuple(chips.find(f"ascend{chip}").macros)),
    ]
    program = tmp_path_factory.mktemp("replay") / "replay"
    linker = shlex.split(os.environ.get("CXX", "c++"))
    subprocess.run([*linker, *SANITIZERS, *objects, "-pthread", "-o", program], check=True)

    def run(requests):
        records = (
            one.tiling()
            + struct.pack("IHHI", one.blocks, one.pure_output, one.strict, WORKSPACE_BYTES)
            + one.x
            for one in requests
        )
        done = subprocess.run([program, f"ascend{chip}"], input=b"".join(records), capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return [line.split() for line in done.stdout.decode().splitlines()]

    return run


def test_the_rules_give_the_same_verdicts(chip, replay):
    cases = [case for case in RULE_CASES if chip in case.chips]
    answers = replay(case.request(faulty) for case in cases for faulty in (True, False))
    assert [answer[0] for answer in answers] == [
        verdict for case in cases for verdict in (case.rule, "passed")
    ]


@pytest.mark.parametrize("by_chip", [CALLS_BY_CHIP, MORE_CALLS_BY_CHIP], ids=["ours", "more"])
def test_the_calls_give_the_same_bytes_and_as_long_a_trace_without_data(chip, replay, by_chip):
    calls = by_chip[chip]
    for call, answer in zip(calls, replay(call.request() for call in calls), strict=True):
        expected = zlib.adler32(launch(source(calls), chip, call.request()))
        assert answer[:2] == ["passed", str(expected)], call.name
        assert "differs-without-data" not in answer, call.name


def test_a_queue_is_traced_as_its_flags(chip, replay):
    (call,) = (call for call in CALLS_BY_CHIP[chip] if call.name == "relay_queue_float")
    (answer,) = replay([call.request()])
    tile = "MTE2:CopyIn MTE2:SetFlag MTE3:WaitFlag MTE3:CopyOut MTE3:SetFlag"
    assert f"ALL:PipeBarrier {tile} MTE2:WaitFlag {tile} MTE2:WaitFlag {tile} ALL:PipeBarrier" in " ".join(
        answer
    )
