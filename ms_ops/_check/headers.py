"""Checks sources against CANN's own headers, with a host compiler. This is not a device compile."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ms_ops._cann.toolkit import Toolkit
from ms_ops._check import clang
from ms_ops._check.clang import Diagnostic
from ms_ops._check.variants import Variant, chip_macros

_HERE = Path(__file__).resolve().parent
HOW_TO_GET_950 = (
    "use CANN 9, or set MS_OPS_ASC_DEVKIT and MS_OPS_ASC_TOOLS to checkouts of asc-devkit and asc-tools"
)
_WARNINGS = ("-Wall", "-Wno-unknown-pragmas", "-Wno-error=c++11-narrowing")  # CANN's headers narrow.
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
        self._untyped = scratch / f"{chip}_intrinsics.h"
        self._options: list[str | Path] = [
            "-std=c++17",
            _OLD_ABI,
            *_CPU_DEBUG,
            *chip_macros(chip),
            *_WARNINGS,
        ]
        self._options += [f"-I{folder}" for folder in headers.folders]
        prelude = _HERE / "generated.h"
        if (
            headers.declare_intrinsics and chip != "ascend950"
        ):  # Parsing them takes most of the time: do it once.
            parsed = scratch / f"{chip}.pch"
            if faults := self._faults("-xc++-header", prelude, "-o", parsed):
                raise RuntimeError(f"the headers of {headers.description} do not compile: {faults[0]}")
            self._options += ["-include-pch", parsed]
        else:  # 9.x headers use names before they declare them. clang cannot precompile them so.
            self._options += ["-fdelayed-template-parsing", "-include", self._untyped, "-include", prelude]

    def check(self, variant: Variant) -> list[Diagnostic]:
        while True:
            self._untyped.write_text("\n".join(sorted(self._headers.untyped_intrinsics)) + "\n")
            faults = self._faults(*variant.dtype_macros(), "-fsyntax-only", variant.source)
            if not self._declare_missing(faults):
                return faults

    def _faults(self, *arguments: str | Path) -> list[Diagnostic]:
        return _faults(self._headers.folders, clang.diagnose([*self._options, *arguments]))

    def _declare_missing(self, faults: list[Diagnostic]) -> bool:
        """Declares the intrinsics that CANN's headers turned out to need. Tells whether any was new."""
        if self._headers.declare_intrinsics:
            return False
        declared = self._headers.untyped_intrinsics
        count = len(declared)
        for fault in faults:
            missing = re.match(r"use of undeclared identifier '(\w+)'", fault.message)
            if missing and _lies_in(self._headers.folders, fault.file):
                name = missing[1]
                function = f"template <class... Arguments> long {name}(Arguments&&...) {{ return 0; }}"
                declared.add(f"constexpr int {name} = 0;" if name.isupper() else function)
        return len(declared) > count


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
    options = [
        "-std=c++11",
        "-Werror=c++14-extensions",
        "-Werror=c++17-extensions",
        _OLD_ABI,
        *_WARNINGS,
        *(f"-I{folder}" for folder in folders),
    ]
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
