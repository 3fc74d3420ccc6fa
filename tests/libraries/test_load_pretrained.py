"""Folders from the hub, converted by `ms-ops quantize` and loaded into mindone's models."""

import mindspore as ms
import numpy as np
import pytest

import ms_ops
from ms_ops._tools.cli import main
from tests.networks import relative_error

pytestmark = [pytest.mark.slow, pytest.mark.cpu_device, pytest.mark.usefixtures("ascend_only_kernels")]

MODELS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": "LlamaForCausalLM",
    "distilbert/distilgpt2": "GPT2LMHeadModel",
    "google-t5/t5-small": "T5ForConditionalGeneration",
    "sentence-transformers/all-MiniLM-L6-v2": "BertModel",
}
UNUSED = "decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"  # T5 has no such layer.


@pytest.mark.parametrize("name", MODELS)
def test_a_converted_folder_gives_what_quantize_would(name):
    kind = getattr(pytest.importorskip("mindone.transformers"), MODELS[name])
    folder = pytest.importorskip("huggingface_hub").snapshot_download(
        name, allow_patterns=["config.json", "model.safetensors"]
    )
    wanted = ms_ops.quantize(kind.from_pretrained(folder, mindspore_dtype=ms.float32), "w4a16")
    assert main(["quantize", folder, "out", "--scheme", "w4a16"]) == 0
    with ms.nn.no_init_parameters():
        net = kind(wanted.config).set_train(False)
    ms_ops.load_pretrained(net, "out", rename={UNUSED: None})
    tokens = ms.Tensor(np.arange(200, 216)[None])
    inputs = {"input_ids": tokens} | ({"decoder_input_ids": tokens} if "t5" in name else {})
    assert relative_error(net(**inputs)[0], wanted(**inputs)[0]) < 1e-6
