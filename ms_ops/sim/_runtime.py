"""Builds and loads the simulator's library, and speaks its C interface: sim/host/abi.h."""

import ctypes
import json
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from ms_ops._core.chips import Chip
from ms_ops._core.sources import root

from ._build import store, targets
from ._results import Complaint, Launch, SimulationError


class Call(ctypes.Structure):
    _fields_ = (
        ("project", c_char_p),
        ("op_type", c_char_p),
        ("count", c_int),
        ("params", POINTER(c_void_p)),
        ("ranks", POINTER(c_int)),
        ("shapes", POINTER(POINTER(c_int64))),
        ("dtypes", POINTER(c_char_p)),
    )


class Options(ctypes.Structure):
    _fields_ = (("chip", c_char_p), ("timing", c_char_p), ("trace_only", c_bool), ("keep_trace", c_bool))


class Buffer(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("role", c_int),
        ("data", c_void_p),
        ("bytes", c_uint64),
        ("list", c_int),
        ("slot", c_uint64),
    )


class KernelCall(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("library", c_char_p),
        ("count", c_int),
        ("buffers", POINTER(Buffer)),
        ("block_dim", c_uint32),
        ("tiling_key", c_uint64),
        ("strict", c_bool),
        ("keep_going", c_bool),
        ("waived_count", c_int),
        ("waived", POINTER(c_char_p)),
        ("auto_sync", c_bool),
    )


class Trace:
    """Owns a sim::Trace. It can be passed to a function of library()."""

    def __init__(self, address: int) -> None:
        self._as_parameter_ = c_void_p(address)
        weakref.finalize(self, library().MsOpsSimFreeTrace, self._as_parameter_)


@contextmanager
def building() -> Iterator[None]:
    """Turns a failed build into the simulator's own error."""
    try:
        yield
    except (store.BuildError, OSError) as error:
        raise SimulationError(str(error), "compile") from None


_loading = threading.Lock()


@cache  # Once it is loaded, no call takes the lock.
def library() -> ctypes.CDLL:
    with _loading:
        return _load()


@cache
def _load() -> ctypes.CDLL:
    with building():
        loaded = ctypes.CDLL(str(targets.runtime(root())))
    serve_project(loaded, root())
    return loaded


def serve_project(loaded: ctypes.CDLL, project: Path) -> None:
    """Names the folder whose operators the launch hook runs, and tells the library how to compile them."""
    # -S skips site-packages, which the script does not need and which can be slow to set up.
    command = [sys.executable, "-S", str(Path(__file__).with_name("_build_command.py")), str(root())]
    loaded.MsOpsSimStart(bytes(project), len(command), (c_char_p * len(command))(*map(os.fsencode, command)))


def hook_address() -> int:
    """Of MsOpsSimLaunchHook."""
    return ctypes.cast(library().MsOpsSimLaunchHook, c_void_p).value or 0


def ask(function_name: str, *arguments: object) -> dict[str, Any]:
    """Calls a function that answers in JSON, and raises what it reports."""
    function = getattr(library(), function_name)
    function.restype = c_char_p
    answer: dict[str, Any] = json.loads(function(*arguments).decode(errors="replace"))
    if "error" in answer:
        raise to_error(answer)
    return answer


def to_error(answer: dict[str, Any]) -> Exception:
    if answer["error"] != "rule":
        return {"dtype": TypeError, "call": ValueError}.get(answer["error"], RuntimeError)(answer["message"])
    complaints = tuple(map(_to_complaint, answer["reports"]))
    first = complaints[0]
    return SimulationError(answer["message"], first.rule, first.file, first.line, first.core, complaints)


def _to_complaint(report: dict[str, Any]) -> Complaint:
    core = report["core"] if report["core"] >= 0 else None
    return Complaint(report["rule"], report["file"] or None, report["line"] or None, core, report["detail"])


def to_launch(answer: dict[str, Any]) -> Launch:
    trace = Trace(answer["trace"]) if answer["trace"] else None
    row = tuple(answer["row"])
    return Launch(answer["op"], answer["tiling_key"], answer["block_dim"], answer["modelled_us"], row, trace)


def timing_options(l2: str) -> str:
    """The public `l2` option, as the timing model spells it."""
    if not isinstance(l2, str) or l2.lower() not in ("cold", "warm"):
        raise ValueError(f"l2 is {l2!r}; it must be 'cold' or 'warm'")
    return f"l2={l2.lower()}"


def options(chip: Chip, timing: str | None, trace_only: bool = False, keep_trace: bool = False) -> Any:
    """`timing` holds the timing model's options; with None the launch is not timed."""
    spelled = None if timing is None else timing.encode()
    return ctypes.pointer(Options(chip.soc.encode(), spelled, trace_only, keep_trace))
