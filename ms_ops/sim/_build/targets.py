"""What the simulator builds: its runtime, an operator's host code, and one variant of a kernel."""

import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from .compiler import Compiler, Unit
from .missing import MissingHeaderError
from .store import BuildError, Store, default_folder

_RUNTIME_FOLDERS = ("core", "host", "reg", "timing")
_RUNTIME_SONAME = "-Wl,-soname,libms_ops_sim.so"
# Kernels round every step, and view one buffer as several types.
_DEVICE_FLAGS = ("-std=c++17", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing")
# The arithmetic lives in the runtime, so optimising a kernel would double its build and gain little.
# Counts and strides are int64_t here, so braces may narrow a value that fits CANN's own field.
_KERNEL_FLAGS = (*_DEVICE_FLAGS, "-O0", "-fvisibility=hidden", "-Wno-narrowing")
_HOST_FLAGS = ("-std=c++11", "-fPIC", "-O0", "-ffp-contract=off", "-fvisibility=hidden")  # CANN uses C++11.
_MOST_JOBS = 8  # A compiler takes a few hundred megabytes.

_EXPORT = 'extern "C" __attribute__((visibility("default"))) const ::sim::Kernel'
_PART_OF_THE_API = re.compile(r"((lib|impl|basic_api|adv_api)/(\w+/)*|kernel_operator_)\w+\.h")
_OP_ADD = re.compile(r"^\s*OP_ADD\(\s*(\w+)", re.M)


def _compiler(root: Path, before_compiling: Callable[[], None] = lambda: None) -> Compiler:
    return Compiler(root, Store(default_folder()), before_compiling)


def _vector_flags() -> tuple[str, ...]:
    """Named one by one, unlike -march=native, so that they key a cache that several machines share."""
    wanted = ("avx2", "f16c", "fma")
    try:
        with open("/proc/cpuinfo") as lines:
            present = next((line.split() for line in lines if line.startswith("flags")), [])
    except OSError:
        return ()
    return tuple(f"-m{feature}" for feature in wanted) if set(wanted) <= set(present) else ()


def _joined_unit(compiler: Compiler, root: Path, folder: str, flags: Sequence[str]) -> Unit:
    """A folder's sources build several times faster as one unit."""
    sources = sorted(root.glob(f"{folder}/*.cpp"))
    text = "".join(f'#include "{compiler.spell(source)}"\n' for source in sources)
    return Unit(folder, text, ".o", flags, ("sim", "sim/include"))


def runtime(root: Path) -> Path:
    """The library that executes, checks and times kernels."""
    from concurrent.futures import ThreadPoolExecutor  # Slow to import, and of no use to the other targets.

    first = threading.Lock()

    def announce() -> None:
        if first.acquire(blocking=False):
            print(
                "ms_ops: compiling the Ascend simulator; later runs will reuse it",
                file=sys.stderr,
                flush=True,
            )

    compiler = _compiler(root, announce)
    flags = (*_DEVICE_FLAGS, "-O3", "-fno-math-errno", "-fno-semantic-interposition", *_vector_flags())
    sources = [source for folder in _RUNTIME_FOLDERS for source in sorted(root.glob(f"sim/{folder}/*.cpp"))]
    if not sources:
        raise BuildError(f"the simulator's sources are missing from {root / 'sim'}: reinstall ms_ops")
    paths = [compiler.spell(source) for source in sources]
    units = [Unit(path, f'#include "{path}"\n', ".o", flags, ("sim", "sim/include")) for path in paths]
    # Few kernels spend time in the library's calls.
    units.insert(0, _joined_unit(compiler, root, "sim/library", (*_DEVICE_FLAGS, "-Og", *_vector_flags())))
    units.insert(0, _joined_unit(compiler, root, "sim/cube", flags))
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_JOBS)) as pool:
        objects = list(pool.map(compiler.compile, units))
    return compiler.link("the simulator", objects, (_RUNTIME_SONAME, "-Wl,-Bsymbolic", "-pthread", "-ldl"))


def host_sources(project: Path) -> dict[str, Path]:
    """Each op type that the project's op_host/ registers, and the file that does."""
    files = sorted(project.glob("op_host/*.cpp"))
    return {op_type: file for file in files for op_type in _OP_ADD.findall(file.read_text(errors="replace"))}


def host_library(root: Path, project: Path, op_type: str) -> Path:
    """The OpDef, inference and tiling of one operator."""
    sources = host_sources(project)
    if op_type not in sources:
        known = ", ".join(sources) or "none"
        raise BuildError(
            f"no file in {project / 'op_host'} registers {op_type}; the operators there: {known}"
        )
    compiler = _compiler(root)
    path = compiler.spell(sources[op_type])
    return compiler.compile(Unit(path, f'#include "{path}"\n', ".so", _HOST_FLAGS, ("sim/host/include",), uses_stand_ins=True))


def kernel(root: Path, source: Path, entry: str, macros: Sequence[str], include_dirs: Sequence[Path]) -> Path:
    """One variant of a kernel: `source` under the macros of a chip and of a dtype row."""
    if not source.is_file():
        raise BuildError(f"there is no kernel source {source}")
    compiler = _compiler(root)
    path = compiler.spell(source)
    folders = (*map(compiler.spell, include_dirs), "sim/include", "sim")
    # An empty library under the runtime's name: the kernel binds to whichever runtime is loaded, without
    # the runtime's symbols going global, and outlives a change to it.
    empty = compiler.compile(Unit("an empty file", "", ".o", ("-fPIC",), ()))
    placeholder = compiler.link("an empty library", [empty], (_RUNTIME_SONAME,))

    def side(symbol: str, side_macros: Sequence[str], library: Path) -> Path:
        text = f'#include "{path}"\n{_EXPORT} {symbol} = SIM_KERNEL({entry});\n'
        libraries = tuple(dict.fromkeys((placeholder, library)))
        unit = Unit(path, text, ".so", _KERNEL_FLAGS, folders, side_macros, libraries, uses_stand_ins=True)
        try:
            return compiler.compile(unit)
        except MissingHeaderError as error:
            if not _PART_OF_THE_API.fullmatch(error.header):
                raise
        return _compile_with_aliases(compiler, unit)

    vector_side = side("sim_kernel", macros, placeholder)
    if b"UseCubeCores" not in vector_side.read_bytes():
        return vector_side
    # Loading the cube cores' library also loads the vector cores'.
    return side("sim_cube_kernel", (*macros, "SIM_ON_CUBE_CORES=1"), vector_side)


def _compile_with_aliases(compiler: Compiler, unit: Unit) -> Path:
    """CANN spreads its API over hundreds of headers. Each that a kernel names becomes one for all of ours."""
    aliases = default_folder() / "aliases"
    tried = set()
    while True:
        try:
            return compiler.compile(unit._replace(include_dirs=(*unit.include_dirs, str(aliases))))
        except MissingHeaderError as error:
            alias = aliases / error.header
            if not _PART_OF_THE_API.fullmatch(error.header) or error.header in tried:
                raise
            tried.add(error.header)
            Store(alias.parent).get(alias.name, lambda file: file.write_text('#include "kernel_operator.h"\n'))


def snake_case(op_type: str) -> str:
    """How CANN names an operator's files and its kernel function."""
    return re.sub(r"(?<!^)(?=[A-Z])", "_", op_type).lower()


def operator_kernel(root: Path, project: Path, op_type: str, macros: Sequence[str]) -> Path:
    name = snake_case(op_type)
    return kernel(root, project / "op_kernel" / f"{name}.cpp", name, macros, ())
