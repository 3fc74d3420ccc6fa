"""A user's AscendC kernel, compiled for a simulated chip and launched by hand."""

import ctypes
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ms_ops._core import chips
from ms_ops._core.sources import root

from . import _arguments, _runtime, _waivers
from ._arguments import Argument, Parameter, Role, whole
from ._build import targets
from ._results import Launch

_MOST_BLOCKS = 65535  # CANN's limit.
_FUNCTION = re.compile(r"(?!\d)\w+(::\w+)*(<.*>)?")


class Kernel:
    """An AscendC source, compiled for `chip` or taken from the cache.

    `entry` is the kernel function, with any template arguments, by default named like the file. `defines` are
    macros, such as the `{"DTYPE_X": "half"}` that CANN's build would set. With `auto_sync` the kernel may
    leave out the barriers and flags that CANN's compiler adds under --cce-auto-sync. A source that does not
    compile raises SimulationError. `waive` names rules that its launches may break. `strict` also holds
    them to what CANN's reference asks for but shipped kernels do without.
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
        auto_sync: bool = False,
    ) -> None:
        self._auto_sync = bool(auto_sync)
        self._chip = chips.find(chip)
        self._strict = bool(strict)
        self._waived = _waivers.names_of(waive, Path(source))
        self._name = entry or Path(source).stem
        if not _FUNCTION.fullmatch(self._name):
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
        self._parameters = [Parameter(**parameter) for parameter in facts["parameters"]]
        self._system_workspace_bytes: int = facts["system_workspace_bytes"]
        _waivers.require_waivable(self._waived, facts["waivable"])

    def launch(
        self,
        inputs: Sequence[np.ndarray | list[np.ndarray] | None],
        outputs: Sequence[np.ndarray | list[np.ndarray] | None],
        *,
        block_dim: int = 1,
        tiling_key: int = 0,
        tiling: Any = None,
        workspace: int | None = None,
        values: Sequence[Any] = (),
        l2: str = "cold",
        keep_going: bool = False,
    ) -> Launch:
        """Runs the kernel with every check on, and fills `outputs`. A broken rule raises SimulationError.

        The kernel's parameters are the inputs, the outputs, and then the workspace and the tiling data if it
        takes them. An output that is also among the inputs starts with its data, and need not be wholly
        written; it is passed once, in the output's place. `tiling` is bytes, or any object that exposes
        them. `workspace` counts the bytes behind GetUserWorkspace. None is a null pointer, and a list of
        arrays is what ListTensorDesc reads. `values` are for the parameters that are not pointers. With
        `keep_going`, the kernel runs on past a broken rule, and the error lists every complaint.
        """
        options = _runtime.options(self._chip, _runtime.timing_options(l2))
        return self._launch(
            options, inputs, outputs, block_dim, tiling_key, tiling, workspace, values, keep_going
        )

    def time(
        self,
        inputs: Sequence[np.ndarray | list[np.ndarray] | int | None],
        outputs: Sequence[np.ndarray | list[np.ndarray] | int | None],
        *,
        block_dim: int = 1,
        tiling_key: int = 0,
        tiling: Any = None,
        workspace: int | None = None,
        values: Sequence[Any] = (),
        l2: str = "cold",
        keep_going: bool = False,
    ) -> Launch:
        """Like launch(), but only times the kernel: nothing is computed, and memory is not checked.

        A buffer may be given as its size in bytes, and then reads as zeros.
        """
        options = _runtime.options(self._chip, _runtime.timing_options(l2), trace_only=True)
        return self._launch(
            options, inputs, outputs, block_dim, tiling_key, tiling, workspace, values, keep_going
        )

    def _launch(
        self,
        options: Any,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        block_dim: int = 1,
        tiling_key: int = 0,
        tiling: Any = None,
        workspace: int | None = None,
        values: Sequence[Any] = (),
        keep_going: bool = False,
    ) -> Launch:
        pointers = _arguments.tensors(inputs, outputs, sizes_allowed=options.contents.trace_only)
        pointers += self._trailing(len(pointers), tiling, workspace)
        buffers = _arguments.flattened(self._with_values(pointers, values))
        call = _runtime.KernelCall(
            self._name.encode(),
            self._library,
            len(buffers),
            (_runtime.Buffer * len(buffers))(*buffers),
            whole("block_dim", block_dim, 1, _MOST_BLOCKS),
            whole("tiling_key", tiling_key, 0, 2**64 - 1),
            self._strict,
            bool(keep_going),
            len(self._waived),
            (ctypes.c_char_p * len(self._waived))(*map(str.encode, self._waived)),
            self._auto_sync,
        )
        return _runtime.to_launch(_runtime.ask("MsOpsSimLaunchKernel", ctypes.byref(call), options))

    def _trailing(self, tensor_count: int, tiling: Any, workspace: int | None) -> list[Argument]:
        """The workspace and the tiling data: both if the kernel has room for both, else what was given."""
        pointer_count = sum(parameter.kind == "P" for parameter in self._parameters)
        takes_both = pointer_count == tensor_count + 2
        buffers = []
        if takes_both or workspace is not None:
            size = self._system_workspace_bytes + whole("workspace", workspace or 0, 0, 2**48)
            buffers.append(_arguments.sized("workspace", Role.WORKSPACE, size))
        if takes_both or tiling is not None:
            buffers.append(_arguments.of_bytes("tiling", Role.TILING, b"" if tiling is None else tiling))
        if tensor_count + len(buffers) != pointer_count:
            kind = "arguments" if pointer_count == len(self._parameters) else "pointers"
            extras = "".join(f" and the {buffer.name.decode()}" for buffer in buffers)
            raise ValueError(f"{self._name} takes {pointer_count} {kind}; got {tensor_count} arrays{extras}")
        return [[buffer] for buffer in buffers]

    def _with_values(self, pointers: list[Argument], values: Sequence[Any]) -> list[Argument]:
        places = [place for place, parameter in enumerate(self._parameters) if parameter.kind != "P"]
        if not isinstance(values, list | tuple):
            raise TypeError(f"values is {values!r}; it must be a list")
        if len(values) != len(places):
            raise ValueError(f"{self._name} takes {len(places)} arguments by value; values has {len(values)}")
        arguments = list(pointers)
        for index, (place, given) in enumerate(zip(places, values, strict=True)):
            arguments.insert(place, _arguments.by_value(f"values[{index}]", self._parameters[place], given))
        return arguments
