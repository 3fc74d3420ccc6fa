"""What a bug report should say about this installation, and what is wrong with it."""

import ctypes
import importlib.metadata
import os
import platform
import shlex
import shutil
from collections.abc import Callable
from typing import NamedTuple

import mindspore as ms
import numpy as np

from ms_ops._cann import package, toolkit
from ms_ops._core import cpu_library, sources
from ms_ops._runtime import binding, npu
from ms_ops._runtime.npu import vendor
from ms_ops.sim import _session
from ms_ops.sim._build.targets import host_sources, snake_case


class Finding(NamedTuple):
    subject: str
    text: str
    is_problem: bool


def examine() -> list[Finding]:
    """Each probe returns what it found, or raises what is wrong and how to mend it."""
    probes: dict[str, Callable[[], str]] = {
        "ms_ops": lambda: f"{version()} in {cpu_library.PATH.parent}",
        "Python": lambda: f"{platform.python_version()} on {platform.system()} {platform.machine()}",
        "MindSpore": lambda: ms.__version__,
        "NumPy": lambda: np.__version__,
        "device": _device,
        "route": route,
        "CPU kernels": _cpu_kernels,
        "C++ compiler": _compiler,
        "CANN": _cann,
        "vendor package": _vendor_package,
    }
    findings = []
    for subject, probe in probes.items():
        try:
            findings.append(Finding(subject, probe(), False))
        except (ImportError, OSError, RuntimeError, ValueError) as error:
            findings.append(Finding(subject, str(error).removeprefix("ms_ops: "), True))
    return findings


def table(findings: list[Finding]) -> str:
    return "\n".join(
        f"{subject:<16}{'PROBLEM: ' * is_problem}{text}" for subject, text, is_problem in findings
    )


def version() -> str:
    try:
        return importlib.metadata.version("ms_ops")
    except importlib.metadata.PackageNotFoundError:
        return "(not installed)"


def route() -> str:
    if binding.on_ascend():
        return "aclnn, into the vendor package"
    chip = _session.active_chip()
    return f"the AscendC kernels, on a simulated {chip.soc}" if chip else "the CPU kernels"


def _device() -> str:
    cann = _toolkit_or_none()
    soc = cann.attached_soc() if cann else None
    if binding.on_ascend():
        return f"Ascend: {soc or npu.chip().family}"
    return f"CPU, although there is an {soc}" if soc else "CPU"


def _cpu_kernels() -> str:
    library = cpu_library.load()
    cpu_library.check_admitted()

    def ask(name: str) -> str:
        return (ctypes.CFUNCTYPE(ctypes.c_char_p)((name, library))() or b"").decode()

    if error := ask("MsOpsCpuSettingsError"):
        raise ValueError(error)
    isas = ask("MsOpsCpuSupportedIsas").replace(" ", ", ")
    return f"instruction set {ask('MsOpsCpuIsa')} (of {isas}), {library.MsOpsCpuThreads()} threads"


def _compiler() -> str:
    if binding.on_ascend():
        if path := shutil.which("g++"):
            return path
        raise FileNotFoundError(
            "g++ was not found, and MindSpore runs it to call aclnn operators: install it"
        )
    name = shlex.split(os.environ.get("CXX") or "c++")[0]
    return shutil.which(name) or f"{name} was not found; only the simulator needs it"


def _toolkit_or_none() -> toolkit.Toolkit | None:
    try:
        return toolkit.find()
    except FileNotFoundError:
        return None  # _cann() reports it.


def _cann() -> str:
    if cann := toolkit.find():
        return f"{cann.version} in {cann.root}"
    if binding.on_ascend():
        raise FileNotFoundError(f"not found: {toolkit.HOW_TO_SET_UP}")
    return f"not found; to use an NPU, {toolkit.HOW_TO_SET_UP}"


def _vendor_package() -> str:
    folder = package.location()
    if binding.on_ascend():
        vendor.usable_folder()
        for op_type in host_sources(sources.root()):
            package.operator(folder, npu.chip().family, op_type, snake_case(op_type))
    elif not folder.exists():
        return "none; only an NPU needs it"
    else:
        package.check(folder, sources.root(), None)
    chips = ", ".join(package.families(folder))
    return f"for {chips}, built by CANN {package.built_from(folder).get('cann')}, in {folder}"
