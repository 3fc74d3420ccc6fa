"""The launcher, on an operator that is not ours."""

import os
import struct
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

from ms_ops._core import chips
from ms_ops._core.shape import Spec
from ms_ops._core.sources import root
from ms_ops.sim import SimulationError
from ms_ops.sim import _operators as operators
from ms_ops.sim._operators import Encoded

PROJECT = Path(__file__).parent / "project"
X, LABEL = np.arange(64, dtype=np.float32).reshape(2, 32), np.zeros(1, np.int8)
# ProbeFault, from 1.
TILING_REFUSES, INFERENCE_REFUSES, NO_BLOCKS, NO_DTYPE, STRAY_DTYPE, READS_WORKSPACE = range(1, 7)
MIXED, MIXED_WITHOUT_WORKSPACE, PLAIN_KEY_WITHOUT_WORKSPACE, OVERWRITES_WHAT_IT_READ = 7, 8, 9, 10


def tile(chip="ascend910b", inputs=(X, LABEL), fault=0):
    return operators.tile("Probe", chip, inputs, [fault, 1.5, True], project=PROJECT)


def run(chip="ascend910b", inputs=(X, LABEL), fault=0, op="Probe"):
    return operators.run(op, chip, inputs, {"flag": False, "gain": 2, "fault": fault}, project=PROJECT)


def test_reads_names_attributes_and_each_chips_rows():
    probe = operators.op_def("Probe", PROJECT)
    assert (probe.inputs, probe.outputs, probe.auto_contiguous) == (("x", "label"), ("y",), False)
    assert list(probe.attributes.items()) == [("fault", "int64"), ("gain", "float32"), ("flag", "bool")]
    product = [(x, label, x) for x in ("float32", "bfloat16") for label in ("int8", "int4")]
    paired = [("float32", "int8", "float32"), ("float16", "int4", "float16")]
    assert probe.rows == {"ascend910b": product, "ascend950": product, "ascend310p": paired}


@pytest.mark.parametrize(
    ("chip", "cores", "soc_version", "system_mib"),
    [
        ("ascend310p", 8, 2, 2),
        ("ASCEND910B", 48, 1, 16),
        ("ascend910b3", 40, 1, 16),
        ("ascend950", 64, 4, 16),
    ],
)
def test_tiling_sees_the_chip_the_shapes_and_the_attributes(chip, cores, soc_version, system_mib):
    tiling = tile(chip, [Spec("float32", (2**20, 2**20)), LABEL])
    ub_bytes = chips.find(chip).ub_reported_bytes
    assert struct.unpack("QQIifI", tiling.data) == (2**40, ub_bytes, cores, soc_version, 1.5, 1)
    assert tiling.outputs == (Spec("float32", (2**20, 2**20)),)
    assert (tiling.block_dim, tiling.workspace_bytes) == (1, system_mib * 2**20 + 4096)


@pytest.mark.parametrize(("chip", "dtype"), [("ascend910b", ml_dtypes.bfloat16), ("ascend310p", np.float16)])
def test_runs_the_variant_of_the_row(chip, dtype):
    x = X.astype(dtype).T  # A view.
    (y,), launch = run(chip, [x, Encoded(LABEL, "int4")])
    assert y.dtype == dtype
    np.testing.assert_array_equal(y, x)
    assert (launch.op, launch.tiling_key, launch.block_dim) == ("Probe", 0, 1)
    assert launch._row == (x.dtype.name, "int4", x.dtype.name)


def test_time_without_data_is_the_time_with_it():
    bare = operators.time(
        "Probe", "ascend910b", [Spec("float32", X.shape), LABEL], [0, 2, False], project=PROJECT
    )
    assert bare.modelled_us == run().launch.modelled_us > 0


def test_nothing_is_tiled_or_launched_for_empty_outputs():
    (y,), launch = run(inputs=[X[:0], LABEL], fault=TILING_REFUSES)
    assert (y.shape, launch) == ((0, 32), None)


