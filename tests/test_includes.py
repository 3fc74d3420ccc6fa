"""Which C++ sources may include which."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
OPERATORS = {path.stem.removeprefix("ms_ops_") for path in ROOT.glob("op_kernel/ms_ops_*.cpp")}
MAY_INCLUDE = {
    "op_kernel": {"op_kernel"},
    "op_host": {"op_kernel", "op_host"},
    "op_cpu": {"op_kernel", "op_host", "op_cpu"},
}


def includes(tree):
    """Pairs of a source and a file of the project that it includes, both relative to the root."""
    pairs = []
    for source in sorted(path for path in (ROOT / tree).rglob("*") if path.suffix in (".h", ".cpp")):
        for name in re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE):
            found = [path.resolve() for path in (source.parent / name, ROOT / name) if path.is_file()]
            pairs += [(source.relative_to(ROOT), path.relative_to(ROOT)) for path in found[:1]]
    assert pairs
    return pairs


def operator_of(path):
    """None for a shared file."""
    name = Path(path.parts[1]).stem.removeprefix("ms_ops_")
    return name if name in OPERATORS else None


def dispatches(path):
    """The CPU library has one entry point and one table for all operators."""
    return path.parts[0] == "op_cpu" and (len(path.parts) == 2 or path.parts[1] == "mindspore")


@pytest.mark.parametrize("tree", MAY_INCLUDE)
def test_only_an_operator_includes_its_own_files(tree):
    strays = [
        f"{source} includes {included}"
        for source, included in includes(tree)
        if operator_of(included) not in (None, operator_of(source)) and not dispatches(source)
    ]
    assert strays == []


@pytest.mark.parametrize("tree", MAY_INCLUDE)
def test_includes_run_from_the_cpu_through_the_host_to_the_kernels(tree):
    assert {included.parts[0] for _, included in includes(tree)} <= MAY_INCLUDE[tree]
