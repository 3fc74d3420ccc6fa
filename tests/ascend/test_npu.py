"""The Ascend route, from `ops.Custom` through aclnn to the kernels. Run it with --npu."""

import dataclasses
import os

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._ops.cases import Updated
from ms_ops._runtime import binding
from ms_ops._tools.verify import compare, run

CASES = run.cases(quick=True)
FIRST_OF_EACH = list({case.function: case for case in reversed(CASES)}.values())
# The others write to Parameters, which have fixed shapes and are no views.
PURE = [case for case in FIRST_OF_EACH if not any(isinstance(one, Updated) for one in case.inputs)]
EXACT_EVERYWHERE = ("anti_quant", "dequantize", "dynamic_dequant", "dynamic_quant", "masked_scale")
ON_STANDIN = "STANDIN_SOC" in os.environ


def each(chosen):
    return pytest.mark.parametrize("case", chosen, ids=lambda case: f"{case.function} {case}")


class Call(ms.nn.Cell):
    """A case's call, whose tensors are the cell's inputs and whose other arguments are constants."""

    def __init__(self, case):
        super().__init__()
        self.function, self.options = getattr(ms_ops, case.function), case.options
        given = list(enumerate(case.inputs))
        arrays = [place for place, one in given if isinstance(one, np.ndarray)]
        others = [place for place, one in given if place not in arrays]
        self.constants = tuple(case.inputs[place] for place in others)
        self.order = tuple(np.argsort(arrays + others).tolist())

    def construct(self, *tensors):
        arguments = tensors + self.constants
        return self.function(*[arguments[index] for index in self.order], **self.options)


def tensors(arguments):
    return [one for one in arguments if isinstance(one, ms.Tensor)]


@pytest.fixture(params=["pynative", "jit", "graph O0", "graph O1"])
def compiled(request):
    """Turns a Cell into what to call in this mode."""
    mode, _, level = request.param.partition(" ")
    if mode == "graph":
        ms.set_context(mode=ms.GRAPH_MODE)

    def prepare(cell):
        if level:
            cell.set_jit_config(ms.JitConfig(jit_level=level))
        if mode != "jit":
            return cell

        def function(*inputs):
            return cell(*inputs)

        return ms.jit(function)

    yield prepare
    ms.set_context(mode=ms.PYNATIVE_MODE)


def assert_right(case, call):
    if not run.is_supported(case):
        pytest.skip("the chip lacks this dtype")
    status, detail = run.judge(case, lambda *arguments: call(*tensors(arguments)))
    may_differ = case.function not in EXACT_EVERYWHERE or not ON_STANDIN
    assert status == compare.EXACT or (status == compare.CLOSE and may_differ), detail


def with_rows(case, rows):
    """The case on the first rows of its tensors."""
    count = len(case.inputs[0])
    cut = [one[:rows] if np.ndim(one) and len(one) == count else one for one in case.inputs]
    return dataclasses.replace(case, inputs=tuple(cut))


def test_the_device_is_ascend():
    assert ms.get_current_device().device_target == "Ascend"


@each(CASES)
def test_in_each_mode(case, compiled):
    assert_right(case, compiled(Call(case)))


@each(FIRST_OF_EACH)
def test_empty_tensors(case, compiled):
    assert_right(with_rows(case, 0), compiled(Call(case)))


@each(PURE)
@pytest.mark.parametrize("view", ["transposed", "sliced"])
def test_views(case, compiled, view):
    def as_view(tensor):
        array = tensor.asnumpy()
        if view == "transposed":
            return ms.Tensor(array.T.copy()).permute(*reversed(range(array.ndim)))
        return ms.Tensor(np.stack([array + 1, array], -1).astype(array.dtype))[..., 1]

    call = compiled(Call(case))
    assert_right(case, lambda *inputs: call(*map(as_view, inputs)))


@each(PURE)
@pytest.mark.parametrize("unknown", ["extents", "rank"])
def test_dynamic_shapes(case, unknown):
    ms.set_context(mode=ms.GRAPH_MODE)
    try:
        cell = Call(case)
        inputs = tensors(run.arguments(case))
        shapes = [[None] * tensor.ndim if unknown == "extents" else None for tensor in inputs]
        cell.set_inputs(*(ms.Tensor(shape=s, dtype=t.dtype) for s, t in zip(shapes, inputs, strict=True)))
        for rows in (5, 37, 0, 5):
            assert_right(with_rows(case, rows), cell)
    finally:
        ms.set_context(mode=ms.PYNATIVE_MODE)


@each(FIRST_OF_EACH)
def test_eager_calls_share_a_kernel_between_shapes(case, monkeypatch):
    monkeypatch.setattr(binding, "_MOST_FIXED_SHAPES", 0)
    for rows in (6, 36, 0, 6):
        assert_right(with_rows(case, rows), Call(case))


