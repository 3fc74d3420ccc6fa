import copy

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import ms_ops
from tests.networks import normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device
WIDTH = 33  # Odd, which int4 pads.
OUTLIERS = ms.Tensor(np.where(np.arange(WIDTH) % 11, 1, 30), ms.float32)
X, RESIDUAL = normal(6, WIDTH) * OUTLIERS, normal(6, WIDTH, seed=2)
IDS, GATES = ms.Tensor([[0, 2]] * 3 + [[2, 0]] * 3, ms.int32), normal(6, 2, seed=3)


class Block(nn.Cell):
    def __init__(self, shares=True):
        super().__init__()
        self.gamma = ms.Parameter(OUTLIERS)
        self.q, self.k, self.down = nn.Dense(WIDTH, 16), nn.Dense(WIDTH, 8, has_bias=False), nn.Dense(8, 4)
        self.experts = ms_ops.nn.Experts(3, WIDTH, 5)
        self.shared = ms_ops.nn.SharedInput(self.experts, self.k, self.q) if shares else None
        self.gated = ms_ops.nn.SharedInput(self.down)

    def construct(self, x, residual):
        shared, total = (ms_ops if self.shared is None else self.shared).rms_norm(x, self.gamma, residual)
        results = (
            self.down(self.gated.swiglu(self.q(shared))),
            self.k(shared),
            self.experts(shared, IDS, GATES),
        )
        return ms.mint.cat((*results, total), -1)


def quantized(scheme="w8a8", shares=True, calibration=((X, RESIDUAL),), **options):
    return ms_ops.quantize(seeded(Block(shares)), scheme, calibration=calibration, **options)


def launched(call):
    with ms_ops.simulate("ascend910b") as run:
        call().asnumpy()
    return sorted(launch.op.removeprefix("MsOps") for launch in run.launches)


def without_codes(net):
    twin = copy.deepcopy(net)
    vars(twin.shared)["_factors"] = vars(twin.gated)["_factors"] = None
    return twin


@pytest.mark.parametrize("scheme", ["w8a8", "w4a8"])
def test_one_norm_feeds_all_its_layers(scheme, eager_or_graph):
    net = quantized(scheme)
    factors = net.q.smooth_scales.asnumpy()
    assert factors.max() > 2 * factors.min()
    np.testing.assert_array_equal(net.k.smooth_scales.asnumpy(), factors)
    np.testing.assert_array_equal(net.experts.gate_up.smooth_scales.asnumpy(), [factors] * 3)
    run = eager_or_graph(net)
    assert relative_error(run(X, RESIDUAL), without_codes(net)(X, RESIDUAL)) < 1e-4
    assert launched(lambda: run(X, RESIDUAL)) == ["QuantMatmul"] * 5 + ["RmsNormQuant"] + ["SwigluQuant"] * 2


def test_one_layer_rounds_one_row_itself_on_the_cpu_alone(eager_or_graph):
    net, row = quantized(), normal(1, 16)
    assert isinstance(net.gated.swiglu(row), ms.Tensor)
    for given in net.gated.swiglu(normal(2, 16)), net.gated.swiglu(row.half()), net.shared(X[:1]):
        assert isinstance(given, tuple)

    class Gated(nn.Cell):
        def __init__(self):
            super().__init__()
            self.down, self.gated = net.down, net.gated

        def construct(self, x):
            return self.down(self.gated.swiglu(x))

    assert relative_error(eager_or_graph(Gated())(row), Gated()(row.tile((2, 1)))[:1]) < 1e-6
    assert launched(lambda: eager_or_graph(Gated())(row)) == ["QuantMatmul", "SwigluQuant"]


def test_gradients_pass_as_they_do_without_codes(eager_or_graph):
    net = quantized()
    got, wanted = (
        wrap(ms.grad(one, (0, 1)))(X, RESIDUAL)
        for wrap, one in ((eager_or_graph, net), (lambda f: f, without_codes(net)))
    )
    assert max(map(relative_error, got, wanted)) < 1e-4


@pytest.mark.parametrize("options", [{"scheme": "w8a16"}, {"skip": ["k", "down"]}])
def test_floats_are_given_unless_every_layer_takes_codes(options):
    net = quantized(**options)
    assert "RmsNorm" in launched(lambda: net(X, RESIDUAL))
    assert relative_error(net(X, RESIDUAL), seeded(Block())(X, RESIDUAL)) < 0.02


def test_another_layer_refuses_the_codes(eager_or_graph):
    class Mistaken(nn.Cell):
        def __init__(self):
            super().__init__()
            self.q, self.k = nn.Dense(WIDTH, 4), nn.Dense(WIDTH, 4)
            self.shared = ms_ops.nn.SharedInput(self.q)

        def construct(self, x):
            return self.k(self.shared(x))

    with pytest.raises(ValueError, match="a SharedInput that this layer is not part of"):
        eager_or_graph(ms_ops.quantize(Mistaken(), "w8a8"))(X)


def test_bare_codes_serve_a_layer_without_smoothing(eager_or_graph):
    codes = ms_ops.dynamic_quant(X, symmetric=True)[:2]
    net = quantized(calibration=None)
    for layer, rest in ((net.q, ()), (net.experts, (IDS, GATES))):
        assert relative_error(eager_or_graph(layer)(codes, *rest), layer(X, *rest)) < 1e-5
    weight_only = quantized("w8a16").q
    assert relative_error(weight_only(codes), weight_only(ms_ops.dynamic_dequant(*codes))) < 1e-4


def test_bare_codes_never_pass_for_smoothed_ones():
    codes, layer = ms_ops.dynamic_quant(X, symmetric=True), quantized().q
    with pytest.raises(ValueError, match="this layer smooths its input"):
        layer(codes[:2])

    @ms.jit
    def compiled(pair):
        return layer(pair)

    assert np.isnan(compiled(codes[:2]).asnumpy()).all()
    with pytest.raises(TypeError, match="a tuple of three tensors"):
        layer(codes)
    with pytest.raises(TypeError, match="the layer is not quantized"):
        Block().experts(codes[:2], IDS, GATES)


def test_checkpoints_keep_the_sharing():
    net = quantized()
    ms_ops.save(net, "net.safetensors")
    ms.save_checkpoint(net, "net.ckpt")
    from_ckpt = quantized(calibration=None)
    ms.load_checkpoint("net.ckpt", from_ckpt)
    for loaded in (ms_ops.load(Block(), "net.safetensors"), from_ckpt, copy.deepcopy(net)):
        assert "RmsNormQuant" in launched(lambda loaded=loaded: loaded(X, RESIDUAL))
        assert relative_error(loaded(X, RESIDUAL), net(X, RESIDUAL)) == 0


def test_a_checkpoint_without_the_sharing_is_never_misread():
    apart = quantized(shares=False)
    ms_ops.save(apart, "apart.safetensors")
    ms.save_checkpoint(apart, "apart.ckpt")
    assert relative_error(ms_ops.load(Block(), "apart.safetensors")(X, RESIDUAL), apart(X, RESIDUAL)) < 1e-4
    net = copy.deepcopy(quantized())
    with pytest.raises(ValueError, match="smooths this layer in its own way"):
        ms.load_checkpoint("apart.ckpt", net)
    assert "RmsNorm" in launched(lambda: net(X, RESIDUAL))
