"""MindSpore's real Ascend plugin, on a stand-in for CANN whose device is the simulator."""

import dataclasses
import json
import shutil

import pytest

from ms_ops._core import chips, sources
from ms_ops.sim._build.targets import snake_case
from tests.ascend.standin import vendor

TESTS = sources.root() / "tests"
MS_OPS = ("-m", "ms_ops._tools.cli")
PYTEST = ("-m", "pytest", "--npu", "-q", "-p", "no:cacheprovider")
VERIFY = ("verify", "--quick")
EXACT = ("anti_quant", "dequantize", "dynamic_quant", "masked_scale")
CALL = "ms_ops.masked_scale(ms.Tensor([1.0]), ms.Tensor([True]), 2).asnumpy()"


def assert_succeeded(done):
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]


@pytest.mark.parametrize("modes", ["pynative", "not pynative"])
@pytest.mark.slow_with("not pynative")
def test_every_operator_in_every_mode(python_on_standin, tmp_path, modes):
    done = python_on_standin(*PYTEST, "-k", modes, TESTS / "ascend/test_npu.py")
    assert_succeeded(done)
    assert " passed" in done.stdout
    assert not (tmp_path / "custom_kernel_meta").exists()


@pytest.mark.slow
def test_the_operator_suite_takes_the_npu_option(python_on_standin):
    assert_succeeded(python_on_standin(*PYTEST, TESTS / "ops"))


@pytest.mark.parametrize(("family", "has"), [("ascend310p", "float16"), ("ascend950", "float8_e4m3fn")])
@pytest.mark.slow
def test_verify_on_other_chips(python_on_standin, family, has):
    soc = chips.FAMILIES[family].soc
    done = python_on_standin(*MS_OPS, *VERIFY, "--json", soc=soc)
    assert_succeeded(done)
    report = json.loads(done.stdout)
    assert report["environment"]["device"] == f"Ascend: {soc}"
    assert report["environment"]["route"].startswith("aclnn")
    assert any(has in result["call"] for result in report["results"])
    found = {(one["operator"], one["status"]) for one in report["results"] if one["operator"] in EXACT}
    assert found == {(operator, "exact") for operator in EXACT}


def test_the_registration_equals_the_op_defs(python_on_standin, tmp_path, op_defs):
    script = """
import json, sys
from ms_ops._ops.catalog import OPERATORS
from ms_ops._runtime.npu.primitive import registration
json.dump([registration(OPERATORS[name]) for name in sys.argv[1:]], open("registered.json", "w"))
"""
    names = [snake_case(op.type).removeprefix("ms_ops_") for op in op_defs]
    done = python_on_standin("-c", script, *names)
    assert_succeeded(done)
    for op, info in zip(op_defs, json.loads((tmp_path / "registered.json").read_text()), strict=True):
        assert info["op_name"] == op.type
        for part, expected in (("inputs", op.inputs), ("attr", op.attributes), ("outputs", op.outputs)):
            assert [item["name"] for item in info[part]] == list(expected)
        assert [tuple(dtype for dtype, _ in row) for row in info["dtype_format"]] == op.rows["ascend910b"]


def swapped(attributes, first, second):
    order = [{first: second, second: first}.get(name, name) for name in attributes]
    return {name: attributes[name] for name in order}


@pytest.mark.slow
def test_attributes_swapped_in_an_op_def_fail(python_on_standin, tmp_path, vendor_package, op_defs):
    changed = [
        dataclasses.replace(op, attributes=swapped(op.attributes, "has_offset", "transpose"))
        if op.type == "MsOpsAntiQuant"
        else op
        for op in op_defs
    ]
    folder = shutil.copytree(vendor_package, tmp_path / "vendor")
    vendor.describe(folder, changed, ["ascend910b"])
    done = python_on_standin(*MS_OPS, *VERIFY, MS_OPS_VENDOR_PATH=folder)
    assert done.returncode == 1
    assert "but the OpDef of MsOpsAntiQuant declares" in done.stdout


@pytest.mark.slow
def test_attributes_swapped_in_a_call_fail(python_on_standin):
    script = """
import sys
from ms_ops._runtime.npu.primitive import _Aclnn
from ms_ops._tools.cli import main
call = _Aclnn.__call__
def swapping(self, *given):
    if self.reg_op_name == "MsOpsDequantize":
        given = (*given[:3], given[4], given[3], given[5])
    return call(self, *given)
_Aclnn.__call__ = swapping
sys.exit(main(sys.argv[1:]))
"""
    done = python_on_standin("-c", script, *VERIFY, "--json")
    assert done.returncode == 1
    results = json.loads(done.stdout)["results"]
    assert {one["operator"] for one in results if one["status"] in ("MISMATCH", "ERROR")} == {"dequantize"}


def test_an_operator_asks_for_a_workspace_and_runs_in_the_one_it_gets(python_on_standin, vendor_package):
    """Calls aclnn as a C++ user would. test_npu.py shows that MindSpore provides the workspace too."""
    library = vendor_package / "op_api/lib/libcust_opapi.so"
    assert_succeeded(python_on_standin(TESTS / "ascend/call_aclnn.py", library))


def test_a_missing_package_stops_calls_and_shows_in_doctor(python_on_standin, tmp_path):
    script = (
        "import mindspore as ms, ms_ops._tools.cli\n"
        f"print('status', ms_ops._tools.cli.main(['doctor'])); {CALL}"
    )
    done = python_on_standin("-c", script, MS_OPS_VENDOR_PATH=tmp_path / "nowhere")
    advice = "is missing; run `ms-ops build --chip ascend910b`"
    assert "status 1" in done.stdout and advice in done.stdout
    assert advice in done.stderr.splitlines()[-1]


def test_a_late_import_is_explained_and_its_advice_works(python_on_standin, vendor_package):
    script = f"import mindspore as ms; (ms.Tensor([1.0]) * ms.Tensor([2.0])).asnumpy(); import ms_ops; {CALL}"
    assert f"ASCEND_CUSTOM_OPP_PATH={vendor_package}" in python_on_standin("-c", script).stderr
    assert_succeeded(python_on_standin("-c", script, ASCEND_CUSTOM_OPP_PATH=vendor_package))


def test_an_unknown_chip_is_named(python_on_standin):
    done = python_on_standin("-c", f"import mindspore as ms, ms_ops; {CALL}", soc="Ascend910A")
    assert "the device is 'ascend910'; it must be one of" in done.stderr


def test_the_simulator_still_runs_beside_an_npu(python_on_standin):
    done = python_on_standin(*MS_OPS, "verify", "--quick", "--simulate", "ascend910b")
    assert_succeeded(done)
    assert "on a simulated Ascend910B" in done.stdout
