"""A Llama-style language model with a KV cache. A quantized block is eight operators."""

import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops
from mindspore.common.initializer import initializer

import ms_ops

Config = dict[str, Any]

CHUNK = 128  # A prompt goes in this many tokens at a time, so that one graph serves every length.


def dense(inputs: int, outputs: int) -> nn.Dense:
    return nn.Dense(inputs, outputs, weight_init="zeros", has_bias=False)


def joined(cell: nn.Cell, *names: str) -> nn.Cell:
    """Takes the named layers out of `cell`, and returns them as one."""
    layer = ms_ops.nn.join(*(getattr(cell, name) for name in names))
    for name in names:
        delattr(cell, name)
    return layer


def rotary_table(config: Config, max_length: int) -> Tensor:
    """The cosines and sines of each position: `[max_length, 2, head_dim]`."""
    size = config["head_dim"]
    speeds = config.get("rope_theta", 10000.0) ** -(np.arange(0, size, 2) / size)
    angles = np.outer(np.arange(max_length), np.tile(speeds, 2))
    return Tensor(np.stack([np.cos(angles), np.sin(angles)], 1), ms.float32)


class RMSNorm(nn.Cell):
    """Adds the residual, normalises the total, and quantizes it if the next layer takes int8."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.weight = Parameter(initializer("ones", config["hidden_size"]))
        self.epsilon = config["rms_norm_eps"]

    def feed(self, layer: nn.Cell) -> None:
        self.output = ms_ops.nn.SharedInput(layer)

    def construct(self, x: Tensor, residual: Tensor | None) -> tuple[Any, Tensor]:
        return self.output.rms_norm(x, self.weight, residual, None, self.epsilon)


class FloatKVCache(nn.Cell):
    """What `QuantKVCache.attend` does, in floats and built-in operators, to compare with."""

    def __init__(self, heads: int, max_length: int, head_dim: int) -> None:
        super().__init__()
        self.heads, self.head_dim = heads, head_dim
        self.held = ms_ops.nn.StateParameter(ops.zeros((max_length, 2 * heads, head_dim)))
        self.places = Tensor(np.arange(max_length), ms.int32)
        self.write = ops.ScatterUpdate()

    def attend(self, qkv: Tensor, key: None, value: None, positions: Tensor, rotary: Tensor) -> Tensor:
        tokens, heads, half = qkv.shape[0], self.heads, self.head_dim // 2
        qkv = qkv.reshape(tokens, -1, self.head_dim)
        turning, value = ops.split(qkv, qkv.shape[1] - heads, 1)
        cos, sin = ops.split(ops.gather(rotary, positions, 0), 1, 1)
        low, high = ops.split(turning, half, 2)
        turned = turning * cos + ops.cat((-high, low), 2) * sin
        query, key = ops.split(turned, [turned.shape[1] - heads, heads], 1)
        self.write(self.held, positions, ops.cat((key, value), 1))

        keys, values = ops.split(self.held.transpose(1, 0, 2), heads, 0)
        # The query heads that share a key head are stacked as rows.
        query = query.transpose(1, 0, 2).reshape(heads, -1, self.head_dim)
        scores = ops.BatchMatMul(transpose_b=True)(query, keys).reshape(-1, tokens, keys.shape[1])
        hidden = (self.places > positions.expand_dims(1)).astype(ms.float32) * -1e30
        weights = ops.softmax(scores * self.head_dim**-0.5 + hidden)
        mixed = ops.bmm(weights.reshape(heads, -1, keys.shape[1]), values)
        return mixed.reshape(-1, tokens, self.head_dim).transpose(1, 0, 2).reshape(tokens, -1)


class Attention(nn.Cell):
    def __init__(self, config: Config, max_length: int, kv_cache: str) -> None:
        super().__init__()
        hidden, head_dim = config["hidden_size"], config["head_dim"]
        heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.q_proj = dense(hidden, heads * head_dim)
        self.k_proj = dense(hidden, kv_heads * head_dim)
        self.v_proj = dense(hidden, kv_heads * head_dim)
        self.o_proj = dense(heads * head_dim, hidden)
        if kv_cache == "float32":
            self.cache = FloatKVCache(kv_heads, max_length, head_dim)
        else:
            group_size = 16 if kv_cache == "int4" else None  # Keys have outlier channels.
            self.cache = ms_ops.nn.QuantKVCache(1, kv_heads, max_length, head_dim, kv_cache, group_size)

    def join(self) -> nn.Cell:
        self.qkv_proj = joined(self, "q_proj", "k_proj", "v_proj")
        return self.qkv_proj

    def construct(self, x: Any, positions: Tensor, rotary: Tensor) -> Tensor:
        return self.o_proj(self.cache.attend(self.qkv_proj(x), None, None, positions, rotary=rotary))


class FeedForward(nn.Cell):
    def __init__(self, config: Config) -> None:
        super().__init__()
        hidden, intermediate = config["hidden_size"], config["intermediate_size"]
        self.gate_proj = dense(hidden, intermediate)
        self.up_proj = dense(hidden, intermediate)
        self.down_proj = dense(intermediate, hidden)
        self.activation = ms_ops.nn.SharedInput(self.down_proj)

    def join(self) -> nn.Cell:
        self.gate_up_proj = joined(self, "gate_proj", "up_proj")
        return self.gate_up_proj

    def construct(self, x: Any) -> Tensor:
        return self.down_proj(self.activation.swiglu(self.gate_up_proj(x)))


class Block(nn.Cell):
    """Its input and its output are each two terms, which the next norm adds."""

    def __init__(self, config: Config, max_length: int, kv_cache: str) -> None:
        super().__init__()
        self.input_layernorm = RMSNorm(config)
        self.self_attn = Attention(config, max_length, kv_cache)
        self.post_attention_layernorm = RMSNorm(config)
        self.mlp = FeedForward(config)

    def join(self) -> None:
        self.input_layernorm.feed(self.self_attn.join())
        self.post_attention_layernorm.feed(self.mlp.join())

    def construct(
        self, x: Tensor, residual: Tensor | None, positions: Tensor, rotary: Tensor
    ) -> tuple[Tensor, Tensor]:
        x, residual = self.input_layernorm(x, residual)
        x, residual = self.post_attention_layernorm(self.self_attn(x, positions, rotary), residual)
        return self.mlp(x), residual


class Llama(nn.Cell):
    """Its layers start as a checkpoint has them. Fill them, and call `join` before you run it."""

    def __init__(self, config: Config, max_length: int, kv_cache: str = "float32") -> None:
        super().__init__()
        self.embed_tokens = nn.Embedding(config["vocab_size"], config["hidden_size"], embedding_table="zeros")
        self.layers = nn.CellList(
            [Block(config, max_length, kv_cache) for _ in range(config["num_hidden_layers"])]
        )
        self.norm = RMSNorm(config)
        self.lm_head = dense(config["hidden_size"], config["vocab_size"])
        if config.get("tie_word_embeddings"):
            self.lm_head.weight = self.embed_tokens.embedding_table
        self.rotary = rotary_table(config, max_length)

    def join(self) -> "Llama":
        """Makes one layer of the projections that read the same input."""
        for layer in self.layers:
            layer.join()
        self.norm.feed(self.lm_head)
        self.update_parameters_name()
        return self

    def construct(self, tokens: Tensor, positions: Tensor, wanted: Tensor | None = None) -> Tensor:
        """From a sequence's `tokens` at `positions`, both `[T]`, to logits for all or the `wanted` rows."""
        x, residual = self.embed_tokens(tokens), None
        for layer in self.layers:
            x, residual = layer(x, residual, positions, self.rotary)
        if wanted is not None:
            x, residual = ops.gather(x, wanted, 0), ops.gather(residual, wanted, 0)
        return self.lm_head(self.norm(x, residual)[0])

    def compile_decoding(self) -> None:
        """Call it before a prompt. A graph runs faster from a heap that no other has left full of holes."""
        self.next_logits(np.int32([0]), 0)

    def next_logits(self, tokens: np.ndarray, start: int) -> np.ndarray:
        """Reads int32 tokens from position `start` on, and returns the logits of what follows the last."""
        if len(tokens) > 1:
            for at in range(0, len(tokens), CHUNK):
                # The last token fills up its chunk, at its own position.
                places = np.minimum(at + np.arange(CHUNK, dtype=np.int32), len(tokens) - 1)
                logits = self(Tensor(tokens[places]), Tensor(start + places), Tensor([CHUNK - 1], ms.int32))
            return logits.asnumpy()[0]
        # In this phase MindSpore runs the phase's one graph at once. In others it first visits every Cell.
        usual, self.phase = self.phase, "increment"
        try:
            return self(Tensor(tokens), Tensor(np.int32([start]))).asnumpy()[0]
        finally:
            self.phase = usual


