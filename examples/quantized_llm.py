"""Quantizes a small language model in graph mode, has it answer a prompt, and compares it with float32."""

import argparse
import contextlib
import itertools
import sys
import time
from collections.abc import Container, Iterable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import huggingface_hub
import mindspore as ms
import numpy as np
import psutil
from llama import CHUNK, Llama, load_llama, read_config, serving_process
from mindspore import Tensor
from tokenizers import Tokenizer
from tqdm import tqdm

import ms_ops

WINDOW = 512  # The cache's length, and the context that perplexity is scored in.
SCORED_TOKENS = 3 * WINDOW
CALIBRATION_START = 20 * WINDOW  # Far from the scored text.
CALIBRATION_WINDOWS = {"w8a8": 1, "w4a16": 16, "w4a8": 16}
TIMED_ROUNDS, TIMED_TOKENS = 5, 16
AT_ONCE = 2  # Compiling a graph takes one core.
MIB = 2**20

evaluated: Llama  # The network of this process.


class Result(NamedTuple):
    scheme: str
    printed: str
    perplexity: float
    weight_mib: float
    resident_mib: float


class UnusableInput(Exception):
    """A model or a prompt that cannot be used."""


def progress(steps: Iterable[Any], label: str) -> Iterable[Any]:
    return tqdm(steps, label, leave=False, disable=None)


def windows(tokens: np.ndarray) -> list[tuple[Tensor, Tensor]]:
    """The network's arguments for each window of a text."""
    positions = Tensor(np.arange(WINDOW), ms.int32)
    return [(Tensor(window), positions) for window in tokens.reshape(-1, WINDOW)]


def perplexity(net: Llama, tokens: np.ndarray) -> float:
    losses = []
    for window, positions in progress(windows(tokens), "scoring"):
        logits, following = net(window, positions).asnumpy()[:-1], window.asnumpy()[1:]
        logits = logits - logits.max(-1, keepdims=True)
        losses += list(np.log(np.exp(logits).sum(-1)) - logits[np.arange(len(following)), following])
    return float(np.exp(np.mean(losses)))


def generate(net: Llama, prompt: list[int], limit: int, stops: Container[int] = ()) -> list[int]:
    """Reads the prompt in chunks, and then decodes greedily."""
    answer, unread, start = [], prompt, 0
    for _ in progress(range(min(limit, WINDOW - len(prompt))), "compiling and decoding"):
        answer.append(int(net.next_logits(np.int32(unread), start).argmax()))
        if answer[-1] in stops:
            break
        unread, start = answer[-1:], start + len(unread)
    return answer


def seconds_per_token() -> tuple[float, float]:
    """Of a prompt, and of decoding after it."""
    tokens, started = np.zeros(CHUNK, np.int32), time.perf_counter()
    evaluated.next_logits(tokens, 0)
    read = time.perf_counter()
    for position in range(CHUNK, CHUNK + TIMED_TOKENS):
        evaluated.next_logits(tokens[:1], position)
    return (read - started) / CHUNK, (time.perf_counter() - read) / TIMED_TOKENS


def tokens_per_second(processes: list[ProcessPoolExecutor]) -> np.ndarray:
    """Times the networks by turns, so that a busy machine slows them all alike."""
    rounds = [[one.submit(seconds_per_token).result() for one in processes] for _ in range(TIMED_ROUNDS)]
    return 1 / np.median(rounds, axis=0)


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]))


def scheme_of(net: Llama) -> str:
    return getattr(net.layers[0].mlp.down_proj, "scheme", "float32")


def quantize(net: Llama, scheme: str, text: np.ndarray | None) -> None:
    """Of a folder that is quantized already, only the layers that it left float change, if any."""
    batches = None
    if text is not None and scheme in CALIBRATION_WINDOWS and scheme_of(net) == "float32":
        batches = windows(text[CALIBRATION_START:][: CALIBRATION_WINDOWS[scheme] * WINDOW])
    if ms_ops.report(net).skipped:
        ms_ops.quantize(net, scheme, calibration=batches)


