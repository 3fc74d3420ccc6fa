"""Builds the CPU library and, where there is CANN, the vendor package. The metadata is in pyproject.toml."""

import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
# The simulator, `ms-ops check` and `ms-ops build` compile these on the user's machine.
BUNDLED = ("sim", "op_host", "op_kernel", "cmake", "CMakeLists.txt", "CMakePresets.json")


class BuildPackage(build_py):
    def run(self) -> None:
        if self.editable_mode:
            return super().run()
        bundle = Path(self.build_lib, "ms_ops", "_src")
        shutil.rmtree(bundle.parent, ignore_errors=True)  # Or files deleted since the last build would ship.
        super().run()
        bundle.mkdir()
        for name in BUNDLED:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy2
            copy(ROOT / name, bundle / name)


class BuildLibraries(build_ext):
    def get_ext_filename(self, fullname: str) -> str:
        return fullname.replace(".", os.sep) + ".so"  # MindSpore opens it by path; Python never imports it.

    def build_extension(self, extension: Extension) -> None:
        library = build_cpu_library(ROOT / "build" / "op_cpu")
        replace(library, Path(self.get_ext_fullpath(extension.name)))

    def run(self) -> None:
        super().run()
        # Also for a plain install: Python started in the checkout imports ./ms_ops, not the installed copy.
        self.copy_extensions_to_source()
        vendor = ROOT / "ms_ops" / "_vendor"
        if build_vendor_package(vendor):
            cann("build").install(vendor, Path(self.build_lib, "ms_ops", "_vendor"))

    def copy_extensions_to_source(self) -> None:
        name = self.get_ext_filename(self.extensions[0].name)
        replace(Path(self.build_lib, name), ROOT / name)


def build_cpu_library(folder: Path) -> Path:
    source = ROOT / "op_cpu"
    cache = folder / "CMakeCache.txt"
    if cache.exists() and f"CMAKE_HOME_DIRECTORY:INTERNAL={source}\n" not in cache.read_text():
        shutil.rmtree(folder)  # The checkout has moved.
    options = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}"]
    # Named on each run, since pip installs its build tools in a new place each time.
    options += ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={tool('ninja')}"]
    subprocess.run([tool("cmake"), "-S", source, "-B", folder, *options], check=True)
    subprocess.run([tool("cmake"), "--build", folder, "--target", "ms_ops_cpu"], check=True)
    return folder / "libms_ops_cpu.so"


def build_vendor_package(target: Path) -> bool:
    """For the chips in MS_OPS_CHIPS, or else the attached NPU. Tells whether there is a package to ship."""
    chips = os.environ.get("MS_OPS_CHIPS", "").replace(",", " ").split()
    if chips == ["none"]:
        return False
    try:
        toolkit = cann("toolkit").find()
        if toolkit is None:
            if chips:
                raise ValueError(
                    f"MS_OPS_CHIPS is set, but CANN was not found: {cann('toolkit').HOW_TO_SET_UP}"
                )
            return False
        families = cann("toolkit").chosen_families(toolkit, chips)
        if not cann("package").is_current(target, ROOT, families, toolkit.version):
            cann("build").build(toolkit, ROOT, families, target)
    except (OSError, RuntimeError, ValueError) as error:
        raise SystemExit(
            f"error: the Ascend operators could not be built: {error}\n"
            "MS_OPS_CHIPS=ascend910b names the chips to build for. MS_OPS_CHIPS=none installs for CPU alone."
        ) from None
    return True


def cann(name: str) -> ModuleType:
    """A module of ms_ops/_cann/. Importing ms_ops itself would need MindSpore."""
    if "ms_ops_cann" not in sys.modules:
        spec = importlib.util.spec_from_file_location("ms_ops_cann", ROOT / "ms_ops/_cann/__init__.py")
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    return importlib.import_module(f"ms_ops_cann.{name}")


def tool(name: str) -> str:
    if not (path := shutil.which(name)):
        raise SystemExit(f"error: building ms_ops needs {name}: pip install {name}")
    return path


def replace(source: Path, target: Path) -> None:
    """Copies by renaming, so that a process that has the old library loaded is unharmed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    os.replace(shutil.copy2(source, target.with_suffix(".new.so")), target)


setup(
    packages=find_packages(include=["ms_ops", "ms_ops.*"]),
    package_data={"": ["*.h", "*.cpp", "*.csv", "*.json", "*.query", "py.typed"]},
    include_package_data=False,
    ext_modules=[Extension("ms_ops.libms_ops_cpu", sources=[])],
    cmdclass={"build_py": BuildPackage, "build_ext": BuildLibraries},
)
