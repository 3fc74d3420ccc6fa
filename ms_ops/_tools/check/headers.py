"""Checks sources against CANN's own headers, with a host compiler. This is not a device compile."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ms_ops._cann.toolkit import Toolkit
from ms_ops._tools.check import clang
from ms_ops._tools.check.clang import Diagnostic
from ms_ops._tools.check.variants import Variant, chip_macros

_HERE = Path(__file__).resolve().parent
HOW_TO_GET_950 = (
    "use CANN 9, or set MS_OPS_ASC_DEVKIT and MS_OPS_ASC_TOOLS to checkouts of asc-devkit and asc-tools"
)
# CANN's headers narrow, and return the result of an intrinsic that may be declared without its type.
_WARNINGS = ("-Wall", "-Wno-unknown-pragmas", "-Wno-error=c++11-narrowing", "-Wno-error=return-type")
_OLD_ABI = "-D_GLIBCXX_USE_CXX11_ABI=0"
_CPU_DEBUG = ("-D__CCE_KT_TEST__=1", "-DASCENDC_CPU_DEBUG=1", "-DASCENDC_DEBUG=1")
_API_FOLDERS = ("", "include", "include/basic_api", "impl/basic_api", "include/adv_api", "include/utils")
_API_FOLDERS_BEFORE_8_5 = ("basic_api", "basic_api/impl", "basic_api/interface", "highlevel_api")


@dataclass(frozen=True)
class KernelHeaders:
    """One version of the AscendC headers."""

    description: str
    folders: tuple[Path, ...]
    untyped_intrinsics: set[str] = field(default_factory=set)  # Declarations, added as they are missed.

    @classmethod
    def installed(cls, toolkit: Toolkit) -> KernelHeaders:
        names = ["tools/cpudebug/include", "tools/tikicpulib/lib/include"]
        names += [f"asc/{name}" for name in _API_FOLDERS]
        names += [f"ascendc/include/{name}" for name in _API_FOLDERS_BEFORE_8_5] + ["include"]
        folders = tuple(folder for name in names for folder in toolkit.folders(name))
        return cls(f"CANN {toolkit.version}", folders)

    @classmethod
    def from_source(cls, devkit: Path, tools: Path, toolkit: Toolkit) -> KernelHeaders:
        """From checkouts of asc-devkit and asc-tools. The toolkit adds the few headers that they generate."""
        for folder, file in ((devkit, "include/kernel_operator.h"), (tools, "cpudebug/include/tikicpulib.h")):
            if not (folder / file).is_file():
                raise FileNotFoundError(f"{folder} has no {file}")
        folders = [tools / "cpudebug/include", *(devkit / name for name in _API_FOLDERS), _HERE]
        folders += toolkit.folders("include") + toolkit.folders("ascendc/include/highlevel_api")
        return cls("asc-devkit's sources, without the intrinsics' prototypes", tuple(folders))

    @property
    def declare_intrinsics(self) -> bool:
        return _HERE not in self.folders

    def know(self, chip: str) -> bool:
        names = {"ascend310p": ["dav_m200"], "ascend950": ["dav_3510", "dav_c310"]}.get(chip, ["dav_c220"])
        return any((folder / name).is_dir() for folder in self.folders for name in names)


class KernelChecker:
    """Checks kernels for one chip."""

    def __init__(self, headers: KernelHeaders, chip: str, scratch: Path) -> None:
        self._headers = headers
        self._options = ["-std=c++17", _OLD_ABI, *_CPU_DEBUG, *chip_macros(chip), *_WARNINGS]
        self._options += [f"-I{folder}" for folder in headers.folders]
        generated = _HERE / "generated.h"
        if any(folder.match("impl/basic_api") for folder in headers.folders):
            # The newer headers use names before they declare them. clang cannot precompile them so.
            self._prelude = ["-fdelayed-template-parsing", "-include", str(generated)]
            return
        parsed = scratch / f"{chip}.pch"  # Parsing the headers takes most of the time: do it once.
        if faults := self._faults("-xc++-header", generated, "-o", parsed):
            raise RuntimeError(f"the headers of {headers.description} do not compile: {faults[0]}")
        self._prelude = ["-include-pch", str(parsed)]

    def check(self, variant: Variant) -> list[Diagnostic]:
        """Several threads may call it at once."""
        arguments: list[str | Path] = [*variant.dtype_macros(), "-fsyntax-only", variant.source]
        if self._headers.declare_intrinsics:
            return self._faults(*self._prelude, *arguments)
        while True:  # Each pass declares the intrinsics that the pass before it missed.
            declared = set(self._headers.untyped_intrinsics)
            with tempfile.NamedTemporaryFile("w", suffix=".h") as untyped:
                print(*sorted(declared), sep="\n", file=untyped, flush=True)
                faults = self._faults("-include", untyped.name, *self._prelude, *arguments)
            if not (missed := self._missed_intrinsics(faults) - declared):
                return faults
            self._headers.untyped_intrinsics.update(missed)

    def _faults(self, *arguments: str | Path) -> list[Diagnostic]:
        return _faults(self._headers.folders, clang.diagnose([*self._options, *arguments]))

    def _missed_intrinsics(self, faults: list[Diagnostic]) -> set[str]:
        """Declarations for what CANN's own headers use and nothing declares."""
        in_headers = [fault.message for fault in faults if _lies_in(self._headers.folders, fault.file)]
        return {
            f"constexpr int {name} = 0;"
            if name.isupper()
            else f"template <class... Arguments> long {name}(Arguments&&...) {{ return 0; }}"
            for name in re.findall(r"use of undeclared identifier '(\w+)'", "\n".join(in_headers))
        }


def for_chip(toolkit: Toolkit, chip: str) -> KernelHeaders | None:
    """The toolkit's headers if they know the chip, or else the checkouts that the environment names."""
    installed = KernelHeaders.installed(toolkit)
    if installed.know(chip):
        return installed
    devkit, tools = os.environ.get("MS_OPS_ASC_DEVKIT"), os.environ.get("MS_OPS_ASC_TOOLS")
    if not (devkit and tools):
        return None
    return KernelHeaders.from_source(Path(devkit).resolve(), Path(tools).resolve(), toolkit)


def check_host(toolkit: Toolkit, source: Path) -> list[Diagnostic]:
    """As C++11, which is how CANN's code generation compiles it."""
    folders = toolkit.folders("include") + toolkit.folders("ascendc/include/highlevel_api")
    options = ["-std=c++11", _OLD_ABI, *_WARNINGS, *(f"-I{folder}" for folder in folders)]
    return _faults(folders, clang.diagnose([*options, "-fsyntax-only", source]))


def _lies_in(folders: Sequence[Path], file: Path | None) -> bool:
    return file is not None and any(file.is_relative_to(folder) for folder in folders)


def _faults(folders: Sequence[Path], diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Errors, warnings about our code, and deprecations: that is how CANN marks a call that a chip lacks."""
    return [
        found
        for found in diagnostics
        if found.is_error
        or not _lies_in(folders, found.file)
        or ("deprecated" in found.message and any(not _lies_in(folders, note.file) for note in found.notes))
    ]
