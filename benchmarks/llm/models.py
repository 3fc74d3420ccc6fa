"""The folders of the models that are timed."""

import json
from pathlib import Path

import huggingface_hub
import numpy as np
import safetensors.numpy
from mindspore import nn

from examples.llama import Llama, read_config

# TinyLlama's sizes.
_BILLION = {
    "model_type": "llama",
    "vocab_size": 32000,
    "max_position_embeddings": 2048,
    "hidden_size": 2048,
    "intermediate_size": 5632,
    "num_hidden_layers": 22,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "rms_norm_eps": 1e-5,
    "rope_theta": 10000.0,
}


def small(scratch: Path) -> Path:
    name, files = "HuggingFaceTB/SmolLM2-135M-Instruct", ["config.json", "*.safetensors"]
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=files))


def billion(scratch: Path) -> Path:
    """Its embedding outweighs what each block adds, so that rounding errors do not grow with the depth."""
    (scratch / "config.json").write_text(json.dumps(_BILLION))
    with nn.no_init_parameters():
        net = Llama(read_config(scratch), 1, "int8")
    random, weights = np.random.default_rng(0), {}
    for name, parameter in net.parameters_and_names():
        if parameter.requires_grad:
            reach = 1 if "embed" in name else 0.02
            values = reach * (2 * random.random(parameter.shape, np.float32) - 1)
            name = name.replace("embedding_table", "weight")
            weights[name if "lm_head" in name else f"model.{name}"] = (values + (parameter.ndim == 1)).astype(
                np.float16
            )
    safetensors.numpy.save_file(weights, scratch / "model.safetensors")
    return scratch


MODELS = {"135M": small, "1.1B": billion}
