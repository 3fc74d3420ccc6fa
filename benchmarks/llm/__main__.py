"""Times the example's language model beside llama.cpp, by turns and with equal threads.

    python -m benchmarks.llm [--model 135M 1.1B] [--scheme w8a8 w4a8] [--write]

It fails if a target is missed. Run it on an idle machine.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.ascend import document
from benchmarks.cpu import tables
from benchmarks.cpu.machine import machine
from benchmarks.llm import peer
from benchmarks.llm.models import MODELS
from benchmarks.llm.timing import PEER_TYPES, measure
from examples.llama import read_config, serving_process

LEAST_DECODING, LEAST_READING = {"135M": 0.6, "1.1B": 0.9}, 0.8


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
    results = {}
    for model in options.model:
        with tempfile.TemporaryDirectory() as scratch:
            folder, floats = MODELS[model](Path(scratch)), Path(scratch, "floats.gguf")
            peer.write_floats(folder, read_config(folder), floats)
            for scheme in options.scheme:
                with serving_process() as process:
                    results[model, scheme] = times = process.submit(measure, folder, floats, scheme).result()
                print(model, scheme, {name: round(one, 3) for name, one in times.items()}, file=sys.stderr)
    text = f"{report(results)}\n\n{where_time_goes(results)}\n\n{machine('llama-cpp-python')}"
    print(text)
    if options.write:
        document.rewrite(document.DOCS / "performance-cpu.md", {"llm": text})
    return int(tables.MISSED in text)


if __name__ == "__main__":
    sys.exit(main())
