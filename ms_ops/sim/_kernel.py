"""Anyone's AscendC kernel, compiled for a simulated chip and launched by hand."""

import ctypes
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Any

import numpy as np

from ms_ops._core import chips
from ms_ops._core.sources import root

from . import _runtime, _waivers
from ._build import targets
from ._results import Launch

_MOST_BLOCKS = 65535  # CANN's limit.


class _Role(IntEnum):
    """sim::Role."""

    INPUT = 0
    OUTPUT = 1
    IN_OUT = 2
    WORKSPACE = 3
    TILING = 4


def _whole(name: str, value: Any, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be an integer") from None
    if not least <= number <= most:
        raise ValueError(f"{name} is {number}; it must be from {least} to {most}")
    return number


def _buffer(name: str, role: _Role, given: Any, sizes_allowed: bool) -> _runtime.Buffer:
    if sizes_allowed and isinstance(given, int | np.integer):
        return _runtime.Buffer(name.encode(), role, None, _whole(name, given, 0, 2**48))
    if not isinstance(given, np.ndarray) or given.dtype.hasobject:
        needed = "a NumPy array of numbers" + (" or a size in bytes" if sizes_allowed else "")
        raise TypeError(f"{name} is of type {type(given).__name__}; it must be {needed}")
    if role in (_Role.OUTPUT, _Role.IN_OUT) and not (given.flags.c_contiguous and given.flags.writeable):
        raise ValueError(f"{name} is a read-only array or a strided view; it must be contiguous and writable")
    array = np.asarray(given, order="C")
    buffer = _runtime.Buffer(name.encode(), role, array.ctypes.data, array.nbytes)
    buffer.array = array  # Keeps a contiguous copy alive.
    return buffer


class Kernel:
    """An AscendC source, compiled for `chip` or taken from the cache.

    `entry` is the kernel function, by default named like the file. `defines` are macros, such as the
    `{"DTYPE_X": "half"}` that CANN's build would set. A source that does not compile raises SimulationError.
    `waive` names rules that its launches may break. `strict` also holds them to what CANN's reference
    asks for but shipped kernels do without.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        chip: str,
        *,
        entry: str | None = None,
        defines: Mapping[str, object] | None = None,
        include_dirs: Sequence[str | os.PathLike[str]] = (),
        waive: str | Iterable[str] = (),
        strict: bool = False,
    ) -> None:
        self._chip = chips.find(chip)
        self._strict = bool(strict)
        self._waived = _waivers.names_of(waive, Path(source))
        self._name = entry or Path(source).stem
        if not all(part.isidentifier() for part in self._name.split("::")):
            raise ValueError(f"{self._name!r} is not the name of a function: give the kernel's as entry=")
        if isinstance(include_dirs, str | os.PathLike):
            include_dirs = [include_dirs]
        macros = [*self._chip.macros, *(f"{name}={value}" for name, value in (defines or {}).items())]
        with _runtime.building():
            built = targets.kernel(root(), Path(source), self._name, macros, [*map(Path, include_dirs)])
        self._library = bytes(built)
        facts = _runtime.ask(
            "MsOpsSimDescribeKernel", self._name.encode(), self._library, self._chip.soc.encode()
        )
        self._argument_count: int = facts["argument_count"]
        self._system_workspace_bytes: int = facts["system_workspace_bytes"]
        _waivers.require_waivable(self._waived, facts["waivable"])

    def launch(
        self,
        inputs: Sequence[np.ndarray],
        outputs: Sequence[np.ndarray],
        *,
        block_dim: int = 1,
        tiling_key: int = 0,
        tiling: Any = None,
        workspace: int | None = None,
        l2: str = "cold",
        keep_going: bool = False,
    ) -> Launch:
        """Runs the kernel with every check on, and fills `outputs`. A broken rule raises SimulationError.

        The kernel's parameters are the inputs, the outputs, and then the workspace and the tiling data if it
        takes them. An output that is also among the inputs starts with its data, and need not be wholly
        written; it is passed once, in the output's place. `tiling` is bytes, or any object that exposes
        them. `workspace` counts the bytes behind GetUserWorkspace. With `keep_going`, the kernel runs on
        past a broken rule, and the error lists every complaint.
        """
        options = _runtime.options(self._chip, _runtime.timing_options(l2))
        return self._launch(options, inputs, outputs, block_dim, tiling_key, tiling, workspace, keep_going)

    def time(
        self,
        inputs: Sequence[np.ndarray | int],
        outputs: Sequence[np.ndarray | int],
        *,
        block_dim: int = 1,
        tiling_key: int = 0,
        tiling: Any = None,
        workspace: int | None = None,
        l2: str = "cold",
        keep_going: bool = False,
    ) -> Launch:
        """Like launch(), but only times the kernel: nothing is computed, and memory is not checked.

        A buffer may be given as its size in bytes, and then reads as zeros.
        """
        options = _runtime.options(self._chip, _runtime.timing_options(l2), trace_only=True)
        return self._launch(options, inputs, outputs, block_dim, tiling_key, tiling, workspace, keep_going)

    def _launch(
        self,
        options: Any,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        block_dim: int = 1,
        tiling_key: int = 0,
        tiling: Any = None,
        workspace: int | None = None,
        keep_going: bool = False,
    ) -> Launch:
        buffers = self._tensors(inputs, outputs, sizes_allowed=options.contents.trace_only)
        buffers += self._trailing(len(buffers), tiling, workspace)
        call = _runtime.KernelCall(
            self._name.encode(),
            self._library,
            len(buffers),
            (_runtime.Buffer * len(buffers))(*buffers),
            _whole("block_dim", block_dim, 1, _MOST_BLOCKS),
            _whole("tiling_key", tiling_key, 0, 2**64 - 1),
            self._strict,
            bool(keep_going),
            len(self._waived),
            (ctypes.c_char_p * len(self._waived))(*map(str.encode, self._waived)),
        )
        return _runtime.to_launch(_runtime.ask("MsOpsSimLaunchKernel", ctypes.byref(call), options))

    @staticmethod
    def _tensors(inputs: Sequence[Any], outputs: Sequence[Any], sizes_allowed: bool) -> list[_runtime.Buffer]:
        if isinstance(inputs, np.ndarray) or isinstance(outputs, np.ndarray):
            raise TypeError("inputs and outputs must each be a list of arrays, not one array")
        updated = {id(one) for one in inputs if isinstance(one, np.ndarray)} & set(map(id, outputs))
        return [
            _buffer(f"{kind}[{index}]", _Role.IN_OUT if id(given) in updated else role, given, sizes_allowed)
            for kind, role, group in (("inputs", _Role.INPUT, inputs), ("outputs", _Role.OUTPUT, outputs))
            for index, given in enumerate(group)
            if role is _Role.OUTPUT or id(given) not in updated
        ]

    def _trailing(self, tensor_count: int, tiling: Any, workspace: int | None) -> list[_runtime.Buffer]:
        """The workspace and the tiling data: both if the kernel has room for both, else what was given."""
        takes_both = self._argument_count == tensor_count + 2
        buffers = []
        if takes_both or workspace is not None:
            size = self._system_workspace_bytes + _whole("workspace", workspace or 0, 0, 2**48)
            buffers.append(_runtime.Buffer(b"workspace", _Role.WORKSPACE, None, size))
        if takes_both or tiling is not None:
            try:
                data = b"" if tiling is None else memoryview(tiling).tobytes()
            except TypeError:
                raise TypeError(
                    f"tiling is {tiling!r}; it must be bytes, such as struct.pack gives"
                ) from None
            buffers.append(_buffer("tiling", _Role.TILING, np.frombuffer(data, np.uint8), False))
        if tensor_count + len(buffers) != self._argument_count:
            extras = "".join(f" and the {buffer.name.decode()}" for buffer in buffers)
            raise ValueError(
                f"{self._name} takes {self._argument_count} arguments; got {tensor_count} arrays{extras}"
            )
        return buffers
