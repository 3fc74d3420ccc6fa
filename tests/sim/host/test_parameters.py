"""Null pointers, lists, values, template arguments and auto-sync, through the public API."""

import struct
from pathlib import Path

import numpy as np
import pytest

from ms_ops.sim import Kernel, SimulationError

SOURCE = Path(__file__).with_name("parameters.cpp")
TERMS = [np.arange(8, dtype=np.float32).reshape(1, 8), np.ones((2, 4), np.float32)]
BIAS = np.full(8, 100, np.float32)
LINE = struct.pack("fi", 2, 2)


def build(**options):
    return Kernel(SOURCE, "ascend910b", entry="combine<float, 8>", **options)


@pytest.fixture(scope="module")
def kernel():
    return build(auto_sync=True)


def launch(kernel, terms=TERMS, bias=BIAS, step=3, **changes):
    y = np.empty(8, np.float32)
    kernel.launch([terms, bias], [y], **{"values": [step, 0.5, LINE], **changes})
    return y


@pytest.mark.parametrize("bias", [BIAS, None])
def test_every_kind_of_parameter_arrives(kernel, bias):
    expected = 2 * (np.array([0, 1, 2, 3, 4, 5, 6, 0]) + 1) + 3.5 + (0 if bias is None else 100)
    np.testing.assert_array_equal(launch(kernel, bias=bias), expected)


def test_a_null_tensor_cannot_be_read(kernel):
    with pytest.raises(SimulationError, match="gm-bounds.*the tensor is null"):
        launch(kernel, bias=None, step=-1)


def test_null_serves_for_timing_too(kernel):
    without, with_bias = (kernel.time([TERMS, bias], [32], values=[3, 0.5, LINE]) for bias in (None, 32))
    assert without.modelled_us < with_bias.modelled_us


def test_without_auto_sync_the_report_names_it():
    with pytest.raises(SimulationError, match="missing-sync.*PIPE_V> between them, or auto_sync"):
        launch(build())


def test_auto_sync_orders_the_vector_pipe_through_the_scalar_pipe(kernel):
    np.testing.assert_array_equal(launch(kernel, step=99), launch(kernel) + 96)


def test_auto_sync_does_not_order_copies(kernel):
    with pytest.raises(SimulationError, match="missing-sync.*MTE3_MTE2 between them$"):
        launch(kernel, step=98)


def test_a_failed_assertion_gives_its_condition_and_message(kernel):
    with pytest.raises(SimulationError, match=r"assertion.*line.count` does not hold: 1 tensors$"):
        launch(kernel, terms=TERMS[:1])


def test_a_kernel_can_print(kernel, capfd):
    launch(kernel, step=0)
    assert capfd.readouterr().out.splitlines() == [
        "offset 0.5",
        "step 0",
        "DumpTensor: core=0, desc=5, data_type=float",
        "[102.5, 104.5]",
        "DumpTensor: core=0, desc=6, data_type=float",
        "[1]",
    ]


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"values": []}, ValueError, "takes 3 arguments by value; values has 0"),
        ({"values": 3}, TypeError, "values is 3; it must be a list"),
        ({"step": 2**15}, ValueError, r"values\[0\] is 32768; it must be from -32768 to 32767"),
        ({"step": 1.5}, TypeError, r"values\[0\] is 1.5; it must be an integer"),
        ({"values": [1, "x", LINE]}, TypeError, r"values\[1\] is 'x'; it must be a number"),
        ({"values": [1, 1, b"abc"]}, ValueError, r"values\[2\] has 3 bytes; its parameter has 8"),
        ({"terms": []}, ValueError, r"inputs\[0\] has arrays of the ranks \[\]"),
        ({"terms": [BIAS, *TERMS]}, ValueError, r"ranks \[1, 2\]; a list needs one rank"),
        ({"terms": [1.0]}, TypeError, r"inputs\[0\]\[0\] is of type float"),
        ({"tiling": b""}, ValueError, "takes 3 pointers; got 3 arrays and the tiling"),
    ],
)
def test_bad_arguments_are_named(kernel, changes, error, message):
    with pytest.raises(error, match=message):
        launch(kernel, **changes)
