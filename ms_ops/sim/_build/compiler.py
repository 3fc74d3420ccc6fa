"""The C++ compiler behind a cache. A result's name is a digest of all that went into it."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from .includes import fingerprint
from .missing import explain
from .store import BuildError, Store

_SEARCH_PATH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
# A kernel's file often ends in a host function that launches it. Without this part, that is a plain call.
_LAUNCH = re.compile(rb"<<<[^;\"]*?>>>(?=\s*\()")
# What __cube__ and __mix__ expand to, up to the start of the function's body.
_CORES = re.compile(rb"__attribute__\(\(sim_cores\(([^()]*)\)\)\)([^;{]*\{)")
_ERROR_LINES = 60  # A template error runs to thousands of lines; the first ones name the cause.


class Unit(NamedTuple):
    """One translation unit, and what to make of it."""

    label: str  # Names it in an error.
    text: str  # The top-level source: an #include of the real one, and any glue.
    suffix: str  # ".o" or ".so".
    flags: Sequence[str]
    include_dirs: Sequence[str]
    macros: Sequence[str] = ()  # NAME=value
    libraries: Sequence[Path] = ()  # Entries of the same store.
    uses_stand_ins: bool = False  # For CANN's headers, so an unknown name may be one that they lack.


def _find_command() -> list[str]:
    if chosen := os.environ.get("CXX", "").strip():
        program, *arguments = shlex.split(chosen)
        if found := shutil.which(program):
            return [os.path.abspath(found), *arguments]
        raise BuildError(f"the simulator needs a C++17 compiler, and CXX is {chosen!r}, which was not found")
    for program in ("c++", "g++", "clang++"):
        if found := shutil.which(program):
            return [os.path.abspath(found)]
    raise BuildError("the simulator needs a C++17 compiler: install g++ or clang++, or name one in CXX")


def _identify(word: str) -> object:
    """For a program, what changes when it is upgraded. Asking for its version would cost a process."""
    if not (program := shutil.which(word)):
        return word
    status = os.stat(program)
    return os.path.basename(word), os.path.realpath(program), status.st_size, status.st_mtime_ns


class Compiler:
    """Paths are relative to `base` where they can be, so that copies of the sources share entries."""

    def __init__(self, base: Path, store: Store, before_compiling: Callable[[], None] = lambda: None) -> None:
        self._base, self._store, self._before_compiling = base, store, before_compiling
        self._command = _find_command()
        self._identity = os.uname().machine, [_identify(word) for word in self._command]

    def spell(self, path: Path) -> str:
        path = path.resolve()
        return str(path.relative_to(self._base) if path.is_relative_to(self._base) else path)

    def compile(self, unit: Unit) -> Path:
        """The built unit. It is keyed by its preprocessed text, so an unused macro or header is no change.

        Preprocessing is slow, so a shortcut leads to the same entry from the unprocessed files.
        """
        shortcut = self._shortcut(unit)
        if (
            shortcut
            and (known := self._store.find(shortcut))
            and (built := self._store.find(known.read_text()))
        ):
            return built
        options = [*(f"-I{folder}" for folder in unit.include_dirs), *(f"-D{macro}" for macro in unit.macros)]
        source = self._run(
            unit.label, [*unit.flags, *options, "-E", "-x", "c++", "-"], os.fsencode(unit.text), unit.uses_stand_ins
        )
        if unit.uses_stand_ins:
            source = _LAUNCH.sub(lambda launch: b"\n" * launch[0].count(b"\n"), source)
            source = _CORES.sub(rb"\2 ::sim::DeclareCores<\1>();", source)
        libraries = [library.name for library in unit.libraries]
        name = self._name(unit.suffix, unit.flags, libraries, hashlib.sha256(source).digest())

        def write(output: Path) -> None:
            self._before_compiling()
            kind = ["-c"] if unit.suffix == ".o" else ["-shared", "-Wl,--no-as-needed"]
            # By name, so that the cache can be moved.
            linked = [f"-L{self._store.folder}", "-Wl,-rpath,$ORIGIN", *(f"-l:{one}" for one in libraries)]
            # The very text that was hashed is compiled: a file edited meanwhile cannot slip in.
            arguments = [*unit.flags, *kind, "-pipe", "-x", "c++-cpp-output", "-", *(linked if libraries else ())]
            self._run(unit.label, [*arguments, "-o", str(output)], source, unit.uses_stand_ins)

        built = self._store.get(name, write)
        if shortcut and shortcut == self._shortcut(unit):
            self._store.get(shortcut, lambda output: output.write_text(name))
        return built

    def link(self, label: str, objects: Sequence[Path], flags: Sequence[str]) -> Path:
        """A shared library of `objects`, which are entries of the same store."""
        name = self._name(".so", [entry.name for entry in objects], flags)
        arguments = ["-shared", *map(str, objects), *flags, "-o"]
        return self._store.get(name, lambda output: self._run(label, [*arguments, str(output)]))

    def _name(self, suffix: str, *ingredients: object) -> str:
        return hashlib.sha256(repr((self._identity, ingredients)).encode()).hexdigest()[:32] + suffix

    def _shortcut(self, unit: Unit) -> str | None:
        if any(word.startswith(("-I", "-i")) for word in self._command):
            return None  # CXX brings headers of its own, which only the preprocessor can follow.
        variables = [os.environ.get(variable, "") for variable in _SEARCH_PATH_VARIABLES]
        folders = [*unit.include_dirs, *filter(None, os.pathsep.join(variables).split(os.pathsep))]
        content = fingerprint(os.fsencode(unit.text), str(self._base), folders)
        libraries = [library.name for library in unit.libraries]
        return content and self._name(
            ".key", content, unit.suffix, unit.flags, folders, unit.macros, libraries
        )

    def _run(self, label: str, arguments: Sequence[str], source: bytes = b"", brief: bool = False) -> bytes:
        done = subprocess.run([*self._command, *arguments], input=source, capture_output=True, cwd=self._base)
        if done.returncode:
            output = done.stderr.decode(errors="replace")
            if brief and (cause := explain(output)):
                raise cause
            lines = output.splitlines() or [f"{self._command[0]} ended with status {done.returncode}"]
            raise BuildError("\n".join([f"{label} does not compile:", *lines[:_ERROR_LINES]]))
        return done.stdout
