"""The steps around CANN's build, on a toolkit whose CMake package only copies files."""

import os
import shutil
import subprocess
import sys

import pytest

from ms_ops._cann import build, package, toolkit
from ms_ops._core import sources
from ms_ops._tools.cli import main

ROOT = sources.root()
CMAKE_PACKAGE = """
function(npu_op_package name)
  add_custom_target(binary COMMAND sh -c "$ENV{KERNEL_COMPILER}" VERBATIM)
  set(package ${CMAKE_BINARY_DIR}/package)
  file(GLOB entries op_kernel/*.cpp)
  foreach(chip IN LISTS ASCEND_COMPUTE_UNIT)
    file(WRITE ${package}/op_impl/ai_core/tbe/config/${chip}/aic-${chip}-ops-info.json "{}")
    foreach(entry IN LISTS entries)
      get_filename_component(kernel ${entry} NAME_WE)
      if(NOT kernel STREQUAL "$ENV{LOST_KERNEL}")
        file(WRITE ${package}/op_impl/ai_core/tbe/kernel/${chip}/${kernel}/kernel.o "")
      endif()
    endforeach()
  endforeach()
  file(WRITE ${package}/op_api/lib/libcust_opapi.so "")
  install(DIRECTORY ${package}/ DESTINATION packages/vendors/${name})
endfunction()
foreach(call code_gen library package_add kernel_sources kernel_options kernel_library)
  function(npu_op_${call})
  endfunction()
endforeach()
"""


@pytest.fixture
def cann(tmp_path, monkeypatch):
    root = tmp_path / "cann"
    for name in ("include", "lib64/cmake", "python/site-packages", "compiler"):
        (root / name).mkdir(parents=True)
    (root / "lib64/cmake/asc-config.cmake").write_text(CMAKE_PACKAGE)
    (root / "compiler/version.info").write_text("Version=9.1.0\n")
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))
    monkeypatch.setenv("KERNEL_COMPILER", "true")
    monkeypatch.setenv("MS_OPS_VENDOR_PATH", str(tmp_path / "my vendor"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return root


def test_build_makes_a_package_and_a_failed_build_keeps_it(cann, monkeypatch, capsys):
    assert main(["build", "--chip", "Ascend910B4-1", "ASCEND310P", "ascend910b"]) == 0
    assert package.is_current(package.location(), ROOT, ["ascend910b", "ascend310p"], "9.1.0")
    capsys.readouterr()

    monkeypatch.setenv("KERNEL_COMPILER", "echo kernel.h:7: error: no such call; exit 1")
    assert main(["build", "--chip", "ascend950"]) == 2
    assert "kernel.h:7: error: no such call" in capsys.readouterr().err
    assert package.families(package.location()) == ["ascend310p", "ascend910b"]


def test_a_kernel_that_cann_skipped_fails_the_build(cann, monkeypatch, capsys):
    monkeypatch.setenv("LOST_KERNEL", "ms_ops_hc_post")
    assert main(["build", "--chip", "ascend910b"]) == 2
    assert "no ascend910b kernel from ms_ops_hc_post.cpp" in capsys.readouterr().err
    assert not package.location().exists()


def test_a_folder_of_other_files_is_never_replaced(cann, capsys):
    package.location().mkdir()
    (package.location() / "notes.txt").write_text("mine")
    assert main(["build", "--chip", "ascend910b"]) == 2
    assert "something other than our vendor package" in capsys.readouterr().err
    assert (package.location() / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no NPU was found"),
        (["--chip", "ascend910"], "must be one of ascend310p"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_bad_arguments_are_explained(cann, capsys, arguments, message):
    assert main(["build", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_a_missing_or_wrong_toolkit_is_explained(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)
    assert main(["build", "--chip", "ascend910b"]) == 2
    assert "set_env.sh" in capsys.readouterr().err
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    assert main(["build", "--chip", "ascend910b"]) == 2
    assert "holds no CANN toolkit" in capsys.readouterr().err


def test_the_kernel_compiler_escapes_the_build_isolation_of_pip(cann, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/pip-build-env-abc/site")
    monkeypatch.setenv("PYTHONNOUSERSITE", "1")
    monkeypatch.setenv("KERNEL_COMPILER", f"printenv PYTHONPATH PYTHONNOUSERSITE > {tmp_path}/seen; true")
    build.build(toolkit.find(), ROOT, ["ascend910b"], package.location())
    assert (tmp_path / "seen").read_text().split() == [str(cann / "python/site-packages")]


class TestSetup:
    """setup.py in a copy of the project, whose CPU library is trivial."""

    @pytest.fixture
    def project(self, tmp_path):
        folder = tmp_path / "project"
        for name in ("cmake", "op_host", "op_kernel", "sim", "ms_ops/_cann"):
            shutil.copytree(ROOT / name, folder / name)
        for name in ("setup.py", "pyproject.toml", "README.md", "CMakeLists.txt", "CMakePresets.json"):
            shutil.copy(ROOT / name, folder)
        (folder / "ms_ops/__init__.py").write_text("raise ImportError('setup.py must not import this')")
        (folder / "op_cpu").mkdir()
        (folder / "op_cpu/CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.19)\nproject(cpu NONE)\n"
            "add_custom_target(ms_ops_cpu COMMAND touch libms_ops_cpu.so)\n"
        )
        return folder

    def setup_py(self, project, **environment):
        command = [sys.executable, "setup.py", "build", "--build-lib", "lib"]
        return subprocess.run(
            command, cwd=project, env=os.environ | environment, capture_output=True, text=True
        )

    def test_the_package_is_built_once_and_shipped(self, cann, project):
        for compiler in ("true", "exit 1"):
            done = self.setup_py(project, MS_OPS_CHIPS="ascend310p,ascend910b", KERNEL_COMPILER=compiler)
            assert done.returncode == 0, done.stderr
        for folder in (project, project / "lib"):
            assert (folder / "ms_ops/libms_ops_cpu.so").exists()
            package.check(folder / "ms_ops/_vendor", project / "lib/ms_ops/_src", "ascend310p")

    def test_a_failing_cann_fails_the_install_unless_told_to_skip(self, cann, project):
        broken = {"KERNEL_COMPILER": "echo the compiler crashed; exit 1"}
        done = self.setup_py(project, MS_OPS_CHIPS="ascend910b", **broken)
        assert done.returncode == 1
        assert "the compiler crashed" in done.stderr and "MS_OPS_CHIPS=none" in done.stderr
        assert self.setup_py(project, MS_OPS_CHIPS="none", **broken).returncode == 0
        assert not (project / "lib/ms_ops/_vendor").exists()
