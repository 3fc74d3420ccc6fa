"""Compares each scheme's predictions with float32's, and exits with 1 if a target is missed.

python benchmarks/accuracy.py
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

import huggingface_hub
import mindspore as ms
import numpy as np
from scipy.special import log_softmax
from tokenizers import Tokenizer

import ms_ops

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
from llama import load_llama

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
WINDOW = 512
SCORED_WINDOWS = range(16)
CALIBRATION_WINDOWS = range(20, 36)
SCHEMES = ("w8a16", "w8a8", "w4a16", "w4a8")
MOST_PERPLEXITY_COST = {"w4a16": 0.06, "w4a8": 0.08}


def windows(text: np.ndarray, numbers: range) -> list[tuple[ms.Tensor, ms.Tensor]]:
    positions = ms.Tensor(np.arange(WINDOW), ms.int32)
    return [(ms.Tensor(text[number * WINDOW :][:WINDOW]), positions) for number in numbers]


def log_probabilities(net: ms.nn.Cell, text: np.ndarray) -> Iterator[np.ndarray]:
    """For each window, of what follows each of its tokens but the last."""
    for batch in windows(text, SCORED_WINDOWS):
        yield log_softmax(net(*batch).asnumpy()[:-1], -1)


def compare(net: ms.nn.Cell, text: np.ndarray, exact: list[np.ndarray]) -> np.ndarray:
    """For each window: the added loss, the KL divergence from `exact`, and the top-1 agreement."""
    found = []
    for number, wanted, got in zip(SCORED_WINDOWS, exact, log_probabilities(net, text), strict=True):
        lost = wanted - got
        added_loss = lost[np.arange(WINDOW - 1), text[number * WINDOW :][1:WINDOW]]
        divergence = (np.exp(wanted) * lost).sum(-1)
        found.append([added_loss.mean(), divergence.mean(), np.mean(wanted.argmax(-1) == got.argmax(-1))])
    return np.array(found)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scheme", nargs="+", choices=SCHEMES, default=SCHEMES)
    parser.add_argument("--calibrate", default=True, action=argparse.BooleanOptionalAction)
    options = parser.parse_args()
    files = ["config.json", "tokenizer.json", "*.safetensors"]
    folder = Path(huggingface_hub.snapshot_download(MODEL, allow_patterns=files))
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    text = np.array(tokenizer.encode("\n".join(topics.values())).ids, np.int32)
    exact = list(log_probabilities(load_llama(folder, WINDOW), text))

    missed = False
    print(f"Over {sum(map(len, exact))} tokens\nscheme  perplexity  KL, nats  top-1  quantizing, s  CPU s")
    for scheme in options.scheme:
        net = load_llama(folder, WINDOW)
        calibrates = options.calibrate and scheme != "w8a16"
        started, cpu_started = time.perf_counter(), time.process_time()
        ms_ops.quantize(net, scheme, calibration=windows(text, CALIBRATION_WINDOWS) if calibrates else None)
        seconds = f"{time.perf_counter() - started:13.0f}  {time.process_time() - cpu_started:5.0f}"
        added_loss, divergence, agreement = compare(net, text, exact).mean(0)
        cost = np.expm1(added_loss)
        misses = calibrates and cost > MOST_PERPLEXITY_COST.get(scheme, np.inf)
        figures = f"{cost:+10.1%}  {divergence:8.4f}  {agreement:5.1%}  {seconds}"
        print(f"{scheme:6}  {figures}{'  MISS' if misses else ''}", flush=True)
        missed |= misses
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
