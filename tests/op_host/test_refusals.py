"""aclnn runs no inference, so on a device only tiling stands between a bad call and the kernel."""

import numpy as np
import pytest

from ms_ops._core import chips
from ms_ops._core.shape import Spec
from ms_ops.sim import _operators as operators
from ms_ops.sim import _runtime

FLOAT32, INT8 = 0, 3  # As op_host/common/types.h numbers them.


def floats(*shape):
    return Spec("float32", shape)


CALLS = {
    "MsOpsMaskedScale": ([floats(4, 8), Spec("bool", (4, 8))], [2.0]),
    "MsOpsHcPost": ([floats(3, 8), floats(3, 4, 8), floats(3, 4), floats(3, 4, 4)], []),
    "MsOpsDequantize": ([Spec("int8", (4, 8)), floats(1), floats(1)], [0, 0, FLOAT32]),
    "MsOpsAntiQuant": ([Spec("int4", (4, 8)), floats(1), floats(1)], [False, False, 0, True, FLOAT32, 0]),
    "MsOpsDynamicQuant": (
        [floats(4, 8), floats(1), Spec("int32", (1,))],
        [False, False, INT8, False, 1, 1.0],
    ),
}


def tile_with(op_type, change):
    """Tiles the operator's call with its own outputs, as `change` leaves them."""
    inputs, attributes = CALLS[op_type]
    outputs = change(list(operators.tile(op_type, "ascend950", inputs, attributes).outputs))
    arguments = [*operators._arguments(op_type, None, inputs, attributes), *outputs]
    call = operators._call(op_type, None, arguments)
    return _runtime.ask("MsOpsSimPlanOperator", call, chips.find("ascend950").soc.encode())


@pytest.mark.parametrize(
    ("op_type", "index"), [*((op_type, 0) for op_type in CALLS), *(("MsOpsDynamicQuant", i) for i in (1, 2))]
)
def test_an_output_that_is_too_small_is_refused(op_type, index):
    def halve(outputs):
        *leading, last = outputs[index].shape
        outputs[index] = Spec(outputs[index].dtype, (*leading, last // 2))
        return outputs

    name = operators.op_def(op_type).outputs[index]
    with pytest.raises(ValueError, match=rf"^[a-z_]+: {name} has shape \[.*\]; it must be \["):
        tile_with(op_type, halve)


@pytest.mark.parametrize(
    ("op_type", "given", "needed"),
    [
        ("MsOpsDequantize", "float16", "float32"),
        ("MsOpsAntiQuant", "float16", "float32"),
        ("MsOpsDynamicQuant", "hifloat8", "int8"),
    ],
)
def test_an_output_dtype_must_agree_with_its_attribute(op_type, given, needed):
    with pytest.raises(ValueError, match=f"y has dtype {given}; it must be {needed}"):
        tile_with(op_type, lambda outputs: [Spec(given, outputs[0].shape), *outputs[1:]])


def test_the_cause_is_in_the_exception_and_not_on_stderr(capfd):
    x = np.zeros((4, 6), np.float32)
    for rows in (3, 2):  # The second message holds nothing of the first.
        with pytest.raises(ValueError) as refusal:
            operators.tile("MsOpsMaskedScale", "ascend910b", [x, x[:rows]], [1.0])
        assert (
            str(refusal.value)
            == f"masked_scale: mask has shape [{rows}, 6]; it must be [4, 6], the shape of x"
        )
    assert "mask has shape" not in capfd.readouterr().err
