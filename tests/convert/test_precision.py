"""Casts and mixed precision, before and after quantizing, and model code that looks at a weight."""

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import ms_ops
from tests.networks import Cached, Net, normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


def test_a_cast_network_runs_saves_and_loads(eager_or_graph):
    net, x = ms_ops.quantize(seeded(Net()), "w4a16", skip=["head"]), normal(6, 7)
    ms_ops.quantize(net, "w8a8", calibration=[x])
    exact, scale = net(x), net.head.scale.asnumpy().copy()
    y = eager_or_graph(net.to(dtype=ms.float16))(x.half())
    assert y.dtype == net.head.weight.dtype == ms.float16 and relative_error(y, exact) < 0.02
    np.testing.assert_array_equal(net.head.scale.asnumpy(), scale, strict=True)
    ms_ops.save(net, "net.safetensors")
    loaded = ms_ops.load(Net().to(dtype=ms.float16), "net.safetensors")
    np.testing.assert_array_equal(eager_or_graph(loaded)(x.half()).asnumpy(), y.asnumpy())


def set_each_dtype(net, dtype):
    for parameter in net.get_parameters():
        parameter.set_dtype(dtype)
    return net


CASTS = {
    "to": lambda net: (net.to(dtype=ms.float16), ms.float16),
    "set_dtype": lambda net: (set_each_dtype(net, ms.float16), ms.float16),
    "to_float": lambda net: (net.to_float(ms.float16), ms.float32),
}


@pytest.mark.parametrize("cast", CASTS)
@pytest.mark.parametrize("first", ["cast", "quantize"])
def test_scales_too_small_for_float16_survive(cast, first, eager_or_graph):
    layer, x = seeded(nn.Dense(64, 8, has_bias=False)), normal(3, 64) * 1000
    layer.weight.set_data(layer.weight * 1e-4)
    exact = layer(x)
    if first == "quantize":
        ms_ops.quantize(layer, "w8a16")
    layer, x_type = CASTS[cast](layer)
    if first == "cast":
        ms_ops.quantize(layer, "w8a16")
    y = eager_or_graph(layer)(x.astype(x_type))
    assert y.dtype == ms.float16 and relative_error(y, exact) < 0.01


@pytest.mark.parametrize("cast", CASTS)
def test_a_cast_cache_and_hyper_connection_work(cast, eager_or_graph):
    for net, x, rest in (
        (seeded(Cached()), normal(1, 2, 64), [ms.Tensor([0, 1])]),
        (seeded(ms_ops.nn.HyperConnection(nn.Dense(8, 8), 8, 2)), normal(3, 2, 8), []),
    ):
        exact = ms_ops.quantize(net, "w8a16")(x, *rest)
        for cache in [net.cache] if rest else []:
            cache.reset()
        net, x_type = CASTS[cast](net)
        y = eager_or_graph(net)(x.astype(x_type), *rest)
        assert y.dtype == ms.float16 and relative_error(y, exact) < 0.01


@pytest.mark.parametrize("level", ["O1", "O2", "O3", "auto"])
def test_automatic_mixed_precision_after_quantizing(level, eager_or_graph):
    net, x = ms_ops.quantize(seeded(Net() if level == "O1" else Net().stem), "w8a8"), normal(6, 7)
    exact = net(x)
    assert relative_error(eager_or_graph(ms.amp.auto_mixed_precision(net, level))(x), exact) < 0.02


class Inspecting(nn.Cell):
    """It looks at its layer as T5's feed-forward does, and calls it by keyword."""

    def __init__(self, dtype):
        super().__init__()
        self.wo = nn.Dense(33, 8, dtype=dtype)

    def construct(self, x):
        if isinstance(self.wo.weight, ms.Tensor) and x.dtype != self.wo.weight.dtype:
            x = x.to(self.wo.weight.dtype)
        y = self.wo(x=x.reshape(-1, self.wo.weight.shape[1]))
        return y.reshape(-1, self.wo.out_channels), self.wo.weight


@pytest.mark.parametrize(
    "scheme, dtype", [("w8a16", ms.float16), ("w4a16", ms.float32), ("w8a8", ms.float32)]
)
def test_model_code_may_read_a_layers_weight(scheme, dtype, eager_or_graph):
    net, x = seeded(Inspecting(dtype)), normal(4, 33)
    exact = net(x)
    got = eager_or_graph(ms_ops.quantize(net, scheme, calibration=[x]))(x)
    assert [one.dtype for one in got] == [dtype, dtype]
    assert 0 < max(map(relative_error, got, exact)) < (0.12 if scheme == "w4a16" else 0.02)
    assert ms_ops.report(net).layers[0].measured_on == "outputs"


@pytest.mark.parametrize(
    "write",
    [
        lambda layer, new: layer.weight.set_data(new),
        lambda layer, new: layer.weight.data.copy_(new),
        lambda layer, new: layer.weight.__setitem__(0, 1),
        lambda layer, new: setattr(layer, "weight", ms.Parameter(new)),
    ],
)
def test_writing_a_quantized_weight_is_refused(write):
    net = ms_ops.quantize(Net(), "w8a16")
    with pytest.raises(TypeError, match="layer 'head' is quantized.*skip"):
        write(net.head, normal(5, 12))
