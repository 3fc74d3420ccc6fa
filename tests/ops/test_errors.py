import re
from types import SimpleNamespace

import mindspore as ms
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ms_ops
from ms_ops._core import chips
from ms_ops._core.dtypes import MISSING_ON_CHIP, NUMPY_TYPES
from ms_ops._runtime import binding
from ms_ops.sim import _operators
from tests.backends import tensor


def ones(*shape, dtype="float32"):
    return np.ones(shape, NUMPY_TYPES.get(dtype, dtype))


X, CODES = ones(4, 6), ones(4, 6, dtype="int8")
HC = (X, ones(4, 2, 6), ones(4, 2), ones(4, 2, 2))
REFUSALS = [
    ("dynamic_quant", (CODES,), {}, TypeError, "x has dtype int8; it must be float16, bfloat16 or float32"),
    ("dynamic_quant", (ones(4, 6, dtype="float64"),), {}, TypeError, "x has dtype float64"),
    ("dynamic_quant", (ones(6),), {}, ValueError, "x has shape [6]; it must have rank 2 to 8"),
    ("dynamic_quant", (ones(*[1] * 9),), {}, ValueError, "it must have rank 2 to 8"),
    ("dynamic_quant", (ones(2, 3),), {"dtype": "int4"}, ValueError, "an even last axis"),
    ("dynamic_quant", (X,), {"dtype": "int16"}, TypeError, "dtype is int16; it must be int8, int4, float8"),
    (
        "dynamic_quant",
        (X,),
        {"mode": "row"},
        ValueError,
        "'row'; it must be pertoken, pertensor or perchannel",
    ),
    ("dynamic_quant", (X,), {"mode": ["pertoken"]}, ValueError, "mode is ['pertoken']"),
    ("dynamic_quant", (X,), {"symmetric": "no"}, ValueError, "symmetric is 'no'"),
    ("dynamic_quant", (X,), {"dtype_max": 100}, ValueError, "dtype_max is 100"),
    ("dynamic_quant", (X,), {"dtype": "hifloat8", "dtype_max": 0}, ValueError, "in (0, 32768]"),
    ("dynamic_quant", (X,), {"dtype": "hifloat8", "dtype_max": np.nan}, ValueError, "in (0, 32768]"),
    ("dynamic_quant", (X, ones(4)), {}, ValueError, "smooth_scales has shape [4]; it must be [6]"),
    ("dynamic_quant", (X, ones(6)), {"mode": "perchannel"}, ValueError, "it must be [4]"),
    ("dynamic_quant", (X, None, np.int32([4])), {}, ValueError, "group_index needs smooth_scales"),
    ("dynamic_quant", (X, ones(1, 6), ones(1)), {}, TypeError, "group_index has dtype float32"),
    ("dynamic_quant", (X, ones(2, 6), np.int32([4])), {}, ValueError, "it must be [1, 6]"),
    ("dynamic_dequant", (CODES, ones(6)), {}, ValueError, "scale has shape [6]; it must be [4]"),
    ("dynamic_dequant", (X, ones(4)), {}, TypeError, "y has dtype float32"),
    ("dequantize", (X, 0, 1), {}, TypeError, "it must be int8, uint8 or int32"),
    (
        "dequantize",
        (CODES, ones(4), 1),
        {},
        ValueError,
        "min_range has shape [4]; it must broadcast to [4, 6]",
    ),
    ("dequantize", (CODES, 0, ones(6, dtype="float16")), {}, TypeError, "max_range has dtype float16"),
    ("dequantize", (CODES, 0, 1), {"convention": "onnx"}, ValueError, "it must be cann or tensorflow"),
    ("masked_scale", (X, ones(6), 1), {}, ValueError, "mask has shape [6]; it must be [4, 6]"),
    ("masked_scale", (X, ones(4, 6, dtype="int32"), 1), {}, TypeError, "mask has dtype int32"),
    ("masked_scale", (X, X, "2"), {}, TypeError, "scale is '2'; it must be a Python number"),
    ("anti_quant", (CODES, ones(4)), {}, ValueError, "scale has shape [4]; it must be [6]"),
    ("anti_quant", (CODES, ones(3, 6)), {}, ValueError, "groups that divides K = 4"),
    ("anti_quant", (CODES, ones(3, 6)), {"group_size": 3}, ValueError, "it must be [2, 6]"),
    ("anti_quant", (CODES, ones(6)), {"group_size": 2}, ValueError, "it must be per group"),
    ("anti_quant", (CODES, 1), {"group_size": 0}, ValueError, "group_size is 0"),
    ("anti_quant", (CODES, ones(6), 1), {}, TypeError, "offset is a number; it must be a tensor"),
    ("anti_quant", (CODES, ones(6), ones(6, dtype="float16")), {}, TypeError, "offset has dtype float16"),
    ("anti_quant", (CODES, ones(6), ones(1)), {}, ValueError, "offset has shape [1]; it must be [6]"),
    ("anti_quant", (ones(4, 6, dtype="int32"), 1), {}, TypeError, "x has dtype int32"),
    ("anti_quant", (CODES, 1), {"src_dtype": "float8_e5m2"}, TypeError, "it must be float8_e5m2"),
    (
        "hc_post",
        (X.astype(np.float16), *HC[1:]),
        {},
        TypeError,
        "residual has dtype float32; it must be float16",
    ),
    ("hc_post", (*HC[:3], ones(4, 2, 3)), {}, ValueError, "comb has shape [4, 2, 3]; it must be [4, 2, 2]"),
    ("hc_post", (X, ones(4, 17, 6), ones(4, 17), ones(4, 17, 17)), {}, ValueError, "1 to 16 streams"),
    ("pack_int4", (np.int8([1, 8]),), {}, ValueError, "codes holds 1 to 8; it must hold -8 to 7"),
    ("pack_int4", (np.int8([1]),), {}, ValueError, "an even last axis"),
    ("unpack_int4", (X,), {}, TypeError, "packed has dtype float32"),
]