@pytest.mark.parametrize(
    ("chip", "dtypes", "fault", "message"),
    [
        ("ascend310p", ("bfloat16", "int8"), 0, "ascend310p does not support bfloat16 for x$"),
        ("ascend310p", ("float32", "int4"), 0, "float32 for x together with int4 for label"),
        ("ascend910b", ("float32", "hifloat8"), 0, "ascend910b does not support hifloat8 for label"),
        ("ascend910b", ("float32", "int8"), STRAY_DTYPE, "ascend910b does not support int16 for y"),
        ("ascend910b", ("complex64", "int8"), 0, "no chip supports complex64"),
        ("ascend910_93", ("float32", "int8"), 0, "no config for ascend910_93"),
    ],
)
def test_a_missing_row_names_the_chip_and_the_dtype(chip, dtypes, fault, message):
    with pytest.raises(TypeError, match=message):
        tile(chip, [Spec(dtype, (8,)) for dtype in dtypes], fault)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tile(fault=TILING_REFUSES), "Probe: tiling refused"),
        (lambda: tile(fault=INFERENCE_REFUSES), "Probe: shape inference refused"),
        (lambda: tile(inputs=[X]), "got 1 inputs; it takes x, label"),
        (lambda: tile(inputs=[Spec("float32", (-1,)), LABEL]), "negative extent"),
        (lambda: tile(inputs=[Spec("float32", (1,) * 26), LABEL]), "more axes"),
        (lambda: operators.tile("Probe", "ascend910b", [X, LABEL], [0], project=PROJECT), "it takes.*gain"),
    ],
)
def test_a_bad_call_is_a_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("op", "fault", "rule", "message"),
    [
        ("Probe", NO_BLOCKS, "tiling", "block count is 0"),
        ("Probe", NO_DTYPE, "inference", "y was given no dtype"),
        ("RaggedRows", 0, "op-def", "y lists 1 dtypes or formats for 2 rows"),
        ("StrayConfig", 0, "op-def", "names z"),
        ("NoTiling", 0, "op-def", "no tiling function"),
        ("NoKernel", 0, "compile", "no kernel source .*no_kernel.cpp"),
        ("Unheard", 0, "compile", "registers Unheard; the operators there: Probe"),
    ],
)
def test_a_broken_operator_is_a_simulation_error(op, fault, rule, message):
    with pytest.raises(SimulationError, match=message) as caught:
        run(op=op, fault=fault)
    assert (caught.value.rule, caught.value.file, caught.value.core) == (rule, None, None)


@pytest.mark.parametrize("fault", [MIXED_WITHOUT_WORKSPACE, PLAIN_KEY_WITHOUT_WORKSPACE])
def test_a_kernel_with_a_mixed_key_needs_a_workspace_under_every_key(fault):
    with pytest.raises(SimulationError, match="workspace of 0 bytes") as caught:
        run(fault=fault)
    assert caught.value.rule == "tiling"
    np.testing.assert_array_equal(run(fault=MIXED).outputs[0], X)


def test_an_operator_needs_a_flag_even_after_a_scalar_read():
    with pytest.raises(SimulationError, match="GetValue .* may still be reading; they need the flag S_V"):
        run(fault=OVERWRITES_WHAT_IT_READ)


def test_the_workspace_starts_unwritten():
    with pytest.raises(SimulationError, match="workspace") as caught:
        run(fault=READS_WORKSPACE)
    assert caught.value.file.endswith("op_kernel/probe.cpp")


@pytest.mark.skipif("ASCEND_HOME_PATH" not in os.environ, reason="needs CANN's headers: set ASCEND_HOME_PATH")
def test_the_stand_ins_agree_with_cann():
    """The same operator compiles against CANN's own headers, where each dtype has the same value."""
    home = Path(os.environ["ASCEND_HOME_PATH"])
    folders = [*home.glob("*-linux/include"), *home.glob("*-linux/ascendc/include/highlevel_api")]
    source = f"""
        #include "{PROJECT}/op_host/probe.cpp"
        #define SIM_DTYPE(constant, value, ...) static_assert(ge::constant == value, #constant);
        #include "{root()}/sim/host/dtypes.inc"
    """
    command = ["c++", "-std=c++11", "-fsyntax-only", *(f"-I{folder}" for folder in folders), "-x", "c++", "-"]
    checked = subprocess.run(command, input=source, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
