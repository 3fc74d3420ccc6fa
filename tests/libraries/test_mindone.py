"""mindone's models as it builds them, with the kernels that conftest.py stands in for."""

import re
import runpy
from pathlib import Path
from pydoc_data.topics import topics

import mindspore as ms
import numpy as np
import pytest
from scipy.special import log_softmax

import ms_ops
from tests.networks import SCHEMES, normal, relative_error, seeded

pytestmark = [pytest.mark.slow, pytest.mark.cpu_device, pytest.mark.usefixtures("ascend_only_kernels")]

MODELS = {
    "SmolLM2": ("HuggingFaceTB/SmolLM2-135M-Instruct", "AutoModelForCausalLM"),
    "distilgpt2": ("distilbert/distilgpt2", "AutoModelForCausalLM"),
    "t5-small": ("google-t5/t5-small", "T5ForConditionalGeneration"),
    "MiniLM": ("sentence-transformers/all-MiniLM-L6-v2", "AutoModel"),
}
MOST_DIVERGENCE = {"w8a16": 0.01, "w8a8": 0.05, "w4a16": 0.15, "w4a8": 0.2}
MOST_ERROR = {"w8a16": 0.03, "w8a8": 0.06, "w4a16": 0.25, "w4a8": 0.25}
TOKENS = ms.Tensor(np.random.default_rng(0).integers(0, 200, (2, 24)))


@pytest.fixture
def models():
    return pytest.importorskip("mindone.transformers")


@pytest.fixture
def configs(models):
    return pytest.importorskip("transformers")


@pytest.fixture
def peft(models):
    return pytest.importorskip("mindone.peft")


def tiny_gpt2(models, configs):
    ms.set_seed(0)
    sizes = dict(vocab_size=200, n_embd=64, n_layer=3, n_head=4, n_positions=32)
    return models.GPT2LMHeadModel(configs.GPT2Config(**sizes)).set_train(False)


def tiny_llama(models, configs):
    sizes = dict(vocab_size=200, hidden_size=64, intermediate_size=96, num_hidden_layers=2)
    return seeded(models.LlamaForCausalLM(configs.LlamaConfig(**sizes, num_attention_heads=4)))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("model", MODELS)
def test_one_call_quantizes_a_pretrained_model(model, scheme, models, configs):
    name, kind = MODELS[model]
    net = getattr(models, kind).from_pretrained(name, mindspore_dtype=ms.float32)
    text = configs.AutoTokenizer.from_pretrained(name)("\n".join(topics.values())[:30_000])["input_ids"]
    windows = [ms.Tensor([text[start : start + 128]]) for start in range(0, 9 * 128, 128)]
    extra = ["decoder_input_ids"] if model == "t5-small" else []
    held_out, *batches = (dict.fromkeys(["input_ids", *extra], window) for window in windows)
    exact = ms_ops.to_numpy(net(**held_out)[0])

    ms_ops.quantize(net, scheme, calibration=None if scheme == "w8a16" else batches)
    got, report = ms_ops.to_numpy(net(**held_out)[0]), ms_ops.report(net)
    assert not report.skipped and report.share > 0.99
    if model == "MiniLM":
        error, most = relative_error(got, exact), MOST_ERROR[scheme]
    else:
        got, exact = log_softmax(got, -1), log_softmax(exact, -1)
        error, most = (np.exp(exact) * (exact - got)).sum(-1).mean(), MOST_DIVERGENCE[scheme]
    print(f"{model} {scheme}: {error:.4f}")
    assert 0 < error < most


@pytest.mark.parametrize("scheme", ["w8a16", "w4a16"])
@pytest.mark.parametrize("build", [tiny_llama, tiny_gpt2])
def test_the_rounding_of_weights_is_all_that_changes(build, scheme, models, configs):
    net, twin = ms_ops.quantize(build(models, configs), scheme), build(models, configs)
    cells = dict(net.cells_and_names())
    for name, parameter in twin.parameters_and_names():
        owner, _, attribute = name.rpartition(".")
        parameter.set_data(ms.Tensor(getattr(cells[owner], attribute).asnumpy()))
    assert relative_error(net(TOKENS)[0], twin(TOKENS)[0]) < 2e-4