class Decoder(ms.nn.Cell):
    def __init__(self):
        super().__init__()
        self.cache = ms_ops.nn.QuantKVCache(1, 1, 4, 2)

    def construct(self, x, positions):
        return self.cache.attend(x, None, None, positions)


def test_attend_reads_what_earlier_calls_wrote(compiled):
    step = compiled(Decoder())
    for position, mean in enumerate((1, 2, 3)):
        y = step(ms.Tensor([[0, 0, 1, 2, 0, 2.0 * position + 1]]), ms.Tensor([position]))
        np.testing.assert_allclose(y.asnumpy(), [[0, mean]], atol=1e-5)


def test_scalars_reach_the_kernel_on_every_call():
    x, mask = ms.Tensor([1, 2], ms.float32), ms.Tensor([True, True])
    for scale in (2, 0.5, np.int64(3), np.float16(4), 2):
        assert ms_ops.masked_scale(x, mask, scale).asnumpy().tolist() == [scale, 2 * scale]


def test_errors_name_the_operator_and_do_no_harm():
    x = ms.Tensor([1.0, 2.0])
    for _ in range(3):
        with pytest.raises(ValueError, match="masked_scale: mask"):
            ms_ops.masked_scale(x, ms.Tensor([True]), 2)
        assert ms_ops.masked_scale(x, x, 2).asnumpy().tolist() == [2, 8]


class PerTensor(ms.nn.Cell):
    def construct(self, x):
        return ms_ops.dynamic_quant(x, symmetric=True, mode="pertensor")[:2]


def test_cores_pool_their_extremes_in_the_workspace_that_mindspore_provides(compiled):
    codes = np.arange(70_000).reshape(2, -1) % 100
    codes[-1, -1] = 127
    y, scale = compiled(PerTensor())(ms.Tensor(2 * codes, ms.float32))
    assert scale.asnumpy().tolist() == [2]
    np.testing.assert_array_equal(y.asnumpy(), codes)


class Grouped(ms.nn.Cell):
    def construct(self, x, smooth_scales, group_index):
        return ms_ops.dynamic_quant(x, smooth_scales, group_index, symmetric=True)[1]


def test_counts_for_a_group_index_make_every_scale_nan(compiled):
    scales = compiled(Grouped())
    x, smooth_scales = ms.Tensor(np.full((3, 4), 127, np.float32)), ms.Tensor([[1.0] * 4, [2.0] * 4])
    assert np.isnan(scales(x, smooth_scales, ms.Tensor([1, 2])).asnumpy()).all()
    assert scales(x, smooth_scales, ms.Tensor([1, 3])).asnumpy().tolist() == [1, 2, 2]


class Gradient(ms.nn.Cell):
    def __init__(self, function, positions):
        super().__init__()
        self.gradient = ms.grad(function, positions)

    def construct(self, *inputs):
        return self.gradient(*inputs)


def masked(x, mask):
    return ms_ops.masked_scale(x, mask, 1.5)


def test_gradients(compiled, request):
    if ON_STANDIN and "O1" in request.node.name:
        pytest.skip("O1 fuses the gradients' built-in operators into device code")
    random = np.random.default_rng(0)

    def floats(*shape):
        return random.integers(-4, 5, shape).astype(np.float32)  # So that every sum is exact.

    def check(function, arrays, expected):
        gradients = compiled(Gradient(function, tuple(expected)))(*map(ms.Tensor, arrays))
        gradients = gradients if isinstance(gradients, tuple) else (gradients,)
        for got, position in zip(gradients, expected, strict=True):
            np.testing.assert_array_equal(
                got.asnumpy(), np.broadcast_to(expected[position], arrays[position].shape)
            )

    x, mask = floats(3, 8), floats(3, 8) > 0
    check(masked, (x, mask), {0: mask * 1.5})

    residual, post, comb = floats(3, 2, 8), floats(3, 2), floats(3, 2, 2)
    sums = [array.sum(-1, keepdims=True) for array in (post, comb, x, residual)]
    check(ms_ops.hc_post, (x, residual, post, comb), dict(enumerate(sums)))

    codes, scale, offset = floats(6, 8).astype(np.int8), floats(2, 8), floats(2, 8)
    check(
        ms_ops.anti_quant,
        (codes, scale, offset),
        {1: codes.reshape(2, 3, 8).sum(1) + 3 * offset, 2: 3 * scale},
    )


def test_a_dynamic_shape_is_refused_with_its_cause(graph_mode):
    class Net(ms.nn.Cell):
        def construct(self, x, mask):
            return ms_ops.masked_scale(x, mask, 1)

    net = Net()
    net.set_inputs(*[ms.Tensor(shape=[None], dtype=ms.float32)] * 2)
    with pytest.raises(RuntimeError, match=r"masked_scale: mask has shape \[1\]; it must be \[2\]"):
        net(ms.Tensor([1.0, 2.0]), ms.Tensor([1.0])).asnumpy()
