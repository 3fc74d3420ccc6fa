import mindspore as ms
import numpy as np
import pytest

import ms_ops
from tests.draws import ones
from tests.ops.rms_norm.test_rms_norm import check_every_dtype_and_tiling_key


def test_is_within_its_bound_for_every_dtype_and_length(backend):
    check_every_dtype_and_tiling_key(backend, "rms_norm_quant")


@pytest.mark.parametrize("columns", [0, 5, 20_000])
def test_a_zero_row_gives_zero_codes_and_a_finite_scale(backend, columns):
    y, scale, _ = backend.call("rms_norm_quant", ones(3, columns) * 0, ones(columns), epsilon=0)
    assert not y.any() and scale.tolist() == [2.0**-126] * 3


def test_one_row_has_a_scale_of_rank_zero(runner):
    y, scale, _ = runner(ms_ops.rms_norm_quant)(ms.Tensor([3.0, -3.0]), ms.Tensor([127.0, 1.0]))
    assert y.tolist() == [127, -1] and isinstance(scale, ms.Tensor) and scale.shape == ()


@pytest.mark.cpu_device
def test_gradients_pass_through_the_total_alone(eager_or_graph):
    def loss(x, gamma, residual):
        y, scale, total = ms_ops.rms_norm_quant(x, gamma, residual)
        return (y * scale.expand_dims(-1) + 3 * total).sum()

    x = ms.Tensor(np.float32([[1, 2]]))
    gradients = eager_or_graph(ms.grad(loss, (0, 1, 2)))(x, x[0], x + 1)
    assert [one.tolist() for one in gradients] == [[[3, 3]], [0, 0], [[3, 3]]]
