"""A Llama-style language model with a KV cache, and a loader for Hugging Face checkpoints."""

import json
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
import safetensors
from mindspore import Parameter, Tensor, nn, ops
from mindspore.common.initializer import initializer
from tqdm import tqdm

import ms_ops

Config = dict[str, Any]


def dense(inputs: int, outputs: int) -> nn.Dense:
    return nn.Dense(inputs, outputs, weight_init="zeros", has_bias=False)


class RMSNorm(nn.Cell):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.weight = Parameter(initializer("ones", config["hidden_size"]))
        self.epsilon = config["rms_norm_eps"]

    def construct(self, x: Tensor) -> Tensor:
        return x * ops.rsqrt((x * x).mean(-1, True) + self.epsilon) * self.weight


class FloatKVCache(nn.Cell):
    """The float counterpart of `ms_ops.nn.QuantKVCache`, for one sequence."""

    def __init__(self, heads: int, max_length: int, head_dim: int) -> None:
        super().__init__()
        self.keys = ms_ops.nn.StateParameter(ops.zeros((1, heads, max_length, head_dim)))
        self.values = ms_ops.nn.StateParameter(ops.zeros((1, heads, max_length, head_dim)))
        self.heads = Tensor([[[[0, head, 0]] for head in range(heads)]], ms.int32)
        self.write = ops.ScatterNdUpdate()

    def construct(self, key: Tensor, value: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        places = self.heads + positions.reshape(-1, 1) * Tensor([0, 0, 1], ms.int32)
        self.write(self.keys, places, key)
        self.write(self.values, places, value)
        return self.keys, self.values


class Rotations(nn.Cell):
    """The rotary embedding, as a matrix for each position: one product is quicker than many small nodes."""

    def __init__(self, config: Config, max_length: int) -> None:
        super().__init__()
        size = config["head_dim"]
        speeds = config.get("rope_theta", 10000.0) ** -(np.arange(0, size, 2) / size)
        angles = np.outer(np.arange(max_length), np.tile(speeds, 2))[:, None]
        self.cos, self.sin = Tensor(np.cos(angles), ms.float32), Tensor(np.sin(angles), ms.float32)
        self.identity = Tensor(np.eye(size), ms.float32)
        self.quarter_turn = Tensor(np.eye(size, k=size // 2) - np.eye(size, k=-size // 2), ms.float32)

    def construct(self, positions: Tensor) -> Tensor:
        return self.identity * ops.gather(self.cos, positions, 0) + self.quarter_turn * ops.gather(
            self.sin, positions, 0
        )


def swap_first_axes(x: Tensor) -> Tensor:
    """For one token nothing moves, and neighbouring reshapes merge into one node."""
    first, second, last = x.shape
    return x.reshape(second, first, last) if first == 1 or second == 1 else x.transpose(1, 0, 2)


class Attention(nn.Cell):
    def __init__(self, config: Config, max_length: int, kv_cache: str) -> None:
        super().__init__()
        hidden, self.head_dim = config["hidden_size"], config["head_dim"]
        self.heads, self.kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.q_proj = dense(hidden, self.heads * self.head_dim)
        self.k_proj = dense(hidden, self.kv_heads * self.head_dim)
        self.v_proj = dense(hidden, self.kv_heads * self.head_dim)
        self.o_proj = dense(self.heads * self.head_dim, hidden)
        if kv_cache == "float32":
            self.cache = FloatKVCache(self.kv_heads, max_length, self.head_dim)
        else:
            group_size = 16 if kv_cache == "int4" else None  # Keys have outlier channels.
            self.cache = ms_ops.nn.QuantKVCache(
                1, self.kv_heads, max_length, self.head_dim, kv_cache, group_size
            )
        self.times_transposed = ops.BatchMatMul(transpose_b=True)

    def split_heads(self, x: Tensor, rotations: Tensor | None = None) -> Tensor:
        """From `[T, heads * head_dim]` to `[1, heads, T, head_dim]`."""
        tokens = x.shape[0]
        heads = x.reshape(tokens, -1, self.head_dim)
        heads = heads if rotations is None else ops.bmm(heads, rotations)
        return swap_first_axes(heads).reshape(1, -1, tokens, self.head_dim)

    def construct(self, x: Tensor, positions: Tensor, rotations: Tensor, mask: Tensor) -> Tensor:
        tokens = x.shape[0]
        query = self.split_heads(self.q_proj(x), rotations * self.head_dim**-0.5)
        key = self.split_heads(self.k_proj(x), rotations)
        keys, values = self.cache(key, self.split_heads(self.v_proj(x)), positions)
        # The query heads that share a key head are stacked as rows, and so are the rows of the mask.
        scores = self.times_transposed(query.reshape(1, self.kv_heads, -1, self.head_dim), keys)
        weights = ops.softmax(scores + ops.tile(mask, (self.heads // self.kv_heads, 1)))
        mixed = ops.bmm(weights, values).reshape(self.heads, tokens, -1)
        return self.o_proj(swap_first_axes(mixed).reshape(tokens, -1))


class FeedForward(nn.Cell):
    def __init__(self, config: Config) -> None:
        super().__init__()
        hidden, intermediate = config["hidden_size"], config["intermediate_size"]
        self.gate_proj = dense(hidden, intermediate)
        self.up_proj = dense(hidden, intermediate)
        self.down_proj = dense(intermediate, hidden)

    def construct(self, x: Tensor) -> Tensor:
        return self.down_proj(ops.silu(self.gate_proj(x)) * self.up_proj(x))


class Block(nn.Cell):
    def __init__(self, config: Config, max_length: int, kv_cache: str) -> None:
        super().__init__()
        self.input_layernorm = RMSNorm(config)
        self.self_attn = Attention(config, max_length, kv_cache)
        self.post_attention_layernorm = RMSNorm(config)
        self.mlp = FeedForward(config)

    def construct(self, x: Tensor, positions: Tensor, rotations: Tensor, mask: Tensor) -> Tensor:
        x = x + self.self_attn(self.input_layernorm(x), positions, rotations, mask)
        return x + self.mlp(self.post_attention_layernorm(x))


class Llama(nn.Cell):
    """Maps the tokens `[T]` at `positions` `[T]` of one sequence to logits `[T, vocabulary]`."""

    def __init__(self, config: Config, max_length: int, kv_cache: str = "float32") -> None:
        super().__init__()
        self.embedding = nn.Embedding(config["vocab_size"], config["hidden_size"], embedding_table="zeros")
        self.layers = nn.CellList(
            [Block(config, max_length, kv_cache) for _ in range(config["num_hidden_layers"])]
        )
        self.norm = RMSNorm(config)
        self.lm_head = dense(config["hidden_size"], config["vocab_size"])
        if config.get("tie_word_embeddings"):
            self.lm_head.weight = self.embedding.embedding_table
        self.places = Tensor(np.arange(max_length), ms.int32)
        self.rotations = Rotations(config, max_length)

    def construct(self, tokens: Tensor, positions: Tensor) -> Tensor:
        x = self.embedding(tokens)
        rotations = self.rotations(positions)
        mask = (self.places > positions.expand_dims(1)).astype(ms.float32) * -1e30
        for layer in self.layers:
            x = layer(x, positions, rotations, mask)
        return self.lm_head(self.norm(x))


def read_config(folder: Path) -> Config:
    config = json.loads((folder / "config.json").read_text())
    if config.get("model_type") != "llama":
        raise ValueError(f"its model_type is {config.get('model_type')!r}; it must be 'llama'")
    rope = config.get("rope_parameters") or {}
    unsupported = [name for name in ("rope_scaling", "attention_bias", "mlp_bias") if config.get(name)]
    if unsupported or rope.get("rope_type", "default") != "default":
        raise ValueError(f"it uses {', '.join(unsupported or ['scaled RoPE'])}, which this example lacks")
    heads = config["num_attention_heads"]
    defaults = {"head_dim": config["hidden_size"] // heads, "num_key_value_heads": heads}
    return defaults | rope | {name: value for name, value in config.items() if value is not None}


def load_llama(folder: Path, max_length: int, kv_cache: str = "float32") -> Llama:
    """Builds the float32 model from a folder with config.json and safetensors weights."""
    net = Llama(read_config(folder), max_length, kv_cache)
    missing = {name: parameter for name, parameter in net.parameters_and_names() if parameter.requires_grad}
    for path in sorted(folder.glob("*.safetensors")):
        with safetensors.safe_open(path, "numpy") as file:
            for key in tqdm(file.keys(), f"loading {path.name}", leave=False, disable=None):
                name = key.removeprefix("model.").replace("embed_tokens.weight", "embedding.embedding_table")
                if name in missing:
                    missing.pop(name).set_data(Tensor(file.get_tensor(key).astype(np.float32)))
    if missing:
        raise ValueError(f"no safetensors file there holds {next(iter(missing))}")
    return net