@pytest.mark.parametrize("op, args, options, kind, words", REFUSALS, ids=[case[-1] for case in REFUSALS])
def test_bad_input_is_refused_at_the_call(op, args, options, kind, words):
    message = f"^{op}: .*{re.escape(words)}"
    with pytest.raises(kind, match=message):
        getattr(ms_ops, op)(*map(tensor, args), **options)
    with pytest.raises(kind, match=message):
        getattr(ms_ops.reference, op)(*args, **options)


@pytest.mark.parametrize(
    "value, words", [(X, "of type ndarray"), ([1], "of type list"), (None, "None"), (1, "a number")]
)
def test_only_tensors_are_taken(value, words):
    with pytest.raises(TypeError, match=f"dynamic_quant: x is {words}; it must be a mindspore.Tensor"):
        ms_ops.dynamic_quant(value)


def test_bad_input_is_refused_when_a_graph_compiles(runner):
    def call(x, mask):
        return ms_ops.masked_scale(x, mask, 1)

    with pytest.raises(ValueError, match=r"masked_scale: mask has shape \[6\]"):
        runner(call)(tensor(X), tensor(X[0]))
    with pytest.raises(TypeError, match="masked_scale: x has dtype int8"):
        runner(call)(tensor(CODES), tensor(X))


@pytest.mark.cpu_device
def test_a_dynamic_shape_is_refused_at_run_time(graph_mode, cpu_or_910b):
    class Net(ms.nn.Cell):
        def construct(self, x, mask):
            return ms_ops.masked_scale(x, mask, 1)

    net = Net()
    net.set_inputs(*[ms.Tensor(shape=[None, None], dtype=ms.float32)] * 2)
    with pytest.raises(RuntimeError, match=r"masked_scale: mask has shape \[3, 6\]; it must be \[4, 6\]"):
        net(tensor(X), tensor(X[:3])).asnumpy()


def test_options_are_forgiving_about_spelling():
    spelled = ms_ops.dynamic_quant(tensor(X), dtype=ms.qint4x2, symmetric=np.True_, mode="Per-Channel")
    assert [one.shape for one in spelled] == [(4, 3), (6,), (6,)]
    y = ms_ops.dequantize(tensor(CODES), np.int64(0), 127, "scaled", "TensorFlow", "Float16")
    assert y.dtype == ms.float16 and (y.asnumpy() == 1).all()


@pytest.mark.cpu_device
@pytest.mark.parametrize(
    "chip, x_type, code_type, lacked",
    [("ascend310p", "bfloat16", "int8", "bfloat16"), ("ascend910b", "float16", "hifloat8", "hifloat8")],
)
def test_a_dtype_that_the_chip_lacks_names_both(chip, x_type, code_type, lacked, runner):
    def call(x):
        return ms_ops.dynamic_quant(x, dtype=code_type)

    with ms_ops.simulate(chip), pytest.raises(TypeError, match=f"dtype {lacked}, which {chip} lacks"):
        runner(call)(tensor(ones(2, 4, dtype=x_type)))


def test_the_dtypes_missing_on_each_chip_are_those_of_the_op_defs():
    def dtypes(op_type, family):
        return {dtype for row in _operators.op_def(op_type).rows[family] for dtype in row}

    assert set(MISSING_ON_CHIP) == set(chips.FAMILIES)
    for op_type in _operators.op_types():
        for family, missing in MISSING_ON_CHIP.items():
            assert dtypes(op_type, family) == dtypes(op_type, "ascend950") - set(missing)


