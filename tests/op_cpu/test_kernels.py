"""Builds the kernels' C++ tests in each configuration, and runs them."""

import platform
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
WITHOUT_FORK = "-DMS_OPS_TEST_WITHOUT_FORK"

only_on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 machine")


class Build(NamedTuple):
    folder: Path

    @classmethod
    def made(cls, name, compiler, flags="", *options):
        settings = [f"-DCMAKE_CXX_COMPILER={need(compiler)}", f"-DCMAKE_CXX_FLAGS=-Werror {flags}", *options]
        return cls.in_folder(ROOT / "build" / f"op_cpu_{name}", *settings)

    @classmethod
    def in_folder(cls, folder, *settings):
        # Ninja is named, since the folder may remember one that pip has removed.
        common = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={need('ninja')}", f"-DMS_OPS_TESTS={HERE}"]
        run("cmake", "-S", ROOT / "op_cpu", "-B", folder, *common, *settings)
        run("cmake", "--build", folder, "--target", "kernel_tests", "--parallel", "1")
        return cls(folder)

    def test(self, *emulator, only=""):
        """Returns the instruction sets that ran."""
        return re.findall("instruction set (.*)", run(*emulator, self.folder / "tests/kernel_tests", only))

    def shared_functions(self):
        """Those of the kernels' objects of which the linker could take another instruction set's copy."""
        objects = [*self.folder.rglob("kernel_table.cpp.o"), *self.folder.rglob("byte_dots.cpp.o")]
        assert len(objects) > 1
        symbols = run("nm", "--defined-only", *objects)
        functions = re.findall(" [TW] (.*)", symbols)
        assert functions
        return [name for name in functions if not re.search(r"\d(portable|avx2|avx512|neon)|terminate", name)]


def need(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1500)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def test_natively():
    """Where `pip install .` has built the kernels, so that only the tests are left to compile."""
    build = Build.in_folder(ROOT / "build" / "op_cpu", "-DCMAKE_BUILD_TYPE=Release")
    features = set(Path("/proc/cpuinfo").read_text().split())
    avx512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl"}
    needs = {
        "avx512_vnni": avx512 | {"avx512_vnni"},
        "avx512": avx512,
        "avx2_vnni": {"avx2", "fma", "avx_vnni"},
        "avx2": {"avx2", "fma"},
        "neon_dot": {"asimddp"},
        "neon": {"asimd"},
    }
    assert build.test() == [name for name in needs if needs[name] <= features] + ["portable"]
    assert build.shared_functions() == []
    if platform.machine() == "x86_64" and shutil.which("qemu-x86_64"):
        assert build.test("qemu-x86_64", "-cpu", "core2duo", only="HcPost") == ["portable"]


@pytest.mark.slow
def test_under_address_and_undefined_behaviour_sanitizers():
    flags = f"-fsanitize=address,undefined -fno-sanitize-recover=all {WITHOUT_FORK}"
    assert "portable" in Build.made("sanitized", "clang++", flags).test()


@pytest.mark.slow
def test_pool_under_thread_sanitizer(tmp_path):
    sources = [HERE / "pool_test.cpp", HERE / "runner.cpp", ROOT / "op_cpu/runtime/thread_pool.cpp"]
    flags = ["-std=c++17", "-O1", "-fsanitize=thread", WITHOUT_FORK, f"-I{ROOT}"]
    run(need("c++"), *flags, *sources, "-o", tmp_path / "pool_test")
    assert "passed PoolServesSeveralCallers" in run(tmp_path / "pool_test")


@pytest.mark.slow
@only_on_x86
def test_with_clang_and_emulated_avx512():
    build = Build.made("clang", "clang++", "", "-DMS_OPS_EMULATE_AVX512=ON")
    assert {"emulated-avx512", "emulated-avx512_vnni", "emulated-avx2_vnni", "avx2"} <= set(build.test())


@pytest.mark.slow
@only_on_x86
def test_on_emulated_aarch64():
    emulator, target = need("qemu-aarch64"), ["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=aarch64"]
    build = Build.made("aarch64", "aarch64-linux-gnu-g++", f"-static {WITHOUT_FORK}", *target)
    assert build.test(emulator) == ["neon_dot", "neon", "portable"]
    assert build.test(emulator, "-cpu", "cortex-a53", only="QuantMatmul") == ["neon", "portable"]