def serving_process() -> ProcessPoolExecutor:
    """A new process whose heap has huge pages, since each step visits a graph's many small objects."""
    os.environ.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")  # It is read as a process starts.
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def read_config(folder: Path) -> Config:
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "llama":
        raise ValueError(f"its model_type is {config.get('model_type')!r}; it must be 'llama'")
    rope = config.get("rope_parameters") or {}
    unsupported = [name for name in ("rope_scaling", "attention_bias", "mlp_bias") if config.get(name)]
    if unsupported or rope.get("rope_type", "default") != "default":
        raise ValueError(f"it uses {', '.join(unsupported or ['scaled RoPE'])}, which this example lacks")
    heads = config["num_attention_heads"]
    defaults = {"head_dim": config["hidden_size"] // heads, "num_key_value_heads": heads}
    return defaults | rope | {name: value for name, value in config.items() if value is not None}


def load_llama(folder: Path, max_length: int, kv_cache: str = "float32", scheme: str | None = None) -> Llama:
    """From any folder that `load_pretrained` reads. `scheme` quantizes the layers that it holds as floats."""
    with nn.no_init_parameters():
        net = Llama(read_config(folder), max_length, kv_cache)
    ms_ops.load_pretrained(net, folder, scheme, rename=lambda name: name.removeprefix("model."))
    return net.join()
