"""Whatever refers to a layer, or has compiled it, runs the quantized layer."""

import copy
from concurrent.futures import ThreadPoolExecutor

import mindspore as ms
import numpy as np
import pytest
from mindspore import mint, nn, ops

import ms_ops
from tests.networks import normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


def first(held):
    return held[0]


def innermost(held):
    return held["first"][0][0]


def itself(held):
    return held


class Holding(nn.Cell):
    def __init__(self, hold, find):
        super().__init__()
        self.a = nn.Dense(16, 16)
        self.held, self.find = hold(self.a), find

    def construct(self, x):
        return self.find(self.held)(x)


@pytest.mark.parametrize(
    "hold, find",
    [
        (lambda layer: (layer,), first),
        (lambda layer: {"first": [(layer,)]}, innermost),
        (lambda layer: layer.construct, itself),
        (ms.jit, itself),
    ],
    ids=["tuple", "nested", "method", "jit"],
)
def test_every_holder_of_a_layer_runs_the_codes(hold, find, eager_or_graph):
    net, x = seeded(Holding(hold, find)), normal(3, 16)
    wanted = ms_ops.nn.QuantDense(net.a, "w4a16")(x)
    assert relative_error(eager_or_graph(net)(x), wanted) > 0.01
    assert relative_error(eager_or_graph(ms_ops.quantize(net, "w4a16"))(x), wanted) < 1e-4
    ms_ops.save(net, "net.safetensors")
    assert (
        relative_error(eager_or_graph(ms_ops.load(Holding(hold, find), "net.safetensors"))(x), wanted) < 1e-4
    )


class HoldingWeights(nn.Cell):
    """`others` is not registered with MindSpore."""

    def __init__(self):
        super().__init__()
        self.a = nn.Dense(16, 16)
        self.weights = (self.a.weight,)
        self.others = [nn.Dense(16, 16, has_bias=False)]
        self.others[0].weight.name = "other"

    def construct(self, x):
        return self.others[0](x @ self.weights[0])


def test_load_fills_weights_that_stand_in_plain_containers(eager_or_graph):
    net, x = ms_ops.quantize(HoldingWeights(), "w8a16"), normal(3, 16)
    assert "others.0.weight" in ms_ops.report(net).float_weights
    ms_ops.save(net, "net.safetensors")
    assert relative_error(eager_or_graph(ms_ops.load(HoldingWeights(), "net.safetensors"))(x), net(x)) < 0.01


def test_a_bare_layer_changes_inside_its_network(eager_or_graph):
    net, x = seeded(nn.SequentialCell(nn.Dense(16, 4))), normal(3, 16)
    wanted, cell = ms_ops.nn.QuantDense(net[0], "w4a16")(x), eager_or_graph(net)
    cell(x)
    assert ms_ops.quantize(net[0], "w4a16") is net[0]
    assert relative_error(cell(x), wanted) < 1e-6


def jitted(**options):
    def wrap(net):
        def call(x):
            return net(x)

        return ms.jit(call, **options)

    return wrap


class Wrapper(nn.Cell):
    def __init__(self, net, phase="train"):
        super().__init__()
        self.net, self.phase = net, phase

    def construct(self, x):
        return self.net(x)


WRAPPERS = {
    "cell": (ms.GRAPH_MODE, Wrapper),
    "decoding cell": (ms.GRAPH_MODE, lambda net: Wrapper(net, "increment")),
    "gradient": (ms.GRAPH_MODE, ms.grad),
    "jit": (ms.PYNATIVE_MODE, jitted()),
    "jit of a cell": (ms.PYNATIVE_MODE, lambda net: ms.jit(Wrapper(net))),
    "bytecode": (ms.PYNATIVE_MODE, jitted(capture_mode="bytecode")),
    "trace": (ms.PYNATIVE_MODE, jitted(capture_mode="trace")),
    "gradient of jit": (ms.PYNATIVE_MODE, lambda net: ms.grad(jitted()(net))),
    "gradient of trace": (ms.PYNATIVE_MODE, lambda net: ms.grad(jitted(capture_mode="trace")(net))),
}


@pytest.mark.parametrize("kind", WRAPPERS)
def test_a_warmed_up_wrapper_runs_the_new_layers(kind, graph_mode):
    with ThreadPoolExecutor(1) as pool:  # A trace fails under a frame without source, as pytest-xdist has.
        pool.submit(warm_up_and_change, kind).result()


def warm_up_and_change(kind):
    mode, wrap = WRAPPERS[kind]
    ms.set_context(mode=ms.PYNATIVE_MODE)
    net, fresh, x = (
        seeded(nn.SequentialCell(nn.Dense(16, 4))),
        nn.SequentialCell(nn.Dense(16, 4)),
        normal(3, 16),
    )
    layer = ms_ops.nn.QuantDense(net[0], "w4a16")
    wanted = (ms.grad(layer) if "gradient" in kind else layer)(x)
    ms.set_context(mode=mode)
    wrapped, served = wrap(net), wrap(fresh)
    assert relative_error(wrapped(x), wanted) > 0.01 and relative_error(served(x), wanted) > 0.5
    ms_ops.save(ms_ops.quantize(net, "w4a16"), "net.safetensors")
    assert relative_error(wrapped(x), wanted) < 1e-4
    ms_ops.load(fresh, "net.safetensors")
    assert relative_error(served(x), wanted) < 1e-4


