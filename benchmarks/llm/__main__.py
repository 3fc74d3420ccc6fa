"""Times the example's language model beside llama.cpp, by turns and with equal threads.

    python -m benchmarks.llm [--model 135M 1.1B] [--scheme w8a8 w4a8] [--write]

It fails if a target is missed. Run it on an idle machine.
"""

import argparse
import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import mindspore as ms
import numpy as np

import ms_ops
from benchmarks.ascend import document
from benchmarks.cpu import copies, tables
from benchmarks.cpu.machine import machine
from benchmarks.cpu.timing import median_ms, samples
from benchmarks.llm import peer
from benchmarks.llm.models import MODELS
from examples.llama import Llama, load_llama, read_config
from ms_ops._core import cpu_library

PEER_TYPES = {"w8a8": "Q8_0", "w4a8": "Q4_0"}
MAX_LENGTH, DECODED = 512, 16
PROMPT_ROUNDS, DECODING_ROUNDS = 3, 21  # A round of decoding is short, and so varies more.
PROMPT = np.arange(1000, 1128, dtype=np.int32)
LEAST_DECODING, LEAST_READING = {"135M": 0.6, "1.1B": 0.9}, 0.8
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


def measure(folder: Path, floats: Path, scheme: str, bare: Llama) -> dict[str, float]:
    """The ms for one token."""
    ours = load_llama(folder, MAX_LENGTH, "int8", scheme)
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


def _compared(times: dict[str, float], task: str, least: float) -> list[str]:
    ours, theirs = 1e3 / times[f"ours {task}"], 1e3 / times[f"theirs {task}"]
    mark = f" {tables.MISSED}" if ours / theirs < least else ""
    return [f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.2f} (≥ {least}){mark}"]


def report(results: dict[tuple[str, str], dict[str, float]]) -> str:
    header = ["Model", "Schemes", ">Decoding: ours", ">llama.cpp", ">Ratio"]
    header += [">Prompt: ours", ">llama.cpp", ">Ratio"]
    rows = (
        [
            model,
            f"`{scheme}`, {PEER_TYPES[scheme]}",
            *_compared(times, "decode", LEAST_DECODING[model]),
            *_compared(times, "prompt", LEAST_READING),
        ]
        for (model, scheme), times in results.items()
    )
    return document.table(header, rows)


def where_time_goes(results: dict[tuple[str, str], dict[str, float]]) -> str:
    header = ["Model", "Scheme", ">A token, ms", ">Reading the weights", ">The graph alone", ">The rest"]
    rows = []
    for (model, scheme), times in results.items():
        whole, read, nodes = times["ours decode"], times["read"], times["nodes"]
        parts = whole, read, nodes, whole - read - nodes
        rows.append([model, f"`{scheme}`", *(f"{one:.1f}" for one in parts)])
    return document.table(header, rows)


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.llm", description=__doc__.splitlines()[0])
    parser.add_argument("--model", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--scheme", nargs="+", choices=PEER_TYPES, default=list(PEER_TYPES))
    parser.add_argument("--write", action="store_true", help="rewrite the tables in docs/performance-cpu.md")
    options = parser.parse_args()
    ms.set_context(mode=ms.GRAPH_MODE)
    results = {}
    for model in options.model:
        with tempfile.TemporaryDirectory() as scratch:
            folder, floats = MODELS[model](Path(scratch)), Path(scratch, "floats.gguf")
            peer.write_floats(folder, read_config(folder), floats)
            bare = without_weights(folder)
            for scheme in options.scheme:
                results[model, scheme] = times = measure(folder, floats, scheme, bare)
                print(model, scheme, {name: round(one, 3) for name, one in times.items()}, file=sys.stderr)
    text = f"{report(results)}\n\n{where_time_goes(results)}\n\n{machine('llama-cpp-python')}"
    print(text)
    if options.write:
        document.rewrite(document.DOCS / "performance-cpu.md", {"llm": text})
    return int(tables.MISSED in text)


if __name__ == "__main__":
    sys.exit(main())
