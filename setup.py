"""Builds the CPU library, and puts the C++ sources into the wheel. The metadata is in pyproject.toml."""

import os
import shutil
import subprocess
from pathlib import Path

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
        for name in filter(lambda name: (ROOT / name).exists(), BUNDLED):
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
    package_data={"": ["*.h", "*.cpp", "*.csv", "*.json", "py.typed"]},
    include_package_data=False,
    ext_modules=[Extension("ms_ops.libms_ops_cpu", sources=[])],
    cmdclass={"build_py": BuildPackage, "build_ext": BuildLibraries},
)
