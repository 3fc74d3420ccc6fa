"""Lays out a CANN installation whose libraries run on host memory."""

import importlib.util
import os
import re
import subprocess
from pathlib import Path

from ms_ops._core.sources import root

HERE = Path(__file__).resolve().parent
MINDSPORE = Path(importlib.util.find_spec("mindspore").origin).parent
PLUGINS = ("libmindspore_ascend.so.2", "ascend/libmindspore_graph_ir.so", "ascend/libhccl_plugin.so")
OPENED_BY_NAME = ("libacl_op_compiler.so", "libacl_tdt_channel.so", "libdummy_tls.so")
LOOKED_UP = (
    "aclDestroyTensor aclDestroyScalar aclDestroyIntArray aclDestroyFloatArray aclDestroyBoolArray "
    "aclDestroyTensorList aclDestroyAclOpExecutor aclSetAclOpExecutorRepeatable aclSetDynamicTensorAddr "
    "aclnnInit aclnnFinalize HcclSetConfig"
).split()


def compile_library(output, *arguments):
    command = [os.environ.get("CXX", "g++"), "-std=c++17", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    command += ["-D_GLIBCXX_USE_CXX11_ABI=0", f"-I{HERE}", f"-I{root()}", "-o", output, *arguments]
    output.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(command, check=True)


def _wanted_by_mindspore():
    """The libraries and the symbols that its plugin links to or looks up."""
    plugins = [MINDSPORE / "lib/plugin" / name for name in PLUGINS]
    report = subprocess.run(["ldd", "-r", *plugins], capture_output=True, text=True).stdout
    libraries = set(re.findall(r"(\S+) => not found", report))
    symbols = {name for name in re.findall(r"undefined symbol: (\w+)", report) if not re.match("_?Py", name)}
    for header in MINDSPORE.glob("include/mindspore/ccsrc/plugin/ascend/*/symbol_interface/acl*.h"):
        symbols.update(re.findall(r"^[A-Z_]+\((acl\w+)", header.read_text(), re.MULTILINE))
    return libraries | set(OPENED_BY_NAME), symbols | set(LOOKED_UP)


def install(folder):
    """Returns the installation's root. MindSpore finds it by its name."""
    cann = folder / "cann"
    for name in ("lib64", "include/acl", "opp/vendors", "compiler"):
        (cann / name).mkdir(parents=True)
    (cann / "include/acl/acl_base.h").write_text("#include <cstdint>\n")
    (cann / "compiler/version.info").write_text("Version=9.1.0\n")

    libraries, symbols = _wanted_by_mindspore()
    stubs = folder / "stubs.c"  # Weak, so that runtime.cpp and aclnn.cpp take precedence.
    aliases = (f'long {name}(void) __attribute__((weak, alias("succeed")));' for name in sorted(symbols))
    stubs.write_text("\n".join(["static long succeed(void) { return 0; }", *aliases, ""]))
    subprocess.run([os.environ.get("CC", "gcc"), "-c", "-fPIC", stubs], cwd=folder, check=True)
    runtime = cann / "lib64/libascendcl.so"
    compile_library(runtime, HERE / "runtime.cpp", HERE / "aclnn.cpp", folder / "stubs.o")
    for name in libraries - {runtime.name}:
        runtime.with_name(name).symlink_to(runtime.name)
    compile_library(cann / "lib64/libopapi.so", HERE / "builtins.cpp", "-Wl,--no-as-needed", runtime)
    return cann


def environment(cann, soc):
    """What CANN's set_env.sh would set, and the chip to be."""
    return {
        "STANDIN_SOC": soc,
        "ASCEND_HOME_PATH": str(cann),
        "ASCEND_OPP_PATH": str(cann / "opp"),
        "LD_LIBRARY_PATH": str(cann / "lib64"),
        "MS_ALLOC_CONF": "enable_vmm:False",
    }
