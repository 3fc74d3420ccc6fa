"""Says what a run was measured on."""

import ctypes
import importlib.metadata
import platform
import re
from pathlib import Path

from ms_ops._core import cpu_library


def _version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "absent"


def machine(*peers: str) -> str:
    library = cpu_library.load()
    library.MsOpsCpuIsa.restype = ctypes.c_char_p
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M))
    details = ", ".join(
        f"{key} {fields[key]}" for key in ("cpu family", "model", "CPU part") if key in fields
    )
    versions = [f"MindSpore {_version('mindspore')}", *(f"{peer} {_version(peer)}" for peer in peers)]
    return (
        f"Measured on {fields.get('model name', platform.machine())} ({details}), with"
        f" {library.MsOpsCpuThreads()} threads and `{library.MsOpsCpuIsa().decode()}`."
        f" {', '.join(versions)}, {' '.join(platform.libc_ver())}."
    )
