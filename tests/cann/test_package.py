import shutil

import pytest

from ms_ops._cann import package, toolkit
from ms_ops._core import chips
from ms_ops._core.sources import root
from ms_ops.sim import _operators
from tests.ascend.standin import vendor


@pytest.fixture
def sources(tmp_path):
    for name in ("op_host", "op_kernel"):
        shutil.copytree(root() / name, tmp_path / "sources" / name)
    return tmp_path / "sources"


@pytest.fixture
def folder(tmp_path, sources):
    folder = tmp_path / "vendor"
    vendor.describe(folder, [_operators.op_def("MsOpsMaskedScale")], ["ascend910b"])
    (folder / "op_api/lib").mkdir()
    (folder / "op_api/lib/libcust_opapi.so").touch()
    package.stamp(folder, sources, "9.1.0")
    package.check(folder, sources, "ascend910b")
    return folder


def test_a_missing_package_gives_the_command(tmp_path, sources):
    with pytest.raises(package.PackageError, match="is missing; run `ms-ops build --chip ascend950`"):
        package.check(tmp_path / "nowhere", sources, "ascend950")


def test_the_command_for_another_chip_keeps_the_chips_already_built(folder, sources):
    with pytest.raises(
        package.PackageError, match="this device is ascend310p.*--chip ascend310p ascend910b`"
    ):
        package.check(folder, sources, "ascend310p")


@pytest.mark.parametrize("name", ["op_host/hc_post.cpp", "op_host/common/types.h", "op_kernel/common/new.h"])
def test_any_changed_source_makes_it_stale(folder, sources, name):
    with (sources / name).open("a") as file:
        file.write("\n")
    with pytest.raises(package.PackageError, match="is stale.*ms-ops build --chip ascend910b"):
        package.check(folder, sources, "ascend910b")


@pytest.mark.parametrize("damage", ["unlink", "truncate"])
def test_no_damaged_file_goes_unnoticed(folder, sources, damage):
    files = [path for path in folder.rglob("*") if path.is_file()]
    for path in (
        files if damage == "unlink" else [p for p in files if "ops-info" in p.name or "build" in p.name]
    ):
        content = path.read_bytes()
        path.unlink() if damage == "unlink" else path.write_bytes(content[:9])
        with pytest.raises(package.PackageError, match="ms-ops build"):
            package.check(folder, sources, "ascend910b")
            package.operator(folder, "ascend910b", "MsOpsMaskedScale", "ms_ops_masked_scale")
        path.write_bytes(content)


def test_a_library_that_does_not_load_gives_the_reason(folder):
    with pytest.raises(package.PackageError, match="does not load.*file too short.*ms-ops build"):
        package.check_loads(folder, "ascend910b")


def test_the_build_knows_the_chips_that_the_simulator_knows():
    assert set(toolkit.FAMILIES) == set(chips.FAMILIES)
    assert all(toolkit.family_of(soc) == chip.family for soc, chip in chips.SOCS.items())
