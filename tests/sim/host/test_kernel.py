"""The public API for anyone's kernel."""

import pickle
import runpy
import struct
from pathlib import Path

import numpy as np
import pytest

from ms_ops.sim import Kernel, SimulationError

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_kernel"
SOURCE = EXAMPLE / "scale_add.cpp"
X = np.arange(8192, dtype=np.float32)
OPTIONS = {"block_dim": 2, "tiling": struct.pack("If", 1, 2.0)}


@pytest.fixture(scope="module")
def kernel():
    return Kernel(SOURCE, "ascend910b")


def test_the_example_runs_and_its_fault_is_caught(capsys):
    runpy.run_path(str(EXAMPLE / "run.py"))
    right, fault = capsys.readouterr().out.splitlines()
    assert right.startswith("z is right")
    assert "missing-sync" in fault


def test_a_report_names_the_rule_the_line_and_the_core_and_spoils_nothing(kernel):
    z = np.full_like(X, 7)
    with pytest.raises(SimulationError) as caught:
        Kernel(SOURCE, "ascend910b", defines={"FORGET_BARRIER": 1}).launch([X, X], [z], **OPTIONS)
    error = pickle.loads(pickle.dumps(caught.value))  # As a worker process would pass it on.
    assert isinstance(error, RuntimeError)
    assert (error.rule, Path(error.file).name, error.core) == ("missing-sync", SOURCE.name, 0)
    assert SOURCE.read_text().splitlines()[error.line - 1].lstrip().startswith("Add(")
    assert (z == 7).all()
    kernel.launch([X, X[::-1]], [z], **OPTIONS)
    np.testing.assert_array_equal(z, 2 * X + X[::-1])


def test_sizes_stand_in_for_data_when_timing(kernel):
    timed = kernel.time([X.nbytes, X], [X.nbytes], **OPTIONS)
    assert timed == kernel.launch([X, X], [np.empty_like(X)], **OPTIONS)
    assert (timed.op, timed.block_dim) == ("scale_add", 2)
    assert timed.modelled_us > 0


def test_an_output_that_is_also_an_input_is_updated_in_place():
    values = np.arange(16, dtype=np.int32)
    Kernel(Path(__file__).with_name("increment.cpp"), "ascend910b").launch([values], [values])
    assert values.tolist() == [1, *range(1, 16)]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"inputs": [X]}, ValueError, "scale_add takes 5 arguments; got 2 arrays and the tiling"),
        ({"inputs": X}, TypeError, "a list of arrays"),
        ({"inputs": [X, 32768]}, TypeError, r"inputs\[1\] is of type int; it must be a NumPy array"),
        ({"outputs": [np.empty(16384, np.float32)[::2]]}, ValueError, r"outputs\[0\] .* must be contiguous"),
        ({"outputs": [np.frombuffer(bytes(32768))]}, ValueError, r"outputs\[0\] is a read-only"),
        ({"block_dim": 0}, ValueError, "block_dim is 0; it must be from 1 to 65535"),
        ({"tiling_key": 1.5}, TypeError, "tiling_key is 1.5; it must be an integer"),
        ({"tiling": "text"}, TypeError, "it must be bytes"),
        ({"workspace": -1}, ValueError, "workspace is -1"),
        ({"l2": "hot"}, ValueError, "l2 is 'hot'"),
    ],
)
def test_bad_arguments_are_named(kernel, changes, error, message):
    with pytest.raises(error, match=message):
        kernel.launch(**{"inputs": [X, X], "outputs": [np.empty_like(X)], **OPTIONS, **changes})


def test_a_source_that_does_not_compile_is_a_simulation_error(tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "broken.h").write_text("\n#error found through include_dirs\n")
    (tmp_path / "my kernel.cpp").write_text('#include "broken.h"\n')
    with pytest.raises(SimulationError, match="broken.h:2.*found through include_dirs") as caught:
        Kernel(tmp_path / "my kernel.cpp", "ascend950", entry="mine", include_dirs=[tmp_path / "headers"])
    assert caught.value.rule == "compile"
    with pytest.raises(ValueError, match="entry="):
        Kernel(tmp_path / "my kernel.cpp", "ascend950")
    with pytest.raises(SimulationError, match="no kernel source .*absent.cpp"):
        Kernel(tmp_path / "absent.cpp", "ascend950")
