"""Quantizes a small language model in graph mode, has it answer a prompt, and compares it with float32."""

import argparse
import contextlib
import itertools
import multiprocessing
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import huggingface_hub
import mindspore as ms
import numpy as np
import psutil
from llama import Llama, load_llama, read_config
from mindspore import Tensor
from tokenizers import Tokenizer
from tqdm import tqdm

import ms_ops

WINDOW = 512  # The cache's length, and the context that perplexity is scored in.
CHUNK = 128  # Text goes in this many tokens at a time, so that one graph serves every length.
SCORED_TOKENS = 3 * WINDOW
CALIBRATION_START = 20 * WINDOW  # Far from the scored text.
TIMED_ROUNDS, TIMED_TOKENS = 8, 8
MIB = 2**20

evaluated: Llama  # The network of this process.


class Result(NamedTuple):
    perplexity: float
    weight_mib: float
    resident_mib: float


class UnusableInput(Exception):
    """A model or a prompt that cannot be used."""


def progress(steps: Iterable[Any], label: str) -> Iterable[Any]:
    return tqdm(steps, f"compiling and {label}", leave=False, disable=None)


def chunks(tokens: list[int]) -> list[tuple[Tensor, Tensor]]:
    """The network's arguments for one sequence. Padding lands past its end, where the mask hides it."""
    padded = np.pad(np.array(tokens, np.int32), (0, -len(tokens) % CHUNK))
    places = np.arange(len(padded), dtype=np.int32)
    return [(Tensor(padded[at : at + CHUNK]), Tensor(places[at : at + CHUNK])) for at in places[::CHUNK]]


def perplexity(net: Llama, tokens: list[int]) -> float:
    losses = []
    for start in progress(range(0, len(tokens), WINDOW), "scoring"):
        window = tokens[start : start + WINDOW]
        for at, chunk in zip(itertools.count(1, CHUNK), chunks(window)):
            following = window[at : at + CHUNK]
            logits = net(*chunk).asnumpy()[: len(following)]
            logits = logits - logits.max(-1, keepdims=True)
            losses += list(np.log(np.exp(logits).sum(-1)) - logits[np.arange(len(following)), following])
    return float(np.exp(np.mean(losses)))


def step(net: Llama, token: int, position: int) -> np.ndarray:
    return net(Tensor([token], ms.int32), Tensor([position], ms.int32)).asnumpy()


def generate(net: Llama, prompt: list[int], limit: int, stops: list[int]) -> list[int]:
    """Reads the prompt and decodes greedily, a token at a time. Returns the answer."""
    tokens = list(prompt)
    for position in progress(range(min(len(prompt) + limit, WINDOW) - 1), "decoding"):
        logits = step(net, tokens[position], position)
        if position + 1 == len(tokens):
            tokens.append(int(logits.argmax()))
            if tokens[-1] in stops:
                break
    return tokens[len(prompt) :]


def time_steps() -> list[float]:
    seconds = []
    for position in range(TIMED_TOKENS):
        start = time.perf_counter()
        step(evaluated, 0, position)
        seconds.append(time.perf_counter() - start)
    return seconds


def tokens_per_second(processes: list[ProcessPoolExecutor]) -> np.ndarray:
    """Times the networks by turns, so that a busy machine slows them all alike."""
    rounds = [[process.submit(time_steps).result() for process in processes] for _ in range(TIMED_ROUNDS)]
    return 1 / np.median(rounds, axis=(0, 2))


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    return Path(
        huggingface_hub.snapshot_download(
            name, allow_patterns=["config.json", "tokenizer.json", "*.safetensors"]
        )
    )


def evaluate(options: argparse.Namespace, scheme: str, kv_cache: str) -> Result:
    global evaluated
    ms.set_context(mode=ms.GRAPH_MODE)
    try:
        folder = find_model(options.model)
        evaluated = net = load_llama(folder, WINDOW, kv_cache)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    except Exception as error:  # The hub, safetensors and tokenizers share no narrower class.
        reason = f"{type(error).__name__}: {error}"
        raise UnusableInput(
            f"cannot load {options.model!r} as a folder or a Hugging Face model. {reason}"
        ) from None

    text = tokenizer.encode("\n".join(topics.values())[:100_000]).ids
    chat = len(tokenizer.encode("<|im_start|>", add_special_tokens=False).ids) == 1
    template = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n" if chat else "{}"
    prompt = tokenizer.encode(template.format(options.prompt)).ids
    if not 0 < len(prompt) < WINDOW:
        raise UnusableInput(f"the prompt has {len(prompt)} tokens; it must have 1 to {WINDOW - 1}")

    if scheme != "float32":
        batches = None
        if scheme in ("w8a8", "w4a8") and options.calibrate:
            batches = progress(chunks(text[CALIBRATION_START:][:WINDOW]), "calibrating")
        ms_ops.quantize(net, scheme, calibration=batches)
        if options.report:
            print(ms_ops.report(net))

    stops = np.ravel(read_config(folder).get("eos_token_id", [])).tolist()
    answer = generate(net, prompt, options.max_tokens, stops)
    resident = psutil.Process().memory_info().rss
    print(tokenizer.decode(answer), flush=True)
    weights = sum(
        one.size * one.itemsize for name, one in net.parameters_and_names() if ".cache." not in name
    )
    return Result(perplexity(net, text[:SCORED_TOKENS]), weights / MIB, resident / MIB)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="a Llama model's name or folder")
    add("--prompt", default="Why is the sky blue?", help="what to ask it")
    add(
        "--scheme",
        nargs="+",
        default=["w8a16"],
        choices=["w8a16", "w4a16", "w8a8", "w4a8", "float32"],
        help="the weights",
    )
    add("--kv-cache", nargs="+", default=["float32"], choices=["float32", "int8", "int4"], help="the cache")
    add("--calibrate", default=True, action=argparse.BooleanOptionalAction, help="smooth int8 inputs")
    add("--max-tokens", type=int, default=48, help="the longest answer")
    add("--report", action="store_true", help="list each layer's error and size")
    options = parser.parse_args()
    if options.max_tokens < 1:
        parser.error(f"--max-tokens is {options.max_tokens}; it must be at least 1")
    return options


def main() -> None:
    options = read_options()
    results, processes = {}, []
    with contextlib.ExitStack() as stack:
        for setting in dict.fromkeys(
            [("float32", "float32"), *itertools.product(options.scheme, options.kv_cache)]
        ):
            print("\n== {} weights, {} cache".format(*setting), flush=True)
            # A process each, so that one's memory is not counted in the next.
            processes.append(
                stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
            )
            try:
                results[setting] = processes[-1].submit(evaluate, options, *setting).result()
            except UnusableInput as error:
                sys.exit(f"error: {error}")
        speeds = tokens_per_second(processes)

    baseline = results["float32", "float32"].perplexity
    print("\nweights  cache    perplexity       weights MiB  resident MiB  tokens/s")
    for ((scheme, kv_cache), (score, weights, resident)), speed in zip(results.items(), speeds, strict=True):
        change = f"{score / baseline - 1:+.2%}"
        print(
            f"{scheme:8} {kv_cache:8} {score:7.2f} {change:>7} {weights:12.0f} {resident:13.0f} {speed:9.1f}"
        )


if __name__ == "__main__":
    main()
