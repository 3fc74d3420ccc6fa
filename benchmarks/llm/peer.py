"""Runs a Llama folder in llama.cpp, quantized by its own tool."""

import ctypes
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401  It lets safetensors read bfloat16.
import numpy as np
import safetensors

_TYPES = {"Q8_0": llama_cpp.LLAMA_FTYPE_MOSTLY_Q8_0, "Q4_0": llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0}


@llama_cpp.llama_log_callback
def _drop_log(level: int, text: bytes, data: ctypes.c_void_p) -> None:
    pass


def _with_neighbours_paired(weight: np.ndarray, head_dim: int) -> np.ndarray:
    """llama.cpp turns neighbouring values of a head together, where the folder pairs its halves."""
    return weight.reshape(-1, 2, head_dim // 2, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def write_floats(folder: Path, config: dict[str, Any], path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safetensors.safe_open(folder / "model.safetensors", "numpy") as file:
        for name in file.keys():
            weight = file.get_tensor(name)
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                weight = _with_neighbours_paired(weight, config["head_dim"])
            weight = weight.astype(np.float16 if weight.ndim > 1 else np.float32)
            writer.add_tensor(names.get_name(name, [".weight"]), weight)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


class Peer:
    """With llama.cpp's default settings, which include flash attention and a float16 cache."""

    def __init__(self, floats: Path, kind: str, max_length: int, threads: int) -> None:
        llama_cpp.llama_log_set(_drop_log, None)
        llama_cpp.llama_backend_init()
        path, how = floats.with_stem(kind), llama_cpp.llama_model_quantize_default_params()
        how.ftype = _TYPES[kind]
        if llama_cpp.llama_model_quantize(bytes(floats), bytes(path), ctypes.byref(how)):
            raise RuntimeError(f"llama.cpp could not quantize {floats}")
        model = llama_cpp.llama_model_load_from_file(bytes(path), llama_cpp.llama_model_default_params())
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx, settings.n_threads, settings.n_threads_batch = max_length, threads, threads
        self.context = llama_cpp.llama_init_from_model(model, settings)
        self.words = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(model))

    def next_logits(self, tokens: np.ndarray, start: int) -> np.ndarray:
        llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(self.context), 0, start, -1)
        batch = llama_cpp.llama_batch_get_one(np.ctypeslib.as_ctypes(tokens), len(tokens))
        if llama_cpp.llama_decode(self.context, batch):
            raise RuntimeError("llama.cpp could not decode")
        return np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self.context, -1), [self.words])
