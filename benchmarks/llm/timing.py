"""Times both sides, in one process."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import mindspore as ms
import numpy as np

import ms_ops
from benchmarks.cpu import copies
from benchmarks.cpu.timing import median_ms, samples
from benchmarks.llm import peer
from examples.llama import Llama, load_llama, read_config
from ms_ops._core import cpu_library

PEER_TYPES = {"w8a8": "Q8_0", "w4a8": "Q4_0"}
MAX_LENGTH, DECODED = 512, 16
PROMPT_ROUNDS, DECODING_ROUNDS = 3, 21  # A round of decoding is short, and so varies more.
PROMPT = np.arange(1000, 1128, dtype=np.int32)
LEAST_CORRELATION = 0.8  # Of the two sides' logits, which are rounded differently.


class Model(Protocol):
    def next_logits(self, tokens: np.ndarray, start: int) -> np.ndarray: ...


def decode(model: Model) -> None:
    for position in range(len(PROMPT), len(PROMPT) + DECODED):
        model.next_logits(np.int32([1]), position).argmax()


def without_weights(folder: Path) -> Llama:
    """As many nodes, on tensors so small that the time is all overhead."""
    sizes = dict.fromkeys(("vocab_size", "hidden_size", "intermediate_size", "head_dim"), 16)
    heads = dict.fromkeys(("num_attention_heads", "num_key_value_heads"), 1)
    return ms_ops.quantize(Llama(read_config(folder) | sizes | heads, MAX_LENGTH, "int8").join(), "w8a8")


def ms_per_token(calls: dict[str, tuple[Callable[[], object], int]], rounds: int) -> dict[str, float]:
    """Each call comes with its number of tokens."""
    times = median_ms(
        {name: functools.partial(samples, call, 1) for name, (call, _) in calls.items()}, rounds
    )
    return {name: time / calls[name][1] for name, time in times.items()}


def measure(folder: Path, floats: Path, scheme: str) -> dict[str, float]:
    """The ms for one token."""
    ms.set_context(mode=ms.GRAPH_MODE)
    ours = load_llama(folder, MAX_LENGTH, "int8", scheme)
    ours.compile_decoding()
    bare = without_weights(folder)
    theirs = peer.Peer(floats, PEER_TYPES[scheme], MAX_LENGTH, cpu_library.load().MsOpsCpuThreads())
    correlation = np.corrcoef(ours.next_logits(PROMPT, 0), theirs.next_logits(PROMPT, 0))[0, 1]
    assert correlation > LEAST_CORRELATION, f"they must compute the same, and correlate by {correlation}"
    layers = [*ours.layers, ours.lm_head]
    weights = [one.asnumpy() for cell in layers for one in cell.get_parameters() if ".cache." not in one.name]
    decoding = {"read": (copies.reader(weights), 1), "nodes": (functools.partial(decode, bare), DECODED)}
    reading = {}
    for side, model in (("ours", ours), ("theirs", theirs)):
        reading[f"{side} prompt"] = functools.partial(model.next_logits, PROMPT, 0), len(PROMPT)
        decoding[f"{side} decode"] = functools.partial(decode, model), DECODED
    return ms_per_token(reading, PROMPT_ROUNDS) | ms_per_token(decoding, DECODING_ROUNDS)
