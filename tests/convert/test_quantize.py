import collections
import gc
import weakref

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import ms_ops
from ms_ops.nn import QuantDense
from tests.backends import tensor
from tests.networks import SCHEMES, Cached, Net, normal, relative_error, seeded

pytestmark = pytest.mark.cpu_device


def quantized_names(net):
    return {layer.name for layer in ms_ops.report(net).layers}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.slow_with("jit")
def test_it_converts_in_place_also_after_compiling(scheme, runner):
    net, x = runner(seeded(Net())), normal(6, 7)
    exact = net(x)
    assert ms_ops.quantize(net, scheme) is net
    assert 1e-4 < relative_error(net(x), exact) < (0.2 if scheme.startswith("w4") else 0.04)
    assert len(quantized_names(net)) == 7 and not ms_ops.report(net).skipped
    assert all(f"inner.{one.name}" == name for name, one in net.parameters_and_names())


def test_the_float_weights_are_freed(graph_mode):
    net = seeded(Net())
    net(normal(6, 7))
    old = weakref.ref(net.stem[0].weight)
    ms_ops.quantize(net, "w8a8", calibration=[normal(6, 7)])
    net(normal(6, 7))
    gc.collect()
    assert old() is None


def test_a_bare_layer_is_quantized():
    assert isinstance(ms_ops.quantize(nn.Dense(4, 2), "W8A8", calibration=[normal(3, 4)]), QuantDense)


def test_skip_matches_layers_and_whatever_holds_them():
    net = ms_ops.quantize(Net(), "w8a16", skip=["stem", "blocks.[1]", "*.down"])
    assert quantized_names(net) == {"blocks.0", "experts.gate_up", "head"}
    assert ms_ops.report(net).skipped["stem.1"] == "it matches 'stem'"
    assert "head" not in quantized_names(ms_ops.quantize(Net(), "w8a16", skip="head"))


def test_a_second_call_gives_the_rest_another_scheme():
    net = ms_ops.quantize(ms_ops.quantize(Net(), "w4a16", skip=["head"]), "w8a16")
    assert (net.stem[0].scheme, net.head.scheme) == ("w4a16", "w8a16")


def test_tied_weights_and_layers_with_other_uses_stay_float():
    class Doubled(nn.Dense):
        def construct(self, x):
            return 2 * super().construct(x)

    net = Net()
    net.blocks[1].weight = net.blocks[0].weight
    net.out = nn.Dense(4, 9)
    net.table = net.out.weight
    net.attention, net.doubled = nn.MultiheadAttention(4, 2), Doubled(2, 2)
    skipped = ms_ops.report(ms_ops.quantize(net, "w8a16")).skipped
    assert set(skipped) == {"blocks.0", "blocks.1", "out", "attention.out_proj", "doubled"}
    assert "tied" in skipped["out"] and "its own construct" in skipped["doubled"]


def test_a_shared_layer_stays_shared():
    net = Net()
    net.again = net.head
    ms_ops.quantize(net, "w8a16")
    assert isinstance(net.head, QuantDense) and net.again is net.head


@pytest.mark.parametrize(
    "options, kind, words",
    [
        ({"scheme": "w2a8"}, ValueError, "scheme is 'w2a8'; it must be w8a16, w4a16, w8a8 or w4a8"),
        ({"group_size": -1}, ValueError, "group_size is -1"),
        ({"skip": ["haed"]}, ValueError, "'haed' matches no cell"),
        ({"skip": [3]}, TypeError, "skip holds 3"),
        ({"calibration": []}, ValueError, "calibration holds no batch"),
        ({"calibration": normal(2, 7)}, TypeError, "it must be a list of batches"),
        ({"calibration": [np.ones((2, 7))]}, TypeError, "batch 1 is of type ndarray"),
        ({"calibration": {"x": normal(2, 7)}}, TypeError, "it must be a list of batches"),
        ({"skip": ["*"]}, ValueError, "to quantize; 'stem.0' stays float, as it matches"),
        ({"calibration": [normal(2, 7) * np.nan]}, ValueError, "NaN or Inf to layer 'stem.0'"),
    ],
)
def test_an_error_leaves_the_network_as_it_was(options, kind, words):
    net = seeded(Net()).set_train()
    before = list(net.cells_and_names()), [one.name for one in net.get_parameters()]
    with pytest.raises(kind, match=words):
        ms_ops.quantize(net, **{"scheme": "w8a8"} | options)
    assert (list(net.cells_and_names()), [one.name for one in net.get_parameters()]) == before
    assert net.head.training


def test_a_non_finite_weight_is_named():
    net = Net()
    net.head.weight.set_data(normal(5, 12) * np.inf)
    with pytest.raises(ValueError, match="layer 'head' holds NaN or Inf"):
        ms_ops.quantize(net, "w8a16")
    assert not quantized_names(net)


def test_calibration_moves_outliers_into_the_weights(runner, cpu_or_910b):
    outliers = np.float32([100 if channel % 16 == 0 else 1 for channel in range(64)])
    errors = []
    for batches in (None, [normal(8, 64, seed=seed) * tensor(outliers) for seed in range(6)]):
        layer = seeded(nn.Dense(64, 32))
        layer.weight.set_data(tensor(layer.weight.asnumpy() / outliers))
        x = normal(64, 64, seed=9) * tensor(outliers)
        exact = layer(x)
        net = ms_ops.quantize(runner(layer), "w8a8", calibration=batches)
        errors.append(relative_error(net(x), exact))
    assert errors[1] < errors[0] / 10
    (row,) = ms_ops.report(net).layers
    assert row.measured_on == "outputs" and row.error == pytest.approx(errors[1], rel=0.3)


