import mindspore as ms
import numpy as np
import pytest

import ms_ops
from tests.backends import tensor
from tests.networks import SCHEMES, normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


def token_by_token(layer, x, ids, gates):
    gate_up, down = layer.gate_up.weight.asnumpy()[ids], layer.down.weight.asnumpy()[ids]
    gate, up = np.split(np.einsum("...kih,...h->...ki", gate_up, x.asnumpy()), 2, -1)
    return np.einsum("...khi,...ki,...k->...h", down, gate / (1 + np.exp(-gate)) * up, gates.asnumpy())


def routings(experts, shape):
    rng = np.random.default_rng(0)
    yield rng.integers(0, experts, shape)
    yield from (np.full(shape, only) for only in (0, experts // 2, experts - 1))
    yield (np.arange(np.prod(shape)) % experts).reshape(shape)
    yield np.minimum(np.arange(np.prod(shape)), experts - 1).reshape(shape)  # This one needs the most blocks.


@pytest.mark.parametrize("experts, shape", [(5, (2, 7, 2)), (8, (1, 2)), (1, (3, 1))])
def test_any_routing_gives_each_token_its_experts(experts, shape, runner):
    layer = seeded(ms_ops.nn.Experts(experts, 10, 6))
    cell, x, gates = runner(layer), normal(*shape[:-1], 10), normal(*shape)
    for ids in routings(experts, shape):
        assert relative_error(cell(x, tensor(ids), gates), token_by_token(layer, x, ids, gates)) < 1e-5
    assert len(cell.compile_cache) <= 1


@pytest.mark.parametrize("scheme", SCHEMES)
def test_quantized_experts_approximate_the_float_ones(scheme, graph_mode, cpu_or_910b):
    layer, x, gates = seeded(ms_ops.nn.Experts(4, 33, 16)), normal(9, 33), normal(9, 2)
    exact = [(ids, token_by_token(layer, x, ids, gates)) for ids in routings(4, (9, 2))]
    ms_ops.quantize(layer, scheme)
    for ids, wanted in exact:
        assert (
            0 < relative_error(layer(x, tensor(ids), gates), wanted) < (0.25 if scheme == "w4a16" else 0.03)
        )


def test_each_expert_smooths_its_own_outliers(cpu_or_910b):
    ids, gates = np.int32([[0], [2]] * 16), ms.ops.ones((32, 1))
    x = normal(32, 32).asnumpy().copy()
    x[0::2, 3] *= 300
    x[1::2, 7] *= 300
    errors = []
    for calibration in (None, [(tensor(x), tensor(ids), gates)]):
        layer = seeded(ms_ops.nn.Experts(3, 32, 16))
        weight = layer.gate_up.weight.asnumpy().copy()
        weight[0, :, 3] /= 300
        weight[2, :, 7] /= 300
        layer.gate_up.weight.set_data(tensor(weight))
        exact = token_by_token(layer, tensor(x), ids, gates)
        ms_ops.quantize(layer, "w8a8", calibration=calibration)
        errors.append(relative_error(layer(tensor(x), tensor(ids), gates), exact))
    assert errors[1] < 0.03 < 0.2 < errors[0]
    smooth = layer.gate_up.smooth_scales.asnumpy()
    assert (smooth[0].argmin(), smooth[2].argmin()) == (3, 7) and (smooth[1] == 1).all()


def test_the_float_layer_trains_only_the_chosen_experts(runner):
    layer = seeded(ms_ops.nn.Experts(3, 4, 2))
    gradients = runner(ms.grad(layer, None, layer.trainable_params()))(
        normal(2, 4), tensor(np.int32([[0], [2]])), normal(2, 1)
    )
    for gradient in gradients:
        assert gradient.asnumpy().any((1, 2)).tolist() == [True, False, True]


def test_no_tokens(runner):
    layer = ms_ops.quantize(ms_ops.nn.Experts(3, 4, 2), "w8a8")
    assert runner(layer)(normal(0, 4), normal(0, 2).int(), normal(0, 2)).asnumpy().shape == (0, 4)


@pytest.mark.parametrize("bad", [-1, 3])
def test_an_unknown_expert_is_an_error(bad, runner):
    with pytest.raises((ValueError, RuntimeError), match="expert_ids holds|Gather"):
        runner(ms_ops.nn.Experts(3, 4, 2))(normal(1, 4), tensor(np.int32([[bad]])), normal(1, 1)).asnumpy()


def test_mismatched_shapes_are_named():
    with pytest.raises(ValueError, match=r"Experts: gates has shape \[3, 1\]; it must be \[2, 1\]"):
        ms_ops.nn.Experts(3, 4, 2)(normal(2, 4), normal(3, 1).int() * 0, normal(3, 1))