def test_one_model_evaluates_before_and_after(graph_mode):
    net, x = seeded(nn.SequentialCell(nn.Dense(16, 4))), normal(8, 16)
    data = ms.dataset.NumpySlicesDataset((x.asnumpy(), net(x).asnumpy()), shuffle=False).batch(8)
    model = ms.Model(net, nn.MSELoss(), metrics={"mse"})
    assert model.eval(data)["mse"] == 0
    ms_ops.quantize(net, "w4a16")
    assert model.eval(data) == ms.Model(net, nn.MSELoss(), metrics={"mse"}).eval(data) != {"mse": 0}


def test_other_networks_keep_their_graphs(graph_mode):
    other = nn.Dense(16, 4)
    other(normal(3, 16))
    compiled = set(other.compile_cache)
    ms_ops.quantize(nn.Dense(16, 4), "w8a16")
    assert other.compile_cache == compiled != set()


def test_lazy_inline_blocks_share_a_graph_only_with_one_scheme():
    """MindSpore shares one among blocks with equal `cell_init_args`. The CPU cannot run such graphs."""

    class Block(nn.Cell):
        @ms.lazy_inline
        def __init__(self):
            super().__init__()
            self.dense = nn.Dense(64, 64)

    blocks = [Block() for _ in range(4)]
    for block, group_size in zip(blocks, (32, 32, 48), strict=False):
        ms_ops.quantize(block.dense, "w4a16", group_size)
    keys = [block.cell_init_args for block in blocks]
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3]


@pytest.mark.parametrize("kind, in_place", [(nn.Dense, True), (mint.nn.Linear, False)])
def test_hooks_stay(kind, in_place, eager_or_graph):
    def double_input(layer, inputs):
        return (inputs[0] * 2,)

    def add_seven(layer, inputs, y):
        return y + 7

    layer, x = seeded(kind(16, 4)), normal(3, 16)
    wanted = ms_ops.nn.QuantDense(layer, "w8a8")(x * 2) + 7
    layer.register_forward_pre_hook(double_input)
    layer.register_forward_hook(add_seven)
    layer = (ms_ops.quantize if in_place else ms_ops.nn.QuantDense)(layer, "w8a8")
    assert relative_error(eager_or_graph(layer)(x), wanted) < 1e-6


def test_backward_hooks_and_handles_stay():
    layer, x = seeded(nn.Dense(16, 4)), normal(3, 16)
    handle = layer.register_backward_hook(lambda layer, inputs, outputs: (inputs[0] * 0 + 7,))
    ms_ops.quantize(layer, "w8a8")
    assert (ms.grad(layer)(x).asnumpy() == 7).all()
    handle.remove()
    assert (ms.grad(layer)(x).asnumpy() != 7).all()


@pytest.mark.parametrize("part, reentrant", [("", True), ("0", True), ("0", False)])
def test_recomputed_layers_run_the_codes(part, reentrant, eager_or_graph):
    net, x = seeded(nn.SequentialCell(nn.Dense(16, 4))), normal(3, 16)
    wanted = ms.value_and_grad(ms_ops.nn.QuantDense(net[0], "w8a8"))(x)
    (net[0] if part else net).recompute(use_reentrant=reentrant)
    got = eager_or_graph(ms.value_and_grad(ms_ops.quantize(net, "w8a8")))(x)
    assert max(map(relative_error, got, wanted)) < 1e-6


def test_a_subclass_keeps_its_methods_and_attributes(eager_or_graph):
    class Named(nn.Dense):
        def gain(self):
            return self.factor

    class Net(nn.Cell):
        def __init__(self):
            super().__init__()
            self.a = Named(16, 4)
            self.a.factor = 3

        def construct(self, x):
            return self.a(x) * self.a.gain()

    net, x = seeded(Net()), normal(3, 16)
    exact = net(x)
    assert 0 < relative_error(eager_or_graph(ms_ops.quantize(net, "w8a16"))(x), exact) < 0.01
    assert isinstance(net.a, Named) and isinstance(net.a, ms_ops.nn.QuantDense)


def with_own_scale(layer):
    layer.scale = 2.0


SET_UPS = {
    "has its own construct": lambda layer: ms.amp.auto_mixed_precision(layer, "auto"),
    "an attribute 'scale' of its own": with_own_scale,
    "its weight has a forward hook": lambda layer: layer.weight._register_forward_hook(ops.neg),
    "it is sharded": lambda layer: layer.matmul.shard(((1, 1), (2, 1))),
    "its weight is float64": lambda layer: layer.to(dtype=ms.float64),
}


@pytest.mark.parametrize("reason", SET_UPS)
def test_a_layer_that_would_change_its_behaviour_stays_float(reason):
    net = nn.SequentialCell(nn.Dense(4, 4), nn.Dense(4, 4))
    SET_UPS[reason](net[0])
    assert reason in ms_ops.report(ms_ops.quantize(net, "w8a16")).skipped["0"]
    with pytest.raises(ValueError, match=reason):
        ms_ops.nn.QuantDense(net[0], "w8a16")


def test_a_copy_is_the_same_network(eager_or_graph):
    net, x = ms_ops.quantize(seeded(nn.SequentialCell(nn.Dense(16, 4))), "w8a8"), normal(3, 16)
    other = copy.deepcopy(net)
    np.testing.assert_array_equal(eager_or_graph(other)(x).asnumpy(), net(x).asnumpy())
    assert other.to(dtype=ms.float16)[0].scale.dtype == ms.float32
