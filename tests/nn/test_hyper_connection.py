import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

from ms_ops.nn import HyperConnection
from tests.networks import kernels_of, normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


class Scaled(nn.Cell):
    def construct(self, x, factor):
        return x * factor


def written_out(block, streams, factor):
    n = streams.shape[-2]
    flat = streams.reshape(*streams.shape[:-2], -1).astype(float)
    mixes = flat / np.sqrt((flat**2).mean(-1, keepdims=True)) @ block.weight.asnumpy().T
    logits = mixes * block.gain.asnumpy().repeat([n, n, n * n]) + block.bias.asnumpy()
    pre, post = np.split(1 / (1 + np.exp(-logits[..., : 2 * n])), 2, -1)
    comb = np.exp(logits[..., 2 * n :]).reshape(*pre.shape, n)
    for _ in range(20):
        comb /= comb.sum(-1, keepdims=True)
        comb /= comb.sum(-2, keepdims=True)
    x = factor * np.einsum("...i,...id->...d", pre, streams)
    return 2 * post[..., None] * x[..., None, :] + np.einsum("...ij,...id->...jd", comb, streams)


def test_it_computes_the_mhc_formula(runner, cpu_or_910b):
    block, streams = seeded(HyperConnection(Scaled(), 10, 3)), normal(2, 5, 3, 10)
    assert relative_error(runner(block)(streams, 3.0), written_out(block, streams.asnumpy(), 3)) < 1e-5


def test_it_keeps_bfloat16_streams():
    block, streams = seeded(HyperConnection(Scaled(), 10)), normal(5, 4, 10)
    y = block(streams.astype(ms.bfloat16), factor=ms.Tensor(3, ms.bfloat16))
    assert y.dtype == ms.bfloat16 and relative_error(y, written_out(block, streams.asnumpy(), 3)) < 0.01


def test_gates_far_apart_are_not_floored():
    """hc_pre's default floor would outweigh comb's small entries, and change what checkpoints give."""
    block, streams = seeded(HyperConnection(Scaled(), 10, 2)), normal(5, 2, 10)
    block.bias.set_data(ms.Tensor([0, 0, 0, 0, 0, -9, 0, -11], ms.float32))
    assert relative_error(block(streams, 3.0), written_out(block, streams.asnumpy(), 3)) < 1e-5


def test_an_inference_graph_has_two_nodes_around_the_sublayer(graph_mode):
    assert kernels_of(HyperConnection(nn.ReLU(), 10), normal(5, 4, 10)) == ["Custom", "ReLU", "Custom"]


def test_every_parameter_gets_a_gradient(cpu_or_910b):
    block = HyperConnection(nn.Dense(6, 6), 6, 2)
    gradients = ms.grad(lambda x: (block(x) ** 2).sum(), None, block.trainable_params())(normal(3, 2, 6))
    assert len(gradients) == 5 and all(one.asnumpy().all() for one in gradients)


def test_bad_arguments():
    with pytest.raises(ValueError, match="streams is 17; it must be 1 to 16"):
        HyperConnection(Scaled(), 8, 17)
    with pytest.raises(ValueError, match=r"residual has shape \[5, 8\]; it must end in \[4, 8\]"):
        HyperConnection(Scaled(), 8)(normal(5, 8), 1)
