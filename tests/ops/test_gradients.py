import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._core.dtypes import NUMPY_TYPES
from tests.backends import tensor, wide
from tests.ops.calls import expected

pytestmark = pytest.mark.cpu_device


def masked_scale(x, mask):
    return ms_ops.masked_scale(x, mask, 1.5)


def hc_post(x, residual, post, comb):
    return ms_ops.hc_post(x, residual, post, comb)


def anti_quant(scale, offset, x):
    return ms_ops.anti_quant(x, scale, offset)


def anti_quant_transposed(scale, offset, x):
    return ms_ops.anti_quant(x, scale, offset, True, src_dtype="int4")


def anti_quant_short_groups(scale, x):
    return ms_ops.anti_quant(x, scale, group_size=3)


# The function, the shapes of the inputs that get gradients, and that of the int8 input after them.
CASES = [
    (masked_scale, [(3, 4)], (3, 4)),
    (hc_post, [(2, 2, 5), (2, 2, 3, 5), (2, 2, 3), (2, 2, 3, 3)], None),
    (hc_post, [(4,), (2, 4), (2,), (2, 2)], None),
    (anti_quant, [(), ()], (5,)),
    (anti_quant, [(5,), (5,)], (5,)),
    (anti_quant, [(3,), (3,)], (2, 4, 3)),
    (anti_quant, [(2, 3), (2, 3)], (2, 4, 3)),
    (anti_quant_transposed, [(3,), (3,)], (2, 3, 2)),
    (anti_quant_transposed, [(2, 3, 2), (2, 3, 2)], (2, 3, 2)),
    (anti_quant_short_groups, [(2, 3, 2)], (2, 7, 2)),
]


def finite_differences(function, arrays, count, weights):
    """Every operator is linear in each input, so a step of 1 on small whole numbers is exact."""
    gradients = []
    for index in range(count):
        gradient = np.zeros(arrays[index].shape)
        for place in np.ndindex(gradient.shape):
            moved = [array.copy() for array in arrays]
            moved[index][place] += 1
            gradient[place] = (
                weights * (wide(expected(function, *moved)) - expected(function, *arrays))
            ).sum()
        gradients.append(gradient)
    return gradients


def check(wrap, function, shapes, codes_shape, dtype, dynamic=False):
    rng = np.random.default_rng(1)
    arrays = [np.asarray(rng.integers(-2, 3, shape), np.float32) for shape in shapes]
    codes = [] if codes_shape is None else [rng.integers(-3, 4, codes_shape, np.int8)]
    weights = rng.integers(-1, 2, expected(function, *arrays, *codes).shape).astype(np.float32)
    given = [tensor(array.astype(NUMPY_TYPES[dtype])) for array in arrays] + [tensor(one) for one in codes]
    weight_tensor = tensor(weights)

    def loss(*args):
        return (function(*args).astype(ms.float32) * weight_tensor).sum()

    cell = wrap(ms.grad(loss, tuple(range(len(arrays)))))
    if dynamic:
        cell.set_inputs(
            *(ms.Tensor(shape=[None] * one.ndim, dtype=one.dtype) if one.ndim else one for one in given)
        )
    gradients = cell(*given)
    gradients = gradients if isinstance(gradients, tuple) else (gradients,)
    for got, wanted in zip(
        gradients, finite_differences(function, arrays + codes, len(arrays), weights), strict=True
    ):
        assert got.dtype == given[0].dtype
        np.testing.assert_array_equal(wide(ms_ops.to_numpy(got)), wanted, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("function, shapes, codes_shape", CASES)
def test_gradients_match_finite_differences(function, shapes, codes_shape, dtype, runner):
    check(runner, function, shapes, codes_shape, dtype)


@pytest.mark.parametrize("function, shapes, codes_shape", [CASES[0], CASES[1], CASES[5], *CASES[-2:]])
def test_gradients_with_dynamic_shapes(function, shapes, codes_shape, graph_mode):
    class Net(ms.nn.Cell):
        def __init__(self, inner):
            super().__init__()
            self.inner = inner

        def construct(self, *args):
            return self.inner(*args)

    check(Net, function, shapes, codes_shape, "float32", dynamic=True)


def test_gradients_of_empty_tensors(runner):
    given = [ms.Tensor(np.zeros(shape, np.float32)) for shape in ((0, 5), (0, 3, 5), (0, 3), (0, 3, 3))]
    gradients = runner(ms.grad(hc_post, (0, 1, 2, 3)))(*given)
    assert [one.asnumpy().shape for one in gradients] == [one.shape for one in given]
    scale = tensor(np.float32([1, 2]))
    gradients = runner(ms.grad(anti_quant, (0, 1)))(scale, scale, tensor(np.zeros((0, 2), np.int8)))
    assert [one.asnumpy().tolist() for one in gradients] == [[0, 0], [0, 0]]


@pytest.mark.parametrize("dtype", [ms.float32, ms.bfloat16])
def test_the_other_operators_stop_gradients(dtype, runner):
    def function(x):
        y, scale, offset = ms_ops.dynamic_quant(x, x[0])
        restored = ms_ops.dynamic_dequant(y, scale, offset) + ms_ops.dequantize(y, scale[0], offset[0])
        return restored.astype(dtype) + ms_ops.masked_scale(x, x, 1)

    x = tensor(np.float32([[1, 2], [3, 5]]))
    assert runner(ms.grad(function))(x.astype(dtype)).float().asnumpy().tolist() == [[1, 2], [3, 5]]


def test_an_eager_gradient_of_a_gradient():
    codes = ms.Tensor(np.int8([[1, 0], [2, 1]]))

    def loss(scale):
        return (ms_ops.anti_quant(codes, scale) ** 2).sum()

    curvature = ms.grad(lambda scale: ms.grad(loss)(scale).sum())(ms.Tensor([1.0, 2.0]))
    assert curvature.asnumpy().tolist() == [10, 2]


def test_a_refusal_that_is_caught_loses_no_gradient():
    codes = ms.Tensor(np.int8([[1, 0], [2, 1]]))

    def loss(scale):
        values = ms_ops.anti_quant(codes, scale)
        with pytest.raises(ValueError, match="scale"):
            ms_ops.anti_quant(codes, ms.Tensor([1.0, 2.0, 3.0]))
        return values.sum()

    assert ms.grad(loss)(ms.Tensor([1.0, 2.0])).asnumpy().tolist() == [3, 1]


@pytest.mark.cpu_device
@pytest.mark.parametrize("scales", [1, 8])
def test_no_codes_give_their_scales_a_gradient_of_zero(scales, eager_or_graph):
    gradient = eager_or_graph(ms.grad(ms_ops.anti_quant, 1))
    for _ in range(3):
        [ms.ops.ones(scales).asnumpy() for _ in range(200)]  # Freed memory then holds ones.
        got = gradient(ms.ops.zeros((0, 8), ms.int8), ms.ops.ones(scales))
        assert got.asnumpy().tolist() == [0] * scales
