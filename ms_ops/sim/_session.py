"""Decides where MindSpore's launches go: to the innermost simulation, or to the CPU kernels."""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import mindspore as ms
from mindspore.graph.api import _pynative_executor

from ms_ops._core import chips, cpu_library

from . import _runtime
from ._results import Launch, SimulationError


class Run:
    """One simulation. `launches` is complete once its block has ended."""

    def __init__(self, chip: chips.Chip, timing: str | None, keep_trace: bool = False) -> None:
        self._chip = chip
        self._options = _runtime.options(chip, timing, keep_trace=keep_trace)
        self._launches: list[Launch] = []
        self._failure: Exception | None = None

    @property
    def launches(self) -> list[Launch]:
        with _lock:
            if self in _runs:
                _collect()
        return self._launches


# MindSpore launches from its own threads, so a simulation holds for the whole process.
_lock = threading.RLock()
_runs: list[Run] = []


@cache
def _environment_run() -> Run | None:
    if not (name := os.environ.get("MS_OPS_SIMULATE", "").strip()):
        return None
    try:
        return Run(chips.find(name), timing=None)  # Nobody could read its launches, so none is recorded.
    except ValueError as error:
        raise ValueError(f"MS_OPS_SIMULATE: {error}") from None


def _active_run() -> Run | None:
    return _runs[-1] if _runs else _environment_run()


def active_chip() -> chips.Chip | None:
    run = _active_run()
    return run._chip if run else None


def _collect() -> None:
    taken = _runtime.ask("MsOpsSimTakeLaunches")
    if _runs:
        _runs[-1]._launches += map(_runtime.to_launch, taken["launches"])
        if taken["last_failure"]:
            _runs[-1]._failure = _runtime.to_error(taken["last_failure"])


def _set_hook(run: Run | None) -> None:
    """Also waits for the launches that MindSpore has queued, and raises if one of them failed."""
    try:
        _pynative_executor.sync()
    finally:
        cpu_library.load().MsOpsSetLaunchHook(ctypes.c_void_p(_runtime.hook_address() if run else 0))


def _route() -> None:
    run = _active_run()
    _runtime.ask("MsOpsSimRoute", run._options if run else None)


@cache
def follow_environment() -> None:
    """Starts simulating for the whole process if MS_OPS_SIMULATE asks for it."""
    with _lock:
        if _environment_run() and not _runs:
            _route()
            _set_hook(_active_run())


@contextmanager
def receiving(run: Run) -> Iterator[Run]:
    """Makes `run` the target of the launch hook, whoever calls the hook."""
    with _lock:
        _collect()
        _runs.append(run)
        _route()
    try:
        yield run
    finally:
        with _lock:
            _collect()
            _runs.remove(run)
            _route()


@contextmanager
def simulating(run: Run) -> Iterator[Run]:
    """Sends the CPU device's launches to `run`. Each change of route waits for the launches before it."""
    if (device := ms.get_current_device().device_target) != "CPU":
        raise RuntimeError(f"simulate: the device is {device}; it must be CPU, where the simulator runs")
    with _lock:
        _route()
        _set_hook(_active_run())
    try:
        with receiving(run):
            try:
                _set_hook(run)
                yield run
            finally:
                with _lock:
                    others = [other for other in _runs if other is not run]
                    _set_hook(others[-1] if others else _environment_run())
    except RuntimeError as error:
        # MindSpore passes on only a report's text.
        failure = run._failure
        if (
            isinstance(failure, SimulationError)
            and type(error) is RuntimeError
            and str(failure) in str(error)
        ):
            raise failure from error
        raise


def simulate(chip: str, l2: str = "cold") -> AbstractContextManager[Run]:
    """Runs the AscendC kernels of the operators that are launched inside the block, on a simulated chip.

        with ms_ops.simulate("ascend910b") as run:
            y = ms_ops.masked_scale(x, mask, 2.0)
        print(run.launches[0].modelled_us)

    `chip` is a family or a SoC version. With `l2="warm"`, each launch is timed as if it had just run before.
    Blocks nest, and a launch belongs to the innermost.
    """
    return simulating(Run(chips.find(chip), _runtime.timing_options(l2)))
