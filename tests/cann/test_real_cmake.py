"""Runs our build on CANN's real CMake modules, project template, scripts and headers.

Three things are stood in for: CANN's libraries (empty), `op_build` (its output is written from the OpDefs)
and the kernel compiler `opc` (it writes empty kernels).
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ms_ops._cann import build, package, toolkit
from ms_ops._core import sources
from ms_ops.sim import _operators
from ms_ops.sim._build.targets import snake_case
from tests.ascend.standin import vendor

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not os.environ.get("ASCEND_HOME_PATH"), reason="ASCEND_HOME_PATH is not set"),
]

LIBRARIES = ("exe_graph", "register", "tiling_api", "rt2_registry", "nnopbase", "ascendcl", "mmpa")
# The package's file in CANN 9, and in 8.5, which has no ascend950. Each with the chips to build for.
CMAKE_PACKAGES = {
    "asc-config.cmake": ["ascend910_93", "ascend950"],
    "ASCConfig.cmake": ["ascend310p", "ascend910_93"],
}
OPC = """
import json, pathlib, sys
options = dict(word.split("=", 1) for word in sys.argv[1:] if word.startswith("--"))
script = pathlib.Path(sys.argv[1]).read_text()
assert "--cce-auto-sync=off" in script, "the kernel options did not arrive"
(kernel,) = json.loads(pathlib.Path(options["--input_param"]).read_text())["op_list"]
name = pathlib.Path(options["--output"], kernel["bin_filename"])
name.with_suffix(".o").touch()
name.with_suffix(".json").write_text(json.dumps({
    "binFileName": name.name, "binFileSuffix": ".o", "coreType": "VectorCore",
    "supportInfo": kernel | {"implMode": "high_performance", "deterministic": "ignore"}}))
"""


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def install(path, source):
    """As CANN's installer does, it makes scripts executable. In the sources of 8.5 they are not."""
    if source.is_dir():
        for entry in source.iterdir():
            install(path / entry.name, entry)
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, path).chmod(0o755)


def generated_sources(folder, op_defs, families):
    for name in ("op_proto.cc", "op_proto.h"):
        write(folder / name, "")
    for op in op_defs:
        name = snake_case(op.type)
        write(folder / f"aclnn_{name}.h", ";\n".join([*vendor.prototypes(op), ""]))
        write(folder / f"aclnn_{name}.cpp", "")
    for family in families:
        lines = []
        for op in op_defs:
            name = snake_case(op.type)
            entry = vendor.information(op, family) | {
                "opFile": {"value": name},
                "opInterface": {"value": name},
            }
            lines.append(f"[{op.type}]")
            lines += [
                f"{part}.{key}={value}" for part, fields in entry.items() for key, value in fields.items()
            ]
        write(folder / f"aic-{family}-ops-info.ini", "\n".join([*lines, ""]))


@pytest.fixture
def without_binaries(tmp_path, monkeypatch):
    def make(op_defs, families):
        root = tmp_path / "cann"
        for name in ("include", "ascendc/include/highlevel_api"):  # CANN's installer links include/tiling.
            for entry in (entry for folder in toolkit.find().folders(name) for entry in folder.iterdir()):
                if not (root / "include" / entry.name).exists():
                    link(root / "include" / entry.name, entry)
        write(root / "compiler/version.info", "Version=9.1.0\n")
        for name in LIBRARIES:
            write(root / f"lib64/lib{name}.a", "!<arch>\n")
        generated_sources(tmp_path / "generated", op_defs, families)
        for name in ("tools/opbuild/op_build", "toolkit/tools/opbuild/op_build"):
            write(root / name, f'#!/bin/sh\ntest -s "$1" && cp {tmp_path}/generated/* "$2"\n', 0o755)
        for name in ("opc", "asc_opc"):
            write(root / "bin" / name, f"#!{sys.executable} -S\n{OPC}", 0o755)
        monkeypatch.setenv("PATH", f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}")
        return root

    return make


