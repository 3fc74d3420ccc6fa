"""mindformers' layers and its Llama, with the kernels that conftest.py stands in for."""

import importlib
from types import SimpleNamespace

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from tests.networks import SCHEMES, normal, relative_error, seeded

pytestmark = [pytest.mark.slow, pytest.mark.cpu_device]

TOKENS = ms.Tensor(np.random.default_rng(0).integers(1, 200, (4, 32)), ms.int32)


@pytest.fixture
def mindformers():
    return pytest.importorskip("mindformers")


def parallel_layer(family, name, **options):
    layers = importlib.import_module(f"mindformers.parallel_core.{family}.tensor_parallel.layers")
    config = importlib.import_module("mindformers.parallel_core.transformer_config").TransformerConfig(
        num_layers=1, num_attention_heads=1, hidden_size=64, params_dtype="float32", compute_dtype="float32"
    )
    if family == "inference":
        options["compute_dtype"] = ms.float32
    else:
        options["init_method"] = lambda shape: ms.ops.zeros(shape)
    return seeded(getattr(layers, name)(64, 24, config=config, **options))


def llama(mindformers, tied):
    floats = ("compute_dtype", "param_init_type", "layernorm_compute_type", "rotary_dtype")
    config = mindformers.LlamaConfig(
        **dict(batch_size=4, seq_length=32, hidden_size=64, num_layers=3, num_heads=4, vocab_size=200),
        **dict.fromkeys((*floats, "softmax_compute_type"), "float32"),
        tie_word_embeddings=tied,
    )
    return seeded(mindformers.LlamaForCausalLM(config)).set_train(False)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("tied", [False, True])
def test_one_call_quantizes_llama(scheme, tied, mindformers, ascend_only_kernels):
    net = llama(mindformers, tied)
    exact = net(TOKENS)[0]
    report = ms_ops.report(ms_ops.quantize(net, scheme, calibration=[TOKENS[::-1] % 199 + 1]))
    assert not report.skipped and report.share > 0.99 and net.lm_head.scheme.startswith("w8")
    error = relative_error(net(TOKENS)[0], exact)
    print(f"Llama {scheme}: {error:.4f}")
    assert 0 < error < (0.15 if scheme.startswith("w4") else 0.02)

    ms_ops.save(net, "net.safetensors")
    served = ms_ops.load(llama(mindformers, tied), "net.safetensors")
    np.testing.assert_array_equal(served(TOKENS)[0].asnumpy(), net(TOKENS)[0].asnumpy())


@pytest.mark.parametrize("transpose_b", [True, False])
def test_linear(transpose_b, mindformers, eager_or_graph):
    layer = mindformers.modules.Linear(64, 24, activation="relu", transpose_b=transpose_b)
    layer.shard(((1, 1), (1, 1)), ((1, 1), (1,)), ((1, 1),))
    net, x = eager_or_graph(seeded(layer)), normal(2, 5, 64)
    exact = net(x)
    got = ms_ops.quantize(net, "w8a8", calibration=[x])(x)
    assert got.dtype == exact.dtype and 0 < relative_error(got, exact) < 0.02


@pytest.mark.parametrize("transpose_b", [True, False])
@pytest.mark.parametrize("name", ["ColumnParallelLinear", "RowParallelLinear"])
def test_inference_layers(name, transpose_b, mindformers, eager_or_graph):
    net, x = eager_or_graph(parallel_layer("inference", name, transpose_b=transpose_b)), normal(2, 5, 64)
    exact = net(x)
    assert 0 < relative_error(ms_ops.quantize(net, "w4a16", calibration=[x])(x), exact) < 0.1


@pytest.mark.parametrize("skip_bias_add", [True, False])
@pytest.mark.parametrize("name", ["ColumnParallelLinear", "RowParallelLinear"])
def test_training_layers(name, skip_bias_add, mindformers, graph_mode):
    layer, x = parallel_layer("training_graph", name, skip_bias_add=skip_bias_add), normal(2, 5, 64)
    exact, exact_bias = layer(x)
    got, bias = ms_ops.quantize(layer, "w8a8", calibration=[x])(x)
    assert 0 < relative_error(got, exact) < 0.02
    assert bias.tolist() == exact_bias.tolist() if skip_bias_add else bias is exact_bias is None


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("name", ["ColumnParallelLinear", "RowParallelLinear"])
def test_a_rank_communicates_as_it_did(name, rank, mindformers, monkeypatch):
    """One process plays a rank of two, whose peer sends twice what it does."""
    module = importlib.import_module("mindformers.parallel_core.inference.tensor_parallel.layers")
    monkeypatch.setattr(module, "gather_from_model_parallel_region", lambda y, _: ms.ops.cat([y, 2 * y], -1))
    monkeypatch.setattr(module, "reduce_from_model_parallel_region", lambda y, _: 3 * y)
    monkeypatch.setattr(module, "all_reduce", lambda y, group: (3 * y, None))
    options = {"gather_output": True} if name.startswith("Column") else {"input_is_parallel": False}
    group = SimpleNamespace(size=2, rank=rank, group="pair")
    layer, x = parallel_layer("inference", name, tp_group=group, **options), normal(5, 64)
    exact = layer(x)
    assert 0 < relative_error(ms_ops.quantize(layer, "w8a8", calibration=[x])(x), exact) < 0.02
