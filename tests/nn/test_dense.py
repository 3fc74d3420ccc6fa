import re

import mindspore as ms
import numpy as np
import pytest
from mindspore import mint, nn
from mindspore.graph.api import _frontend_compile, dump_func_graph

import ms_ops
from ms_ops.nn import QuantDense
from tests.networks import SCHEMES, normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device

TOLERANCE = {"w8a16": 0.01, "w4a16": 0.12, "w8a8": 0.02, "w4a8": 0.12}


@pytest.mark.parametrize("scheme", SCHEMES)
def test_approximates_the_float_layer(scheme, runner, cpu_or_910b):
    layer, x = seeded(nn.Dense(67, 24, activation="tanh")), normal(2, 3, 67)
    error = relative_error(runner(QuantDense(layer, scheme))(x), layer(x))
    assert 0 < error < TOLERANCE[scheme]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("depth, group_size", [(1, None), (9, 3), (10, 3), (64, 16), (33, 32), (8, 100)])
def test_each_weight_is_within_half_a_step_of_its_own_group(scheme, depth, group_size):
    layer = seeded(mint.nn.Linear(depth, 5, bias=False))
    weight = layer.weight.asnumpy() * 10.0 ** (np.arange(depth) // (group_size or depth))
    layer.weight.set_data(ms.Tensor(weight, ms.float32))
    quantized = QuantDense(layer, scheme, group_size)
    got = quantized(ms.ops.eye(depth)).asnumpy().T
    for start in range(0, depth, group_size or depth):
        group = slice(start, start + (group_size or depth))
        peak = np.abs(weight[:, group]).max(1, keepdims=True)
        step = np.ptp(weight[:, group], axis=1, keepdims=True) / 15 if scheme.startswith("w4") else peak / 127
        assert (np.abs(got - weight)[:, group] <= step / 2 + peak * 1e-5).all()


@pytest.mark.parametrize("scheme, columns", [("w8a16", 64), ("w4a16", 32), ("w8a8", 64)])
def test_weights_stay_quantized_after_compiling(scheme, columns, graph_mode):
    layer = QuantDense(seeded(nn.Dense(64, 8)), scheme)
    layer(normal(3, 64))
    with ms_ops.simulate("ascend910b") as run:
        layer(normal(3, 64)).asnumpy()
    assert [launch.op for launch in run.launches] == ["MsOpsQuantMatmul"]
    assert (layer.codes.dtype, layer.codes.shape) == (ms.int8, (8, columns))
    assert all(one.shape != (8, 64) for one in layer.get_parameters() if one.dtype != ms.int8)


@pytest.mark.parametrize("dtype", [ms.float16, ms.bfloat16])
def test_keeps_a_16_bit_dtype(dtype, runner):
    layer, x = seeded(nn.Dense(32, 8)), normal(4, 32)
    y = runner(QuantDense(seeded(nn.Dense(32, 8, dtype=dtype)), "w8a8"))(x.astype(dtype))
    assert y.dtype == dtype and relative_error(y, layer(x)) < 0.03


def test_vectors_empty_batches_and_dynamic_shapes(graph_mode):
    layer = QuantDense(seeded(nn.Dense(6, 4)), "w8a8")
    assert layer(normal(6)).shape == (4,)
    assert layer(normal(0, 6)).asnumpy().shape == (0, 4)
    static = layer(normal(2, 3, 6))
    layer.set_inputs(ms.Tensor(shape=[None, None, 6], dtype=ms.float32))
    assert relative_error(layer(normal(2, 3, 6)), static) < 1e-6


@pytest.mark.parametrize("scheme", SCHEMES)
def test_gradients_pass_through_to_the_input(scheme, runner):
    layer, x = seeded(nn.Dense(33, 8)), normal(4, 33)
    assert (
        relative_error(runner(ms.grad(QuantDense(layer, scheme)))(x), ms.grad(layer)(x)) < TOLERANCE[scheme]
    )


def test_bad_input(runner):
    with pytest.raises(TypeError, match="QuantDense: layer is a ReLU"):
        QuantDense(nn.ReLU(), "w8a8")
    layer = runner(QuantDense(nn.Dense(6, 4), "w8a16"))
    with pytest.raises(ValueError, match=r"QuantDense: x has shape \[6, 2\]; it must end in 6"):
        layer(normal(6, 2))
    with pytest.raises(TypeError, match="QuantDense: x has dtype int32"):
        layer(normal(2, 6).int())


def test_an_adapter_below_a_smoothed_layer_gets_its_gradient(eager_or_graph):
    net, x = seeded(nn.SequentialCell(nn.Dense(8, 33), nn.Dense(33, 8))), normal(4, 8)
    exact = ms.grad(net, None, net.trainable_params()[:2] + [net[1].bias])(x)
    ms_ops.quantize(net, "w8a8", skip=["0"], calibration=[x])
    assert (
        max(map(relative_error, eager_or_graph(ms.grad(net, None, net.trainable_params()))(x), exact)) < 0.02
    )


@pytest.mark.parametrize("scheme", ["w8a16", "w4a8"])
def test_a_layer_is_one_node(scheme, monkeypatch):
    monkeypatch.setenv("MS_DEV_PRECOMPILE_ONLY", "1")
    graph = _frontend_compile(QuantDense(nn.Dense(32, 8), scheme))(normal(2, 4, 32))
    kinds = re.findall(r"(?m)^  %.*? = (\w+)\(", dump_func_graph(graph.func_graph))
    assert [one for one in kinds if one not in ("Load", "Depend", "UpdateState") and "Tuple" not in one] == [
        "Custom"
    ]
