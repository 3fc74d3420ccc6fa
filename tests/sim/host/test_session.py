"""simulate(), and MS_OPS_SIMULATE."""

import contextlib
import itertools
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._core.sources import root
from ms_ops.sim import SimulationError, _runtime, _session

VALUES = np.arange(2**18, dtype=np.float32)
X, MASK = ms.Tensor(VALUES), ms.Tensor(np.ones(VALUES.shape, bool))


@ms.jit
def compiled(x, mask):
    return ms_ops.masked_scale(x, mask, 2.0)


def scaled():
    return ms_ops.masked_scale(X, MASK, 2.0)


def test_launches_are_complete_on_exit_and_only_from_inside():
    before = scaled()
    with ms_ops.simulate("Ascend910b3") as run:
        inside = [scaled() for _ in range(3)]
    assert [(launch.op, launch.block_dim) for launch in run.launches] == [("MsOpsMaskedScale", 40)] * 3
    for y in (before, *inside, scaled()):
        np.testing.assert_array_equal(y.asnumpy(), VALUES * 2)
    assert len(run.launches) == 3
    assert _session.active_chip() is None


def test_a_launch_belongs_to_the_innermost_block():
    with ms_ops.simulate("ascend910b") as outer:
        scaled()
        with ms_ops.simulate("ascend310p") as inner:
            assert _session.active_chip().family == "ascend310p"
            scaled()
        scaled().asnumpy()
        assert [launch.block_dim for launch in outer.launches] == [48, 48]
    assert [launch.block_dim for launch in inner.launches] == [8]


def test_an_exception_ends_the_simulation_and_keeps_its_launches():
    with pytest.raises(KeyError), ms_ops.simulate("ascend910b") as run:
        scaled()
        raise KeyError
    scaled().asnumpy()
    assert (len(run.launches), _session.active_chip()) == (1, None)


@pytest.fixture
def idle_kernel(tmp_path):
    """Swaps masked_scale's kernel for one that writes nothing."""
    for folder in ("op_host", "op_kernel"):
        shutil.copytree(root() / folder, tmp_path / folder)
    (tmp_path / "op_kernel" / "ms_ops_masked_scale.cpp").write_text(
        '#include "kernel_operator.h"\n'
        "void ms_ops_masked_scale(GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR, GM_ADDR) {}\n"
    )
    _runtime.serve_project(_runtime.library(), tmp_path)
    yield
    _runtime.serve_project(_runtime.library(), root())


def test_a_report_leaves_the_block_as_a_simulation_error_and_the_process_lives_on(idle_kernel):
    for launch in (scaled, lambda: scaled().asnumpy(), lambda: compiled(X, MASK)):
        with (
            pytest.raises(SimulationError, match="MsOpsMaskedScale") as caught,
            ms_ops.simulate("ascend910b"),
        ):
            launch()
        assert (caught.value.rule, _session.active_chip()) == ("output-unwritten", None)
        np.testing.assert_array_equal(scaled().asnumpy(), VALUES * 2)


def test_each_launch_has_a_cold_l2_unless_asked_otherwise():
    x, mask = ms.Tensor(np.ones(2**21, np.float32)), ms.Tensor(np.ones(2**21, bool))
    with ms_ops.simulate("ascend910b") as cold:
        ms_ops.masked_scale(x, mask, 2.0), ms_ops.masked_scale(x, mask, 2.0)
    with ms_ops.simulate("ascend910b", l2="warm") as warm:
        ms_ops.masked_scale(x, mask, 2.0)
    assert cold.launches[0].modelled_us == cold.launches[1].modelled_us > warm.launches[0].modelled_us > 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("ascend911",), ValueError, "chip is 'ascend911'; it must be a family .*ascend950"),
        ((910,), TypeError, "chip is 910"),
        (("ascend910b", "hot"), ValueError, "l2 is 'hot'"),
    ],
)
def test_bad_options_are_refused_at_the_call(arguments, error, message):
    with pytest.raises(error, match=message):
        ms_ops.simulate(*arguments)


def test_simulating_on_a_real_device_is_refused(monkeypatch):
    monkeypatch.setattr(ms, "get_current_device", lambda: SimpleNamespace(device_target="Ascend"))
    with pytest.raises(RuntimeError, match="the device is Ascend"), ms_ops.simulate("ascend910b"):
        pass


def test_a_bad_environment_variable_is_named(monkeypatch):
    monkeypatch.setenv("MS_OPS_SIMULATE", "gpu")
    with pytest.raises(ValueError, match="MS_OPS_SIMULATE: chip is 'gpu'"):
        _session._environment_run.__wrapped__()


WHOLE_PROCESS = """
import mindspore as ms, numpy as np, ms_ops
from ms_ops.sim import _runtime
x, mask = ms.Tensor(np.full(64, 60000, np.float16)), ms.Tensor(np.ones(64, bool))
def doubled():
    print(ms_ops.masked_scale(x, mask, 2.0).asnumpy().astype(float)[0])
doubled()
with ms_ops.simulate("ascend910b") as run:
    doubled()
doubled()
print(len(run.launches), _runtime.ask("MsOpsSimTakeLaunches")["launches"])
"""


def test_the_environment_variable_simulates_the_whole_process_and_hoards_nothing():
    environment = os.environ | {"MS_OPS_SIMULATE": "Ascend310P", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", WHOLE_PROCESS], env=environment, capture_output=True, text=True
    )
    # Only 310P saturates, which shows where each launch ran.
    assert done.stdout.split("\n") == ["65504.0", "inf", "65504.0", "1 []", ""], done.stderr


def interrupt(function, step):
    """Calls `function`, and raises KeyboardInterrupt at the `step`th call, line or return in the library."""
    steps, watched = itertools.count(), (str(Path(ms_ops.__file__).parent), contextlib.__file__)

    def trace(frame, event, _):
        if frame.f_code.co_filename.startswith(watched) and event != "exception" and next(steps) == step:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(None)


@pytest.mark.parametrize("outer", [None, "ascend910b"])
def test_an_interrupt_at_any_step_restores_the_route(outer, monkeypatch):
    # Unlike a signal, a trace can also strike between a `with` block and the release of its lock.
    monkeypatch.setattr(_session, "_lock", threading.RLock())
    x, mask = ms.Tensor(np.full(64, 60000, np.float16)), ms.Tensor(np.ones(64, bool))

    def block():
        with ms_ops.simulate("ascend310p"):
            pass

    with ms_ops.simulate(outer) if outer else contextlib.nullcontext() as run:
        block()
        interrupts = []  # Kept, with their frames, as an interactive session keeps the last one.
        for step in itertools.count():
            try:
                interrupt(block, step)
                break
            except KeyboardInterrupt as error:
                interrupts.append(error)
            assert getattr(_session.active_chip(), "family", None) == outer, step
            for y in (ms_ops.masked_scale(x, mask, 2.0), compiled(x, mask)):
                assert np.isinf(y.asnumpy()).all(), step  # 310P would saturate.
            assert not outer or len(run.launches) == 2 * len(interrupts), step
    assert len(interrupts) > 100
