"""What a tensor's name in a Hugging Face model says about it, for when there is no network to ask."""

import re

_TABLE = re.compile(r"(^|\.)(\w*embed(?!_out|\w*proj)\w*|wte|wpe|shared|relative_attention_bias)$")
_HEAD = re.compile(r"(^|\.)(lm_head|embed_out|output_layer)$|^output$")
_ROUTER = re.compile(r"(^|\.)(gate|router|router\.\w+|shared_expert_gate)$")
# These models' dense layers hold their weight as [K, N].
_TRANSPOSING_MODELS = ("gpt2", "openai-gpt", "imagegpt", "decision_transformer")
_TRANSPOSED = re.compile(r"(^|\.)(c_attn|q_attn|c_fc|c_proj)$")
# What a model computes from its config, and some checkpoints hold all the same.
_DERIVED = re.compile(r"(^|\.)(inv_freq|position_ids|attn\.masked_bias|attn\.bias)$")


def is_table(layer: str) -> bool:
    return bool(_TABLE.search(layer))


def is_head(layer: str) -> bool:
    return bool(_HEAD.search(layer))


def is_router(layer: str) -> bool:
    return bool(_ROUTER.search(layer))


def is_transposed(layer: str, model_type: str | None) -> bool:
    return model_type in _TRANSPOSING_MODELS and bool(_TRANSPOSED.search(layer))


def is_derived(tensor: str) -> bool:
    return bool(_DERIVED.search(tensor))
