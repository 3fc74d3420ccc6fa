"""The language model example, on a tiny random model. The slow test downloads the real one."""

import json
import subprocess
import sys
from pathlib import Path

import mindspore as ms
import numpy as np
import pytest
import safetensors.numpy

import ms_ops
from examples.llama import CHUNK, Llama, load_llama, read_config
from tests.networks import SCHEMES, kernels_of, relative_error, seeded

pytestmark = pytest.mark.cpu_device

EXAMPLES = Path(__file__).parents[2] / "examples"
CONFIG = {
    "model_type": "llama",
    "vocab_size": 50,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": True,
}
TOKENS, POSITIONS = ms.Tensor([3, 1, 4, 1, 5, 9], ms.int32), ms.Tensor(np.arange(6), ms.int32)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(CONFIG))
    weights = {
        "model." + name.replace("embedding_table", "weight"): one.asnumpy().copy()
        for name, one in seeded(Llama(read_config(tmp_path), 8)).parameters_and_names()
        if one.requires_grad
    }
    safetensors.numpy.save_file(weights, tmp_path / "model.safetensors")
    return tmp_path


@pytest.mark.parametrize("kv_cache", ["float32", "int8"])
def test_decoding_equals_reading_it_all_at_once(folder, kv_cache, graph_mode):
    net = load_llama(folder, 8, kv_cache)
    steps = [
        net(ms.Tensor([token], ms.int32), ms.Tensor([at], ms.int32))
        for at, token in enumerate(TOKENS.tolist())
    ]
    assert len(net.compile_cache) == 1
    assert relative_error(np.concatenate([step.asnumpy() for step in steps]), net(TOKENS, POSITIONS)) < 1e-4


def test_the_float_cache_gives_what_a_quantized_one_does(folder):
    exact, rounded = (load_llama(folder, 8, kv_cache)(TOKENS, POSITIONS) for kv_cache in ("float32", "int8"))
    assert 0 < relative_error(rounded, exact) < 0.03


def test_a_prompt_of_any_length_and_decoding_take_a_graph_each(folder, graph_mode):
    tokens = np.random.default_rng(0).integers(0, 50, CHUNK + 6, np.int32)
    net = load_llama(folder, len(tokens), "int8")
    ends = [3, 4, CHUNK + 5, CHUNK + 6]
    steps = [net.next_logits(tokens[start:end], start) for start, end in zip([0, *ends], ends, strict=False)]
    assert len(net.compile_cache) == 2
    whole = net(ms.Tensor(tokens), ms.Tensor(np.arange(len(tokens)), ms.int32)).asnumpy()
    assert relative_error(np.stack(steps), whole[np.subtract(ends, 1)]) < 1e-4


@pytest.mark.parametrize("scheme", ["w8a16", "w4a8"])
def test_a_block_is_eight_nodes_and_no_weight_is_copied(folder, scheme, graph_mode):
    lookup = ["Gather", "Gather", "Custom"]
    kernels = kernels_of(load_llama(folder, 8, "int8", scheme), TOKENS, POSITIONS)
    assert [name for name in kernels if name != "Reshape"] == lookup + ["Custom"] * (8 + 2)


def assert_same_logits_when_simulated(net, tolerance):
    on_cpu = net(TOKENS, POSITIONS).asnumpy().copy()
    with ms_ops.simulate("ascend910b") as run:
        simulated = net(TOKENS, POSITIONS).asnumpy()
    assert relative_error(simulated, on_cpu) <= tolerance
    assert len(net.compile_cache) == 1
    return [launch.op for launch in run.launches]


def test_the_simulated_910b_gives_the_same_logits(folder, graph_mode):
    net = ms_ops.quantize(load_llama(folder, 8, "int4"), "w8a8")
    ops = assert_same_logits_when_simulated(net, 1e-3)
    assert ops.count("MsOpsQuantMatmul") == 5 and ops.count("MsOpsCacheAttention") == 1


@pytest.mark.slow
@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_real_model_gives_the_same_logits(scheme, graph_mode):
    from huggingface_hub import snapshot_download

    real = snapshot_download(
        "HuggingFaceTB/SmolLM2-135M-Instruct", allow_patterns=["config.json", "*.safetensors"]
    )
    ops = assert_same_logits_when_simulated(ms_ops.quantize(load_llama(Path(real), 8), scheme), 0.01)
    assert ops.count("MsOpsQuantMatmul") == 30 * 4 + 1


def test_a_model_that_cannot_be_loaded_gets_a_clear_message(folder):
    (folder / "model.safetensors").unlink()
    command = [sys.executable, EXAMPLES / "quantized_llm.py", "--model", folder]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "error: cannot load" in result.stderr and "safetensors" in result.stderr