def test_the_report_lists_the_worst_layer_first():
    net = seeded(Net())
    weight = net.blocks[1].weight.asnumpy().copy()
    ms_ops.quantize(net, "w8a16", skip=["blocks.1", "head"])
    report = ms_ops.report(ms_ops.quantize(net, "w4a16", skip=["head"]))
    worst = report.layers[0]
    assert (worst.name, worst.scheme, worst.bytes, worst.float_bytes) == (
        "blocks.1",
        "w4a16",
        12 * (6 + 4),
        576,
    )
    restored = (net.blocks[1](ms.ops.eye(12)) - net.blocks[1].bias).T
    assert worst.error == pytest.approx(relative_error(restored, weight), rel=1e-3)
    lines = str(report).splitlines()
    assert lines[1].startswith("blocks.1") and lines[-1].split(None, 1) == [
        "head",
        "skipped: it matches 'head'",
    ]


class Conv1D(nn.Cell):
    """GPT-2's projection."""

    def __init__(self):
        super().__init__()
        self.weight = ms.Parameter(normal(64, 192))


def test_nothing_to_quantize_is_an_error():
    net = nn.CellDict({"c_attn": Conv1D(), "table": nn.Embedding(9, 64), "head": nn.Dense(64, 9)})
    net["head"].weight = net["table"].embedding_table
    with pytest.raises(ValueError, match="to quantize; c_attn.weight is the weight of a Conv1D"):
        ms_ops.quantize(net, "w8a16")
    with pytest.raises(ValueError, match="quantized already"):
        ms_ops.quantize(ms_ops.quantize(Net(), "w8a16"), "w8a16")


def test_the_report_lists_large_float_weights_and_the_share():
    net = nn.CellDict({"c_attn": Conv1D(), "cached": Cached(max_length=4096)})
    report = ms_ops.report(ms_ops.quantize(net, "w8a16"))
    assert report.float_weights == {"c_attn.weight": 64 * 192 * 4}
    assert report.share == pytest.approx(64 * 8 / (64 * 8 + 8 + 64 * 192))
    assert "c_attn.weight" in str(report) and "4.0% of the float network's bytes" in str(report)


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_one_bad_value_in_any_batch_is_refused(bad, runner):
    x = normal(100, 7).asnumpy().copy()
    x[50, 3] = bad
    with pytest.raises(ValueError, match="batch 7 fed NaN or Inf to layer '.*stem.0'"):
        ms_ops.quantize(runner(seeded(Net())), "w8a8", calibration=[normal(2, 7)] * 6 + [tensor(x)])


def test_a_dict_is_passed_as_keywords(graph_mode):
    x, positions = normal(1, 2, 64), np.int32([0, 1])
    by_name, by_place = (
        ms_ops.quantize(seeded(Cached()), "w8a8", calibration=[batch]).project.smooth_scales.asnumpy()
        for batch in (collections.UserDict(positions=positions, x=x), (x, tensor(positions)))
    )
    assert (by_name == by_place).all() and (by_name != 1).all()
    assert ms.get_context("mode") == ms.GRAPH_MODE


def test_calibration_leaves_no_state_behind(eager_or_graph):
    class Remembering(Cached):
        def __init__(self):
            super().__init__()
            self.last = ms.Parameter(ms.ops.zeros((1, 2, 64)))
            self.register_buffer("calls", ms.Tensor([0]))

        def construct(self, x, positions):
            ms.ops.assign(self.last, x)
            self.calls.add_(1)
            return super().construct(x, positions)

    net = Remembering()
    net(normal(1, 2, 64, seed=2), ms.Tensor([1, 3]))
    held = [net.last, net.calls, *net.cache.get_parameters()]
    before = [one.tolist() for one in held]
    ms_ops.quantize(eager_or_graph(net), "w8a8", calibration=[(normal(1, 2, 64), ms.Tensor([0, 1]))])
    assert [one.tolist() for one in held] == before and (net.project.smooth_scales.asnumpy() != 1).all()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_slices_do_not_change_the_result(scheme, monkeypatch):
    def quantized():
        net = ms_ops.quantize(seeded(Net()), scheme, calibration=[normal(6, 7)])
        return [one.tolist() for one in net.get_parameters()], ms_ops.report(net).layers

    whole, whole_layers = quantized()
    monkeypatch.setattr("ms_ops.nn._scheme._WEIGHTS_PER_SLICE", 25)
    monkeypatch.setattr("ms_ops._convert.quantize._BATCH_WEIGHTS", 300)
    sliced, sliced_layers = quantized()
    assert sliced == whole
    assert [one.error for one in sliced_layers] == pytest.approx(
        [one.error for one in whole_layers], rel=1e-3
    )


def test_smoothing_balances_each_channels_energy():
    layer = nn.Dense(4, 2, weight_init=ms.Tensor([[3.0, 5, 80, 1], [4, 0, 0, 1]]))
    x = ms.Tensor([[12.0, 5, 0, 0], [16, 0, 5, 0]])  # Over the weights' RMS: 4, 1, 1 / 16 and nothing.
    ms_ops.quantize(layer, "w8a8", calibration=[x])
    np.testing.assert_allclose(layer.smooth_scales.asnumpy(), [1 / 2, 1, 4, 1], rtol=1e-6)