def add_template(root):
    templates = toolkit.find().folders("tools/op_project_templates")
    if not templates:
        pytest.skip("this CANN has no project template")
    link(root / "tools/op_project_templates", templates[0])
    return ["ascend310p", "ascend910b"]


def add_cmake_package(root):
    installed = toolkit.find().folders("compiler/tikcpp/ascendc_kernel_cmake")
    checkout = Path(os.environ.get("MS_OPS_ASC_DEVKIT", "/"))
    # The installer of 8.5 adds a folder from elsewhere in the sources.
    from_checkout = [*checkout.glob("cmake/asc/*"), *checkout.glob("tools/ascc/cmake/ASC_CMake")]
    for entries in [*(list(folder.iterdir()) for folder in installed), from_checkout]:
        if names := CMAKE_PACKAGES.keys() & {entry.name for entry in entries}:
            for entry in entries:
                install(root / "compiler/tikcpp/ascendc_kernel_cmake" / entry.name, entry)
            return CMAKE_PACKAGES[names.pop()]
    pytest.skip("needs CANN 8.5 or later, or MS_OPS_ASC_DEVKIT")


def rows_served(kernel):
    tensors = kernel["inputs"] + kernel["outputs"]
    return zip(*(tensor.get("dtypeForBinQuery", [tensor["dtype"]]) for tensor in tensors), strict=True)


@pytest.mark.parametrize(
    "add_build_system", [add_template, add_cmake_package], ids=["template", "find_package"]
)
def test_a_whole_vendor_package_is_built(tmp_path, without_binaries, add_build_system):
    op_defs = [_operators.op_def(op_type) for op_type in _operators.op_types()]
    families = add_build_system(tmp_path / "cann")
    root = without_binaries(op_defs, families)
    target = tmp_path / "vendor"

    build.build(toolkit.Toolkit(root), sources.root(), families, target)

    assert any(target.glob("op_proto/lib/linux/*/libcust_opsproto_rt2.0.so"))
    assert (target / "op_impl/ai_core/tbe/op_tiling/liboptiling.so").is_file()
    kernel_sources, shipped = sources.root() / "op_kernel", target / "op_impl/ai_core/tbe/ms_ops_impl/dynamic"
    for header in kernel_sources.rglob("*.h"):
        assert (shipped / header.relative_to(kernel_sources)).is_file()
    for family in families:
        package.check(target, sources.root(), family)
        for op in op_defs:
            assert package.operator(target, family, op.type, snake_case(op.type)).rows == tuple(
                op.rows[family]
            )
            listed = target / f"op_impl/ai_core/tbe/kernel/config/{family}/{snake_case(op.type)}.json"
            kernels = json.loads(listed.read_text())["binList"]
            assert sorted(row for one in kernels for row in rows_served(one)) == sorted(op.rows[family])
            assert len(kernels) == len(op.compiled_rows[family])


def test_a_preset_makes_an_installer(tmp_path, without_binaries, monkeypatch):
    """With one operator, to save time."""
    op = _operators.op_def("MsOpsMaskedScale")
    root = without_binaries([op], ["ascend910b"])
    add_template(root)
    project = tmp_path / "project"
    for name in ("cmake", "op_host", "op_kernel"):
        shutil.copytree(sources.root() / name, project / name)
    for name in ("CMakeLists.txt", "CMakePresets.json"):
        shutil.copy(sources.root() / name, project)
    for source in project.glob("op_host/*.cpp"):
        if source.stem != "masked_scale":
            source.unlink()
    monkeypatch.setenv("ASCEND_HOME_PATH", str(root))

    subprocess.run(["cmake", "--preset", "ascend910b"], cwd=project, check=True)
    for target in ("binary", "package"):
        subprocess.run(["cmake", "--build", "build_out", "--target", target], cwd=project, check=True)

    (installer,) = project.glob("build_out/custom_opp_*.run")
    listing = subprocess.run(["bash", installer, "--list"], capture_output=True, text=True, check=True).stdout
    assert "vendors/ms_ops/op_api/lib/libcust_opapi.so" in listing
