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
@pytest.mark.slow_with("jit")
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
            0
            < relative_error(layer(x, tensor(ids), gates), wanted)
            < (0.25 if scheme.startswith("w4") else 0.03)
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


@pytest.mark.parametrize(
    "bad", [np.int32(-1), np.int32(3), np.int32(-(2**31)), np.int64(2**32 + 1), np.int64(1 - 2**32)]
)
@pytest.mark.slow_with("graph")
def test_an_unknown_expert_is_an_error(bad, eager_or_graph):
    with pytest.raises((ValueError, RuntimeError), match="expert_ids holds|Gather"):
        eager_or_graph(ms_ops.nn.Experts(3, 4, 2))(
            normal(1, 4), tensor(np.array([[bad]])), normal(1, 1)
        ).asnumpy()


def test_mismatched_shapes_are_named():
    with pytest.raises(ValueError, match=r"Experts: gates has shape \[3, 1\]; it must be \[2, 1\]"):
        ms_ops.nn.Experts(3, 4, 2)(normal(2, 4), normal(3, 1).int() * 0, normal(3, 1))


@pytest.mark.parametrize("bad", [-1, 3, 2**32 + 1])
def test_where_nothing_can_raise_an_unknown_expert_gives_nan(bad, graph_mode, unchecked_indices):
    layer, x, gates = seeded(ms_ops.nn.Experts(3, 4, 2)), normal(3, 4), normal(3, 2)
    ids = np.int64([[0, 1], [2, bad], [1, 2]])
    y = layer(x, tensor(ids), gates).asnumpy()
    assert np.isnan(y[1]).all()
    assert relative_error(y[::2], token_by_token(layer, x, ids % 3, gates)[::2]) < 1e-5


def with_dynamic_tokens(layer, top_k=None):
    shapes = ([None, 10], [None, top_k], [None, top_k])
    dtypes = (ms.float32, ms.int64, ms.float32)
    layer.set_inputs(*(ms.Tensor(shape=one, dtype=dtype) for one, dtype in zip(shapes, dtypes, strict=True)))
    return layer


@pytest.mark.parametrize("scheme", [None, "w8a8"])
def test_a_dynamic_token_count(scheme, graph_mode):
    static, dynamic = (seeded(ms_ops.nn.Experts(4, 10, 6)) for _ in range(2))
    for layer in (static, dynamic) if scheme else ():
        ms_ops.quantize(layer, scheme)
    with_dynamic_tokens(dynamic, 2)
    for tokens in (9, 1, 0):
        arguments = normal(tokens, 10), tensor(next(routings(4, (tokens, 2)))), normal(tokens, 2)
        np.testing.assert_allclose(dynamic(*arguments).asnumpy(), static(*arguments).asnumpy(), atol=1e-6)
    assert len(dynamic.compile_cache) == 1


@pytest.mark.parametrize("tokens, ids, gates", [(2, (3, 2), (2, 3)), (6, (3, 2), (3, 2))])
@pytest.mark.slow
def test_dynamic_shapes_that_disagree_are_refused(tokens, ids, gates, graph_mode):
    layer = with_dynamic_tokens(ms_ops.nn.Experts(4, 10, 6))
    with pytest.raises((RuntimeError, ValueError), match="has shape"):
        layer(normal(tokens, 10), tensor(np.zeros(ids, np.int64)), normal(*gates)).asnumpy()


@pytest.mark.parametrize("scheme", ["w4a16", "w8a8"])
def test_gradients_pass_through_quantized_experts(scheme, eager_or_graph):
    layer = seeded(ms_ops.nn.Experts(3, 32, 16))
    arguments = normal(5, 32), tensor(next(routings(3, (5, 2)))), normal(5, 2)
    exact = ms.grad(layer)(*arguments)
    ms_ops.quantize(layer, scheme, calibration=[arguments])
    assert relative_error(eager_or_graph(ms.grad(layer))(*arguments), exact) < (
        0.25 if scheme.startswith("w4") else 0.03
    )
