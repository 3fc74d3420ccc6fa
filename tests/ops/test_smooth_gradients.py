"""The gradients of the operators that are not linear, against central differences of their references."""

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._core.dtypes import NUMPY_TYPES
from tests.backends import tensor, wide
from tests.ops.calls import expected

pytestmark = pytest.mark.cpu_device


def add_and_normalise(x, gamma, residual, beta):
    return ms_ops.rms_norm(x, gamma, residual, beta, 0.1)


def normalise(x, gamma):
    return ms_ops.rms_norm(x, gamma)


def gate(x):
    return (ms_ops.swiglu(x),)


def gate_with_a_limit(x):
    return (ms_ops.swiglu(x, 0.8),)


def read_streams(residual, weight, gain, bias):
    return ms_ops.hc_pre(residual, weight, gain, bias, 3, 0.05)


SHAPES = {
    add_and_normalise: [(2, 2, 5), (5,), (2, 2, 5), (5,)],
    normalise: [(5,), (5,)],
    gate: [(6,)],
    gate_with_a_limit: [(2, 3, 4)],
    read_streams: [(2, 1, 2, 3), (8, 6), (3,), (8,)],
}
every_function = pytest.mark.parametrize("function", SHAPES, ids=lambda function: function.__name__)


def check(wrap, function, dtype="float32", dynamic=False):
    rng = np.random.default_rng(0)
    # Odd eighths, which bfloat16 holds, and which lie clear of the limit.
    arrays = [np.float32(2 * rng.integers(-6, 6, shape) + 1) / 8 for shape in SHAPES[function]]
    weights = [np.float32(rng.integers(-2, 3, one.shape)) for one in expected(function, *arrays)]
    factors = tuple(map(tensor, weights))

    def loss(*args):
        total = 0
        for output, factor in zip(function(*args), factors):  # noqa: B905  A graph has no strict zip.
            total = total + (output.astype(ms.float32) * factor).sum()
        return total

    def moved(index, place, step):
        inputs = [array.copy() for array in arrays]
        inputs[index][place] += step
        return sum(
            (wide(one) * weight).sum()
            for one, weight in zip(expected(function, *inputs), weights, strict=True)
        )

    narrowed = 1 if function is read_streams else len(arrays)
    given = [tensor(one.astype(NUMPY_TYPES[dtype]) if i < narrowed else one) for i, one in enumerate(arrays)]
    cell = wrap(ms.grad(loss, tuple(range(len(arrays)))))
    if dynamic:
        cell.set_inputs(ms.Tensor(shape=[None, *given[0].shape[1:]], dtype=given[0].dtype), *given[1:])
    gradients = cell(*given)
    for index, got in enumerate(gradients if isinstance(gradients, tuple) else (gradients,)):
        wanted = [
            (moved(index, at, 2**-8) - moved(index, at, -(2**-8))) * 2**7 for at in np.ndindex(got.shape)
        ]
        assert (got.dtype, got.shape) == (given[index].dtype, given[index].shape)
        slack = (1e-3 if dtype == "float32" else 1e-2) * np.abs(wanted).max()
        np.testing.assert_allclose(wide(ms_ops.to_numpy(got)).ravel(), wanted, atol=slack)


@every_function
def test_gradients_match_finite_differences(function, eager_or_graph):
    check(eager_or_graph, function)


@every_function
def test_in_bfloat16(function):
    check(lambda gradient: gradient, function, "bfloat16")


@pytest.mark.parametrize("function", [add_and_normalise, gate_with_a_limit, read_streams])
def test_with_dynamic_shapes(function, graph_mode):
    class Net(ms.nn.Cell):
        def __init__(self, inner):
            super().__init__()
            self.inner = inner

        def construct(self, *args):
            return self.inner(*args)

    check(Net, function, dynamic=True)


@pytest.mark.parametrize("function", [add_and_normalise, gate_with_a_limit, read_streams])
def test_no_rows_give_gradients_of_zero(function):
    shapes = [(0, *shape[1:]) if len(shape) > 2 else shape for shape in SHAPES[function]]
    gradients = ms.grad(function, tuple(range(len(shapes))))(
        *(tensor(np.ones(one, np.float32)) for one in shapes)
    )
    for got, shape in zip(gradients if len(shapes) > 1 else (gradients,), shapes, strict=True):
        np.testing.assert_array_equal(got.asnumpy(), np.zeros(shape, np.float32), strict=True)