@pytest.mark.parametrize("scheme", SCHEMES)
def test_conv1d(scheme, models, eager_or_graph):
    layer, x = seeded(models.mindspore_utils.Conv1D(24, 64)), normal(2, 5, 64)
    exact = x.asnumpy() @ layer.weight.asnumpy() + layer.bias.asnumpy()
    net = ms_ops.quantize(eager_or_graph(layer), scheme, calibration=[x])
    assert 0 < relative_error(net(x), exact) < (0.1 if scheme.startswith("w4") else 0.02)


def test_gpt2_is_saved_and_loaded(models, configs):
    net = ms_ops.quantize(tiny_gpt2(models, configs), "w4a8", calibration=[TOKENS])
    ms_ops.save(net, "net.safetensors")
    served = ms_ops.load(tiny_gpt2(models, configs), "net.safetensors")
    np.testing.assert_array_equal(served(TOKENS)[0].asnumpy(), net(TOKENS)[0].asnumpy())


def test_qwen3s_routers_stay_float(models, configs):
    sizes = dict(vocab_size=200, hidden_size=64, moe_intermediate_size=32, num_hidden_layers=2)
    sizes |= dict(num_attention_heads=4, num_key_value_heads=2, num_experts=4, num_experts_per_tok=2)
    net = models.Qwen3MoeForCausalLM(configs.Qwen3MoeConfig(**sizes)).set_train(False)
    exact = net(TOKENS)[0]
    report = ms_ops.report(ms_ops.quantize(net, "w4a16", calibration=[TOKENS]))
    assert list(report.skipped) == ["model.layers.0.mlp.gate", "model.layers.1.mlp.gate"]
    assert all("router" in reason for reason in report.skipped.values())
    assert relative_error(net(TOKENS)[0], exact) < 0.2


@pytest.mark.parametrize("scheme", ["w4a16", "w8a8"])
@pytest.mark.parametrize("build, targets", [(tiny_llama, ["q_proj", "v_proj"]), (tiny_gpt2, ["c_attn"])])
def test_lora_trains_on_a_quantized_model(build, targets, scheme, models, configs, peft):
    config = peft.LoraConfig(r=4, lora_alpha=32, target_modules=targets, fan_in_fan_out=build is tiny_gpt2)
    net = peft.get_peft_model(build(models, configs), config)
    adapters = net.trainable_params()
    report = ms_ops.report(ms_ops.quantize(net, scheme, calibration=[TOKENS]))
    assert list(map(id, net.trainable_params())) == list(map(id, adapters))
    assert len(report.skipped) == len(adapters) and all("adapter" in one for one in report.skipped.values())

    def loss():
        logits = net(TOKENS)[0][:, :-1].reshape(-1, 200)
        return ms.ops.cross_entropy(logits, TOKENS[:, 1:].reshape(-1).astype(ms.int32))

    step, optimizer, losses = ms.value_and_grad(loss, None, adapters), ms.nn.Adam(adapters, 0.02), []
    for _ in range(15):
        value, gradients = step()
        optimizer(gradients)
        losses.append(float(value))
    assert losses[-1] < losses[0] - 0.1


def test_the_manuals_walk_through_runs(models, peft, capsys):
    page = (Path(__file__).parents[2] / "docs" / "libraries.md").read_text()
    blocks = re.findall(r"(?ms)^```python\n(.*?)^```", page)
    Path("example.py").write_text("\n".join(block for block in blocks if "register_layer" not in block))
    found = runpy.run_path("example.py")
    print(capsys.readouterr().out)
    assert found["answer"].startswith(found["prompt"]) and len(found["answer"]) > len(found["prompt"])
    assert Path("adapter", "adapter_model.safetensors").exists()
