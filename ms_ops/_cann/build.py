"""Builds the vendor package with CANN, through the top-level CMakeLists.txt."""

from __future__ import annotations

import importlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from . import package
from .toolkit import Toolkit

_SOURCES = ("CMakeLists.txt", "cmake", "op_host", "op_kernel")
_LINES_SHOWN = 40  # Enough for a compiler's error and the make messages after it.


class BuildError(RuntimeError):
    """CANN's build failed. The message ends with its last output."""


def build(
    toolkit: Toolkit, sources: Path, families: Sequence[str], target: Path, jobs: int | None = None
) -> None:
    """Replaces `target` with a package for those chips. If anything fails, `target` stays as it was."""
    _check_replaceable(target)
    # CANN's scripts neither quote paths nor notice changed kernels, so each build gets a fresh, plain folder.
    work = Path(tempfile.mkdtemp(prefix="ms_ops_build_"))
    for name in _SOURCES:
        (shutil.copytree if (sources / name).is_dir() else shutil.copy)(sources / name, work / name)
    out = work / "build_out"
    options = {
        "CMAKE_BUILD_TYPE": "Release",
        "ASCEND_CANN_PACKAGE_PATH": toolkit.root,
        "ASCEND_COMPUTE_UNIT": ";".join(families),
        "ASCEND_PYTHON_EXECUTABLE": sys.executable,
    }
    parallel = f"-j{jobs or len(os.sched_getaffinity(0))}"
    for step in (
        [
            "-S",
            work,
            "-B",
            out,
            "-G",
            "Unix Makefiles",
            *(f"-D{name}={value}" for name, value in options.items()),
        ],
        ["--build", out, parallel, "--target", "binary"],
        ["--build", out, parallel],
        ["--install", out, "--prefix", work / "staged"],
    ):
        _run([_cmake(), *map(str, step)], _environment(toolkit), work / "build.log")

    built = work / "staged/packages/vendors/ms_ops"
    _check_complete(built, work, families)
    package.stamp(built, work, toolkit.version)
    install(built, target)
    shutil.rmtree(work, ignore_errors=True)


def install(built: Path, target: Path) -> None:
    """Copies a package, its links as files, and swaps it in by renaming."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".ms_ops_") as beside:
        draft = shutil.copytree(built, Path(beside, "new"), copy_function=shutil.copy)
        if target.exists():
            target.rename(Path(beside, "old"))
        draft.rename(target)


def _check_replaceable(target: Path) -> None:
    elsewhere = "set MS_OPS_VENDOR_PATH to another folder"
    if target.exists() and not package.is_ours(target) and (target.is_file() or any(target.iterdir())):
        raise BuildError(f"{target} holds something other than our vendor package: remove it, or {elsewhere}")
    existing = next(folder for folder in target.parents if folder.exists())
    if not os.access(existing, os.W_OK):
        raise BuildError(f"{existing} cannot be written: {elsewhere}")


def _check_complete(built: Path, work: Path, families: Sequence[str]) -> None:
    """Some of CANN's steps report a failure and go on."""
    for entry in sorted(work.glob("op_kernel/*.cpp")):
        for family in families:
            if not any(built.glob(f"op_impl/ai_core/tbe/kernel/{family}/{entry.stem}/*.o")):
                raise BuildError(f"CANN built no {family} kernel from {entry.name}: see {work / 'build.log'}")


def _cmake() -> str:
    try:  # pip's `cmake` command is a Python script, which would not find its package in _environment().
        return str(Path(importlib.import_module("cmake").CMAKE_BIN_DIR, "cmake"))
    except (ImportError, AttributeError):
        if path := shutil.which("cmake"):
            return path
    raise BuildError("cmake was not found: pip install cmake")


def _environment(toolkit: Toolkit) -> dict[str, str]:
    """CANN's kernel compiler is written in Python. pip hides its packages, and the user's, from us."""
    environment = dict(os.environ, ASCEND_HOME_PATH=str(toolkit.root))
    inherited = environment.get("PYTHONPATH", "").split(os.pathsep)
    kept = [path for path in inherited if path and not re.search(r"pip-build-env-[^/]*/site$", path)]
    if len(kept) < len(list(filter(None, inherited))):
        environment.pop("PYTHONNOUSERSITE", None)
    own = toolkit.folders("python/site-packages") + toolkit.folders("opp/built-in/op_impl/ai_core/tbe")
    environment["PYTHONPATH"] = os.pathsep.join([*map(str, own), *kept])
    return environment


def _run(command: list[str], environment: dict[str, str], log: Path) -> None:
    last_lines: deque[str] = deque(maxlen=_LINES_SHOWN)
    process = subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    with process, log.open("a") as copy:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            copy.write(line)
            last_lines.append(line)
    if process.returncode:
        raise BuildError(f"CANN's build failed. All its output is in {log}, and ends:\n{''.join(last_lines)}")
