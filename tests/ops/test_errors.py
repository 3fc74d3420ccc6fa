import re
from types import SimpleNamespace
from unittest import mock

import mindspore as ms
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ms_ops
from ms_ops._core import chips
from ms_ops._core.dtypes import MISSING_ON_CHIP
from ms_ops._core.operator import Variant
from ms_ops._ops import catalog
from ms_ops._runtime import binding
from ms_ops.sim import _operators
from tests.backends import samples_of, tensor
from tests.draws import CODES, X, ones

REFUSALS = [one for folder in (*catalog.FOLDERS, "int4") for one in samples_of(folder).REFUSALS]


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
    monkeypatch.setattr(binding, "_primitives", {})


def test_a_white_list_that_excludes_the_library_is_explained(new_primitives, monkeypatch, tmp_path):
    monkeypatch.setenv("MS_CUSTOM_AOT_WHITE_LIST", str(tmp_path))
    with pytest.raises(RuntimeError, match="MS_CUSTOM_AOT_WHITE_LIST .* unset it"):
        ms_ops.dynamic_quant(tensor(X))


shapes = st.lists(st.sampled_from([0, 1, 2, 2, 3, 4]), max_size=3).map(tuple)


class Pool:
    """Shapes that are mostly related to one base shape, so that valid and nearly valid calls both come up."""

    def __init__(self, draw):
        self.draw, self.base = draw, draw(shapes)

    def pick(self, choices):
        return self.draw(st.sampled_from(choices))

    def maybe(self, value):
        return value if self.draw(st.booleans()) else None

    def shape(self):
        base = self.base
        related = [base, base[:-1], base[1:], base[-1:], base[-2:-1], (1,), (2, *base[-1:])]
        return self.draw(st.one_of(shapes, st.sampled_from(related)))

    def array(self, shape=None):
        return ones(*(self.shape() if shape is None else shape))


@st.composite
def doubtful_calls(draw, folder):
    return samples_of(folder).doubtful(Pool(draw))


@pytest.mark.cpu_device
@pytest.mark.parametrize("folder", catalog.FOLDERS)
def test_python_and_cpp_reach_the_same_verdicts(folder, new_primitives):
    infer = Variant.outputs

    def infer_dtypes_alone(variant, *shapes):
        return infer(variant, *[(-2,)] * len(shapes))

    verdicts = set()

    @settings(max_examples=300)
    @given(doubtful_calls(folder))
    def agree(call):
        op, args = call

        @mock.patch.object(Variant, "outputs", infer_dtypes_alone)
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
    functions = [name for name, one in catalog.OPERATORS.items() if (one.runs_on or one).name == folder]
    assert verdicts == {(op, is_valid) for op in functions for is_valid in (False, True)}


def test_a_number_must_be_a_constant_in_a_graph():
    @ms.jit
    def call(x, offset):
        return ms_ops.anti_quant(x, 1.0, offset)

    with pytest.raises(TypeError, match="anti_quant: offset is of type RunTimeValue"):
        call(tensor(CODES), ms.mutable(2.0))


def test_a_tensor_is_refused_as_an_option():
    with pytest.raises(TypeError, match="scale is a tensor of float32; it must be a Python number"):
        ms_ops.masked_scale(tensor(X), tensor(X), ms.Tensor(2.0))
