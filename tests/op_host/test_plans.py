"""Builds each operator's tiling property test as C++11, under AddressSanitizer and UBSan, and runs it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
FLAGS = [
    "-std=c++11",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
]


@pytest.mark.parametrize(
    "source", sorted(HERE.glob("*/plan_test.cpp")), ids=lambda source: source.parent.name
)
def test_plan_properties(source, tmp_path):
    program = tmp_path / source.stem
    for command in ([os.environ.get("CXX", "c++"), *FLAGS, f"-I{ROOT}", source, "-o", program], [program]):
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr


def test_every_plan_has_a_test():
    planned = {
        re.findall(r'"(\w+)/plan.h"', path.read_text())[0] for path in (ROOT / "op_host").glob("*.cpp")
    }
    assert planned == {path.parent.name for path in HERE.glob("*/plan_test.cpp")}
