"""Times the CPU kernels from a graph, beside a copy of as many bytes and beside their peers.

    python -m benchmarks.cpu [WORD ...] [--only SECTION ...] [--write]

It fails if a target is missed. Run it on an idle machine.
"""

import argparse
import sys
from collections.abc import Callable, Iterable
from typing import NamedTuple

from tqdm import tqdm

from benchmarks.ascend import document
from benchmarks.cpu import cases, measure, tables
from benchmarks.cpu.cases import ROWS, TOKENS, Case
from benchmarks.cpu.machine import machine


class Section(NamedTuple):
    calls: Iterable[Case]
    take: Callable[[Case], measure.Figures]
    table: Callable[[tables.Results], str]


def _rows(count: int, columns: int = cases.COLUMNS) -> list[Case]:
    return cases.headline(rows=count, columns=columns, tokens=count)


def _grown(large: Case) -> measure.Figures:
    tiny, usual = (
        next(case for case in calls if case.op == large.op) for calls in (_rows(1), cases.headline())
    )
    return measure.grown(tiny, usual, large)


def sections() -> dict[str, Section]:
    return {
        "headline": Section(cases.headline(), measure.against_peers, tables.headline),
        "modes": Section(cases.section("modes_and_dtypes"), measure.against_copy, tables.each_over_copy),
        "short-rows": Section(cases.short_rows(), measure.against_copy, tables.each_over_copy),
        "awkward": Section(cases.section("awkward_shapes"), measure.against_copy, tables.without_target),
        "decode": Section(_rows(1) + _rows(16), measure.at_decode_size, tables.decode),
        "growth": Section(cases.headline(rows=10 * ROWS, tokens=10 * TOKENS), _grown, tables.growth),
        "eager": Section(_rows(1, 4096), measure.eagerly, tables.eager),
    }


def _write(results: dict[str, tables.Results], texts: dict[str, str]) -> None:
    from benchmarks.cpu import chart

    summaries = {name: tables.summary_over_copy(results[name]) for name in ("modes", "short-rows")}
    document.rewrite(
        document.DOCS / "performance-cpu.md", {**texts, **summaries, "machine": machine("torch")}
    )
    others = [*results["modes"], *results["short-rows"]]
    chart.draw(results["headline"], others, document.DOCS / "performance-cpu.svg")


def main(arguments: list[str]) -> int:
    known = sections()
    parser = argparse.ArgumentParser("python -m benchmarks.cpu", description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="time only the calls whose description holds all of these")
    parser.add_argument(
        "--only", nargs="+", choices=known, default=list(known), metavar="SECTION", help=", ".join(known)
    )
    parser.add_argument("--write", action="store_true", help="rewrite docs/performance-cpu.md and its chart")
    options = parser.parse_args(arguments)
    if options.write and (options.words or set(options.only) != set(known)):
        parser.error("--write needs a whole run: the page holds the figures of one")

    results: dict[str, tables.Results] = {}
    texts = {}
    for name in options.only:
        calls = [case for case in known[name].calls if all(word in case.name for word in options.words)]
        if calls:
            results[name] = [
                (case, known[name].take(case)) for case in tqdm(calls, name, leave=False, disable=None)
            ]
            texts[name] = known[name].table(results[name])
            print(f"## {name}\n\n{texts[name]}\n", flush=True)
    if not results:
        parser.error(f"no call's description holds all of {options.words}")
    print(machine("torch"))
    if options.write:
        _write(results, texts)
    return int(any(tables.MISSED in text for text in texts.values()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
