"""Decides where MindSpore's launches go: to the innermost simulation, or to the CPU kernels."""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, ContextDecorator
from functools import cache, partial

import mindspore as ms
from mindspore.graph.api import _pynative_executor

from ms_ops._core import chips, cpu_library

from . import _runtime
from ._results import Launch, SimulationError


class Run:
    """One simulation. `launches` is complete once its block has ended."""

    def __init__(self, chip: chips.Chip, timing: str | None) -> None:
        self._chip = chip
        self._options = _runtime.options(chip, timing)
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


def _route() -> None:
    """Makes the simulator and the launch hook follow `_runs`. It can be repeated from any point."""
    set_hook = cpu_library.load().MsOpsSetLaunchHook
    # In this order, so that another thread's launch never finds the hook without a chip.
    if run := _active_run():
        _runtime.ask("MsOpsSimRoute", run._options)
        set_hook(ctypes.c_void_p(_runtime.hook_address()))
    else:
        set_hook(None)
        _runtime.ask("MsOpsSimRoute", None)


@cache
def follow_environment() -> None:
    """Starts simulating for the whole process if MS_OPS_SIMULATE asks for it."""
    if _environment_run():
        with _lock:
            _route()


class _UninterruptibleExit:
    """An `__exit__` that ends the block even if an interrupt comes before its first line.

    A `with` statement looks up `__exit__` first, and holds it until the block is left, however that happens.
    So a block that is still open is ended when the object that the statement was given dies.
    """

    def __get__(self, block: "Block | None", owner: type["Block"]) -> Callable[..., None]:
        if block is None:
            return owner.leave
        leave = partial(block.leave)
        if not block._is_open:
            block._watch = weakref.ref(leave, lambda _: block.end())
        return leave


class Block(ContextDecorator):
    """Sends the CPU device's launches to a run. Each change of route waits for the launches before it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._is_open = False
        self._watch: object = None

    def __enter__(self) -> Run:
        if (device := ms.get_current_device().device_target) != "CPU":
            raise RuntimeError(f"simulate: the device is {device}; it must be CPU, where the simulator runs")
        try:
            with _lock:
                _pynative_executor.sync()
                _collect()
                self._is_open = True
                _runs.append(self._run)
                _route()
            return self._run
        except BaseException:
            self.end()
            raise

    __exit__ = _UninterruptibleExit()

    def leave(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        try:
            self.end()
        except BaseException as late:
            self.end()  # An interrupt may have cut it short.
            self._raise_report(late)
            raise
        self._raise_report(error)

    def end(self) -> None:
        """Raises if a launch that was still queued failed. It can be repeated from any point."""
        if not self._is_open:
            return
        with _lock:
            try:
                _pynative_executor.sync()
            finally:
                _collect()
                _runs[:] = [run for run in _runs if run is not self._run]
                _route()
                self._is_open, self._watch = False, None

    def _raise_report(self, error: BaseException | None) -> None:
        """MindSpore passes on only a report's text, in a RuntimeError."""
        report = self._run._failure
        if isinstance(report, SimulationError) and type(error) is RuntimeError and str(report) in str(error):
            raise report from error


def simulate(chip: str, l2: str = "cold") -> AbstractContextManager[Run]:
    """Runs the AscendC kernels of the operators that are launched inside the block, on a simulated chip.

        with ms_ops.simulate("ascend910b") as run:
            y = ms_ops.masked_scale(x, mask, 2.0)
        print(run.launches[0].modelled_us)

    `chip` is a family or a SoC version. With `l2="warm"`, each launch is timed as if it had just run before.
    Blocks nest, and a launch belongs to the innermost.
    """
    return Block(Run(chips.find(chip), _runtime.timing_options(l2)))
