import mindspore as ms
import numpy as np
import pytest
from mindspore import nn, ops

import ms_ops
from ms_ops._convert import correlations, free_memory, gptq
from ms_ops._convert.calibration import observe
from ms_ops._convert.network import float_layers
from ms_ops.nn._scheme import SCHEMES
from tests.backends import tensor
from tests.networks import normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


def correlated(rows, width, seed=1):
    """Most of it lies in a few directions, as a network's activations do."""
    directions = np.random.default_rng(0).standard_normal((6, width), np.float32)
    return tensor(normal(rows, 6, seed=seed).asnumpy() @ directions) + normal(rows, width, seed=seed + 9) / 4


def errors(build, scheme, batches, *held_out, **options):
    """Without calibration, and with it."""
    exact = build()(*held_out)
    nets = (ms_ops.quantize(build(), scheme, calibration=one, **options) for one in (None, batches))
    return [relative_error(net(*held_out), exact) for net in nets]


@pytest.mark.parametrize(
    "scheme, width, group_size, size",
    [("w4a16", 96, None, 1), ("w4a8", 75, 16, 1), ("w4a16", 70, 7, 1e-5), ("w4a16", 64, 128, 1e5)],
)
def test_it_halves_the_error_on_other_rows(scheme, width, group_size, size):
    def build():
        return nn.Dense(width, 32, normal(32, width) * size, has_bias=False)

    batches, x = [correlated(512, width) * size], correlated(64, width, seed=2) * size
    plain, fed_back = errors(build, scheme, batches, x, group_size=group_size)
    assert fed_back < plain / 2


def test_each_column_is_rounded_to_what_least_squares_asks_of_it():
    x, weight = correlated(400, 80).asnumpy().astype(float), normal(3, 80).asnumpy()
    energy = np.square(x).sum(0)
    correlation = (x.T @ x / np.sqrt(np.outer(energy, energy))).astype(np.float32)
    energy /= energy.mean()
    feedback = gptq._feedback(correlation, energy, rows=10**12)
    scale, offset = np.full((3, 3), 0.4, np.float32), np.zeros((3, 3), np.float32)
    rounded = 0.4 * gptq._rounded(weight, scale, offset, SCHEMES["w4a16"], feedback)

    moments = 0.999 * correlation * np.sqrt(np.outer(energy, energy))
    np.fill_diagonal(moments, energy + 0.01)
    order = np.argsort(-energy)
    for at, column in enumerate(order):
        done, free = order[:at], order[at:]
        shift = np.linalg.solve(moments[np.ix_(free, free)], moments[np.ix_(free, done)])[0]
        best = weight[:, column] + (weight - rounded)[:, done] @ shift
        assert np.abs(best.clip(-3.2, 2.8) - rounded[:, column]).max() < 0.201


@pytest.mark.parametrize("rows, live", [(1, 64), (12, 64), (256, 32), (256, 0)])
def test_few_rows_and_dead_channels_do_no_harm(rows, live):
    batch = normal(rows, 64) * tensor(np.float32(np.arange(64) % 2 * 32 < live))
    plain, fed_back = errors(lambda: seeded(nn.Dense(64, 64)), "w4a16", [batch], normal(256, 64, seed=3))
    assert fed_back < plain * (1.5 if live == 32 else 1.15)


def test_each_expert_has_its_own_statistics_and_one_may_get_none(monkeypatch):
    monkeypatch.setattr(correlations, "_MOST_BYTES", 4 * 64 * 64)

    def routed(x, *experts):
        ids = np.resize(np.int32(experts), (x.shape[0], 1))
        return x, tensor(ids), ops.ones(ids.shape)

    def build():
        return seeded(ms_ops.nn.Experts(3, 64, 32))

    batches = [routed(correlated(256, 64), 0), routed(correlated(256, 64)[:, ::-1], 2)]
    x = correlated(64, 64, seed=2)
    net, plain = ms_ops.quantize(build(), "w4a16", calibration=batches), ms_ops.quantize(build(), "w4a16")
    for given, most in ((routed(x, 0), 0.7), (routed(x, 1), 1.1), (routed(x[:, ::-1], 2), 0.7)):
        exact = build()(*given)
        assert relative_error(net(*given), exact) < most * relative_error(plain(*given), exact)


class Block(nn.Cell):
    def __init__(self):
        super().__init__()
        self.up, self.down, self.calls = nn.Dense(8, 12), nn.Dense(12, 8), []

    def construct(self, x):
        self.calls.append(None)
        return x + self.down(ops.tanh(self.up(x)))


class Stack(nn.Cell):
    def __init__(self, between=lambda before, after: after, rounds=1):
        super().__init__()
        self.stem, self.blocks = nn.Dense(8, 8), nn.CellList([Block() for _ in range(4)])
        self.between, self.rounds = between, rounds

    def construct(self, x):
        x = self.stem(x)
        for block in [*self.blocks] * self.rounds:
            x = self.between(x, block(x))
        return x


@pytest.mark.parametrize("options", [{}, {"between": lambda before, after: before * after}, {"rounds": 2}])
def test_the_statistics_are_those_of_a_full_run(options):
    net, batches, rows = seeded(Stack(**options)), [], {}
    layers = float_layers(net)
    seen = observe(net, layers, [normal(9, 8), normal(5, 8, seed=2)], batches)
    found = dict(correlations.correlations(net, batches, seen))
    if not options:
        assert [len(block.calls) for block in net.blocks] == [4] * 4  # Each batch twice, however deep.

    for name, layer in layers.items():
        layer.register_forward_pre_hook(lambda _, x, name=name: rows.setdefault(name, []).append(x[0]))
    for arguments, _ in batches:
        net(*arguments)
    for name in layers:
        x = ops.cat(rows[name]).asnumpy()
        x = x / np.linalg.norm(x, axis=0)
        np.testing.assert_allclose(found[name, 0], x.T @ x, atol=1e-5)


def test_runs_that_stop_early_leave_no_mixed_precision_behind():
    net = seeded(Stack()).to_float(ms.float16)
    net.blocks[1].up.recompute()
    ms_ops.quantize(net, "w4a16", calibration=(normal(9, 8) for _ in range(2)))
    assert ops.tanh(normal(2)).dtype == ms.float32
    assert {layer.measured_on for layer in ms_ops.report(net).layers} == {"outputs"}


def test_an_interrupt_leaves_the_network_float(monkeypatch):
    def interrupted(*arguments, encode=gptq.encode):
        if len(net.blocks[2].calls) > 1:
            raise KeyboardInterrupt
        return encode(*arguments)

    net, x = seeded(Stack()), normal(9, 8)
    monkeypatch.setattr(gptq, "encode", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ms_ops.quantize(net, "w4a16", calibration=[x])
    assert net(x).tolist() == seeded(Stack())(x).tolist()


def test_trimming_the_pool_spares_live_tensors():
    tensors = [ops.ones((300_000 + size,)) * size for size in range(12)]
    del tensors[::2]
    free_memory._trim_cpu_pool(2**25)
    assert [set(np.unique(one.asnumpy())) for one in tensors] == [{size} for size in range(1, 12, 2)]
