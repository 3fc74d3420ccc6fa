import numpy as np
import pytest

import ms_ops
from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._core.shape import Spec
from ms_ops._runtime.tensors import from_stored
from ms_ops._tools.timing import accuracy, cases
from ms_ops._tools.timing.calls import Call, even_groups
from ms_ops._tools.timing.profile import Profile

CHIP = "ascend910b"


@pytest.mark.parametrize(
    "words",
    [
        "dynamic_quant x=bfloat16:96x200 symmetric=true",
        "dynamic_quant x=bfloat16:96x200 smooth_scales=bfloat16:3x200 group_index=int32:3",
        "dynamic_quant x=bfloat16:2x48x200 mode=per_channel dtype=int4",
        "dequantize x=int8:96x200 min_range=-1 max_range=float32:200 mode=min_first convention=tensorflow",
        "masked_scale x=float16:96x200 mask=bool:96x200 scale=2",
        "anti_quant x=int8:96x128 scale=float16:96x2 offset=float16:96x2 transpose=true src_dtype=int4",
        "anti_quant x=int8:96x128 scale=0.5 offset=1",
        "dynamic_dequant y=int8:96x128 scale=float32:96 offset=float32:96 dtype=float16",
        "hc_post x=bfloat16:5x256 residual=bfloat16:5x4x256 post=float32:5x4 comb=float32:5x4x4",
    ],
)
def test_a_call_without_data_is_timed_as_the_public_operator_is(words):
    call = Call.parse(words.split())
    arguments = dict(call.arguments)
    for name, spec in call.arguments.items():
        if isinstance(spec, Spec):
            is_groups = name == "group_index"
            array = (
                even_groups(call.arguments["x"], spec)
                if is_groups
                else np.ones(spec.shape, NUMPY_TYPES[spec.dtype])
            )
            arguments[name] = from_stored(array)
    with ms_ops.simulate(CHIP) as run:
        getattr(ms_ops, call.op)(**arguments)

    traced = call.trace(CHIP)
    (launched,) = run.launches
    assert (traced.op, traced.tiling_key, traced.block_dim) == (
        launched.op,
        launched.tiling_key,
        launched.block_dim,
    )
    assert Profile.of(traced).us == launched.modelled_us


@pytest.mark.parametrize(
    ("words", "error", "message"),
    [
        (
            "softmax x=float16:4",
            ValueError,
            "the operator is 'softmax'; it must be anti_quant, .*dynamic_quant",
        ),
        (
            "masked_scale x=float16:4",
            TypeError,
            "missing a required argument: 'mask'; it takes x, mask, scale",
        ),
        ("dynamic_quant x=float16:4x4 axis=1", TypeError, "unexpected keyword argument 'axis'"),
        ("dynamic_quant float16:4x4", ValueError, "give each argument once, as name=value"),
        ("dynamic_quant x=float16:4x4 x=float16:4x4", ValueError, "give each argument once"),
        ("dynamic_quant x=float16:4,4", ValueError, "'float16:4,4' is not a tensor; it must be dtype:shape"),
        ("dynamic_quant x=4x4", TypeError, "x is '4x4'; it must be dtype:shape"),
        ("dynamic_quant x=float16:8192x8192x8192", ValueError, "larger than any chip's memory"),
        ("dynamic_quant x=half:4x4", TypeError, "the dtype is half"),
        ("dynamic_quant x=float16:4x3 dtype=int4", ValueError, "have an even last axis"),
        ("masked_scale x=float16:4 mask=bool:5 scale=1", ValueError, "mask has shape"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(words, error, message):
    with pytest.raises(error, match=message):
        Call.parse(words.split()).trace(CHIP)


def test_a_tensor_can_come_from_a_file(tmp_path):
    def us(ends):
        np.save(tmp_path / "ends.npy", np.array(ends, np.int32))
        words = ["dynamic_quant", "x=bfloat16:96x200", "smooth_scales=bfloat16:3x200"]
        return Profile.of(Call.parse([*words, f"group_index={tmp_path}/ends.npy"]).trace(CHIP)).us

    assert us([0, 0, 96]) < us([1, 3, 96])  # A core with rows of two experts loads two rows of factors.


@pytest.mark.parametrize("content", [b"", b"not an array"])
def test_a_file_without_an_array_is_refused(tmp_path, content):
    (tmp_path / "x.npy").write_bytes(content)
    with pytest.raises(ValueError, match="x.npy holds no NumPy array"):
        Call.parse(["dynamic_quant", f"x={tmp_path}/x.npy"])


def test_each_published_case_moves_the_published_bytes():
    rows = accuracy.read_data("vendor_op_times.csv")
    assert len(rows) == len(cases.published()) == 226
    for row, case in zip(rows, cases.published(), strict=True):
        moved = case.call.input_bytes() + case.call.output_bytes()
        if case.op == "dynamic_quant":  # CANN's symmetric form writes no offset.
            moved -= 4 * np.prod(case.call.arguments["x"].shape[:-1])
        if case.op == "rms_norm_quant":  # CANN writes the codes and scales twice.
            tokens, columns = case.call.arguments["x"].shape
            moved += tokens * (columns + 4)
        if case.op == "hc_pre":  # The published count leaves out the gain and the bias.
            moved -= 4 * (3 + 24)
        excess = moved - int(row["bytes"])
        if case.op == "quant_matmul":  # Ours repeats a scale that channels or experts share.
            assert 0 <= excess < 4 * np.prod(case.call.arguments["scale"].shape), case.words
        else:
            assert excess == 0, case.words
