"""Runs clang as a front end, and reads its diagnostics."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

_HEADING = re.compile(r"^(?:(.+?):(\d+):\d+: |[\w+.-]+: )?(fatal error|error|warning|note): (.*)$")
_EVERY_DIAGNOSTIC = ("-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fshow-overloads=best")
_NO_EXTRAS = ("-fno-spell-checking", "-fno-crash-diagnostics", "-fno-caret-diagnostics")


@dataclass(frozen=True)
class Diagnostic:
    file: Path | None
    line: int
    is_error: bool
    message: str
    notes: tuple[Diagnostic, ...] = ()

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}: " if self.file else ""
        return "\n    ".join((place + self.message, *map(str, self.notes)))


def executable(name: str = "clang++") -> str:
    """CANN's device compiler is a clang, so clang is the nearest judge of what it accepts."""
    if not (path := shutil.which(name)):
        raise FileNotFoundError(
            f"{name} was not found: install clang and its tools (apt install clang clang-tools)"
        )
    return path


def diagnose(arguments: Sequence[str | Path]) -> list[Diagnostic]:
    command = [executable(), *_EVERY_DIAGNOSTIC, *_NO_EXTRAS, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    diagnostics = parse(done.stderr)
    crashed = done.returncode not in (0, 1)
    if crashed or (done.returncode and not any(found.is_error for found in diagnostics)):
        raise RuntimeError(f"clang ended with status {done.returncode}:\n{done.stderr[-2000:]}")
    return diagnostics


def parse(output: str) -> list[Diagnostic]:
    diagnostics: list[Diagnostic] = []
    for line in output.splitlines():
        if not (heading := _HEADING.match(line)):
            continue
        file, number, kind, message = heading.groups()
        path = Path(os.path.normpath(file)) if file else None
        found = Diagnostic(path, int(number or 0), kind.endswith("error"), message)
        if kind != "note":
            diagnostics.append(found)
        elif diagnostics:
            diagnostics[-1] = replace(diagnostics[-1], notes=(*diagnostics[-1].notes, found))
    return diagnostics