class UnseenDevice(str):
    """Misses whatever earlier calls remembered."""

    __hash__ = object.__hash__


@pytest.fixture
def new_primitives(monkeypatch):
    """Eager calls bind afresh, to the primitives of a trace, which infer in C++."""
    monkeypatch.setattr(binding, "_devices", SimpleNamespace(get_device_target=lambda: UnseenDevice("CPU")))
    monkeypatch.setattr(binding, "jit_context", object)
    monkeypatch.setattr(binding, "_launchers", {})


def test_a_white_list_that_excludes_the_library_is_explained(new_primitives, monkeypatch, tmp_path):
    monkeypatch.setenv("MS_CUSTOM_AOT_WHITE_LIST", str(tmp_path))
    with pytest.raises(RuntimeError, match="MS_CUSTOM_AOT_WHITE_LIST .* unset it"):
        ms_ops.dynamic_quant(tensor(X))


shapes = st.lists(st.sampled_from([0, 1, 2, 2, 3, 4]), max_size=3).map(tuple)


@st.composite
def doubtful_calls(draw):
    """Shapes drawn from one small pool, so that valid and nearly valid calls both come up."""
    base = draw(shapes)
    kin = st.one_of(
        shapes, st.sampled_from([base, base[:-1], base[1:], base[-1:], base[-2:-1], (1,), (2, *base[-1:])])
    )

    def array(dtype="float32", shape=None):
        return ones(*(draw(kin) if shape is None else shape), dtype=dtype)

    def maybe(value):
        return value if draw(st.booleans()) else None

    mode = draw(st.sampled_from(["pertoken", "pertensor", "perchannel"]))
    int4 = draw(st.sampled_from(["int8", "int4"]))
    x, codes, smooth = array(shape=base), array("int8", base), maybe(array())
    ends = (
        maybe(np.full(draw(kin), np.prod(base[:-1]), np.int32))
        if smooth is not None and mode != "perchannel"
        else None
    )
    streams = array(shape=(*base[:-1], 2, *base[-1:]))
    gates = [array(shape=maybe((*base[:-1], *[2] * rank))) for rank in (1, 2)]
    layout = draw(st.booleans()), draw(st.sampled_from([None, None, 1, 2, 3]))
    choices = [
        ("dynamic_quant", (x, smooth, ends, int4, False, mode)),
        ("dynamic_dequant", (codes, array(), maybe(array()), int4, mode)),
        ("anti_quant", (codes, array(), maybe(array()), *layout, int4)),
        ("dequantize", (codes, array(), array())),
        ("masked_scale", (x, array(), 1.0)),
        ("hc_post", (x, streams if draw(st.booleans()) else array(), *gates)),
    ]
    return draw(st.sampled_from(choices))


@pytest.mark.cpu_device
def test_python_and_cpp_reach_the_same_verdicts(new_primitives, monkeypatch):
    infer = binding.Variant.outputs

    def infer_dtypes_alone(variant, *shapes):
        return infer(variant, *[(-2,)] * len(shapes))

    monkeypatch.setattr(binding.Variant, "outputs", infer_dtypes_alone)
    verdicts = set()

    @settings(max_examples=1500)
    @given(doubtful_calls())
    def agree(call):
        op, args = call

        def in_cpp():
            result = getattr(ms_ops, op)(*map(tensor, args))
            return [one.asnumpy().shape for one in (result if isinstance(result, tuple) else [result])]

        try:
            expected = getattr(ms_ops.reference, op)(*args)
        except ValueError as refusal:
            with pytest.raises(RuntimeError, match=re.escape(str(refusal))):
                in_cpp()
            verdicts.add((op, False))
        else:
            assert in_cpp() == [
                one.shape for one in (expected if isinstance(expected, tuple) else [expected])
            ]
            verdicts.add((op, True))

    agree()
    assert len(verdicts) == 12


def test_a_number_must_be_a_constant_in_a_graph():
    @ms.jit
    def call(x, offset):
        return ms_ops.anti_quant(x, 1.0, offset)

    with pytest.raises(TypeError, match="anti_quant: offset is of type RunTimeValue"):
        call(tensor(CODES), ms.mutable(2.0))


def test_a_tensor_is_refused_as_an_option():
    with pytest.raises(TypeError, match="scale is a tensor of float32; it must be a Python number"):
        ms_ops.masked_scale(tensor(X), tensor(X), ms.Tensor(2.0))