def evaluate(options: argparse.Namespace, scheme: str, kv_cache: str) -> Result:
    global evaluated
    try:
        folder = find_model(options.model)
        evaluated = net = load_llama(folder, WINDOW, kv_cache)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    except Exception as error:  # The hub, safetensors and tokenizers share no narrower class.
        reason = f"{type(error).__name__}: {error}"
        raise UnusableInput(
            f"cannot load {options.model!r} as a folder or a Hugging Face model. {reason}"
        ) from None

    text = np.int32(tokenizer.encode("\n".join(topics.values())[:150_000]).ids)
    chat = len(tokenizer.encode("<|im_start|>", add_special_tokens=False).ids) == 1
    template = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n" if chat else "{}"
    prompt = tokenizer.encode(template.format(options.prompt)).ids
    if not 0 < len(prompt) < WINDOW:
        raise UnusableInput(f"the prompt has {len(prompt)} tokens; it must have 1 to {WINDOW - 1}")

    if scheme != "float32":
        quantize(net, scheme, text if options.calibrate else None)
    report = f"{ms_ops.report(net)}\n" if options.report and scheme_of(net) != "float32" else ""

    ms.set_context(mode=ms.GRAPH_MODE)
    net.compile_decoding()
    stops = np.ravel(read_config(folder).get("eos_token_id", [])).tolist()
    answer = tokenizer.decode(generate(net, prompt, options.max_tokens, stops))
    resident = psutil.Process().memory_info().rss
    ms.set_context(mode=ms.PYNATIVE_MODE)  # A few large calls are not worth compiling a graph for.
    score = perplexity(net, text[:SCORED_TOKENS])
    ms.set_context(mode=ms.GRAPH_MODE)
    weights = sum(
        one.size * one.itemsize for name, one in net.parameters_and_names() if ".cache." not in name
    )
    return Result(scheme_of(net), report + answer, score, weights / MIB, resident / MIB)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add(
        "--model",
        default="HuggingFaceTB/SmolLM2-135M-Instruct",
        help="a Llama model's name or folder, float or quantized",
    )
    add("--prompt", default="Why is the sky blue?", help="what to ask it")
    add(
        "--scheme",
        nargs="+",
        default=["w8a16"],
        choices=["w8a16", "w4a16", "w8a8", "w4a8", "float32"],
        help="the weights",
    )
    add("--kv-cache", nargs="+", default=["int8"], choices=["float32", "int8", "int4"], help="the cache")
    add("--calibrate", default=True, action=argparse.BooleanOptionalAction, help="on sample text")
    add("--max-tokens", type=int, default=48, help="the longest answer")
    add("--report", action="store_true", help="list each layer's error and size")
    options = parser.parse_args()
    if options.max_tokens < 1:
        parser.error(f"--max-tokens is {options.max_tokens}; it must be at least 1")
    return options


def main() -> None:
    options = read_options()
    settings = list(
        dict.fromkeys([("float32", "float32"), *itertools.product(options.scheme, options.kv_cache)])
    )
    results = []
    with contextlib.ExitStack() as stack:
        # A process each, so that one's memory is not counted in the next.
        processes = [stack.enter_context(serving_process()) for _ in settings]
        coming = stack.enter_context(ThreadPoolExecutor(AT_ONCE)).map(
            lambda process, setting: process.submit(evaluate, options, *setting).result(), processes, settings
        )
        try:
            for (_, kv_cache), result in zip(settings, coming, strict=True):
                print(f"\n== {result.scheme} weights, {kv_cache} cache\n{result.printed}", flush=True)
                results.append(result)
        except UnusableInput as error:
            sys.exit(f"error: {error}")
        speeds = tokens_per_second(processes)

    print("\nweights  cache    perplexity       weights MiB  resident MiB  prompt tokens/s  tokens/s")
    for (_, kv_cache), result, (reading, decoding) in zip(settings, results, speeds, strict=True):
        scheme, _, score, weights, resident = result
        change = f"{score / results[0].perplexity - 1:+.2%}"
        sizes = f"{weights:12.0f} {resident:13.0f}"
        print(f"{scheme:8} {kv_cache:8} {score:7.2f} {change:>7} {sizes} {reading:16.0f} {decoding:9.1f}")


if __name__ == "__main__":
    main()
