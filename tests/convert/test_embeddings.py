"""Embeddings and output heads."""

from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
from mindspore import nn

import ms_ops
from tests.networks import SCHEMES, Language, relative_error, seeded

pytestmark = pytest.mark.cpu_device

RELEASED = Path(__file__).with_name("version_1")
TOKENS = ms.Tensor([[3, 1, 4], [1, 5, 19]], ms.int32)


def schemes(net):
    return {layer.name: layer.scheme for layer in ms_ops.report(net).layers}


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("tied", [True, False])
def test_embeddings_and_heads_get_8_bits(scheme, tied):
    net = ms_ops.quantize(Language(tied), scheme, calibration=[TOKENS])
    head = "w8a8" if scheme.endswith("a8") and not tied else "w8a16"
    assert schemes(net) == {"table": "w8a16", "body": scheme, "out": head}
    assert (net.out.codes is net.table.codes) == tied
    assert sum(layer.float_bytes for layer in ms_ops.report(net).layers) == 4 * 32 * (
        32 + (20 if tied else 40)
    )


def test_a_tied_pair_runs_saves_and_loads(eager_or_graph):
    net = seeded(Language())
    exact, table = net(TOKENS), net.table.embedding_table.asnumpy().copy()
    y = eager_or_graph(ms_ops.quantize(net, "w8a16"))(TOKENS)
    assert 0 < relative_error(y, exact) < 0.02 and 0 < relative_error(net.table.embedding_table, table) < 0.01
    np.testing.assert_array_equal(net.table(TOKENS).asnumpy(), net.out.weight.asnumpy()[TOKENS.asnumpy()])
    ms_ops.save(net, "net.safetensors")
    loaded = ms_ops.load(Language(), "net.safetensors")
    assert loaded.out.codes is loaded.table.codes and ms_ops.report(loaded) == ms_ops.report(net)
    np.testing.assert_array_equal(eager_or_graph(loaded)(TOKENS).asnumpy(), y.asnumpy())
    with pytest.raises(ValueError, match="the file lacks out.codes"):
        ms_ops.load(Language(tied=False), "net.safetensors")


def test_skipping_one_of_a_pair_keeps_both_float():
    report = ms_ops.report(ms_ops.quantize(Language(), "w4a16", skip=["out"]))
    assert report.skipped == {"out": "it matches 'out'", "table": "its weight is tied to that of 'out'"}


def test_a_lone_embedding_is_quantized():
    assert schemes(ms_ops.quantize(nn.Embedding(9, 4), "w4a16")) == {"": "w8a16"}


@pytest.mark.parametrize("kind", ["tied", "untied"])
def test_released_files_load(kind):
    wanted = np.load(RELEASED / "outputs.npz")[kind]
    net = ms_ops.load(Language(kind == "tied"), RELEASED / f"language_{kind}.safetensors")
    assert "table" not in schemes(net) and relative_error(net(TOKENS), wanted) < 1e-3

    net = ms_ops.quantize(Language(kind == "tied"), "w4a16", skip=["table", "out"])  # As CHANGELOG.md says.
    if kind == "untied":
        ms_ops.quantize(net.out, "w4a16")
    ms.load_param_into_net(net, ms.load_checkpoint(str(RELEASED / f"language_{kind}.ckpt")))
    assert relative_error(net(TOKENS), wanted) < 1e-3
