"""Reports the timing model's error on each published run, and by kernel family.

    python -m benchmarks.ascend.validate [--write]

It fails unless each chip's `validate` runs are within the bounds below.
"""

import argparse
import sys
from collections import defaultdict
from itertools import starmap
from typing import NamedTuple

from benchmarks.ascend import document
from benchmarks.ascend.limit import one_copy_us
from benchmarks.ascend.published_runs import Replay, Run, runs
from ms_ops._core import chips
from ms_ops._tools.timing import accuracy
from ms_ops._tools.timing.accuracy import Errors
from ms_ops._tools.timing.calls import bytes_of, parse_tensor

BOUNDS = Errors(median=0.10, worst=0.25)


class Outcome(NamedTuple):
    run: Run
    modelled: dict[str, float]

    def error(self, part: str = "total") -> float:
        return self.modelled[part] / self.run.measured[part] - 1


def held_out(outcomes: list[Outcome], chip: str) -> list[Outcome]:
    return [one for one in outcomes if one.run.split == "validate" and one.run.chip == chip]


def errors_of(outcomes: list[Outcome]) -> Errors:
    return Errors.of(one.error() for one in outcomes)


def by_family(outcomes: list[Outcome]) -> str:
    rows = []
    for chip in accuracy.CALIBRATED.values():
        of_chip = held_out(outcomes, chip)
        kernels = dict.fromkeys(one.run.kernel for one in of_chip)
        groups = {f"`{name}`": [one for one in of_chip if one.run.kernel == name] for name in kernels}
        for name, group in (groups | {"**all**": of_chip}).items():
            rows.append([chip, name, len(group), *(f"{error:.1%}" for error in errors_of(group))])
    return document.table(["Chip", "Kernel", ">Runs", ">Median error", ">Worst error"], rows)


def by_run(outcomes: list[Outcome]) -> str:
    def row(one: Outcome) -> list[str]:
        has_vector_time = one.run.measured.get("vector", 0) >= 1  # The scalar add's is a few cycles.
        times = (f"{times['total']:.1f}" for times in (one.run.measured, one.modelled))
        vector_error = f"{one.error('vector'):+.1%}" if has_vector_time else ""
        return [f"`{one.run.id}`", one.run.split, *times, f"{one.error():+.1%}", vector_error]

    header = ["Run", "Split", ">Measured, us", ">Modelled, us", ">Error", ">Error of the vector pipe's time"]
    return document.table(header, map(row, sorted(outcomes, key=lambda one: one.run.split, reverse=True)))


def by_matmul(outcomes: list[Outcome]) -> str:
    def row(one: Outcome) -> list[str]:
        measured, modelled = one.run.measured["total"], one.modelled["total"]
        cells = (f"{measured:.1f}", f"{modelled:.1f}", f"{modelled - measured:+.1f}", f"{one.error():+.0%}")
        return [f"`{one.run.id}`", chips.find(one.run.soc).soc, one.run.split, *cells]

    errors = (f"{chip}, {errors_of(held_out(outcomes, chip))}" for chip in accuracy.CALIBRATED.values())
    header = ["Run, M x K x N", "Chip", "Split", ">Measured, us", ">Modelled, us", ">Error, us", ">Error"]
    return f"Error on the held-out runs: {'; '.join(errors)}.\n\n{document.table(header, map(row, outcomes))}"


def by_real_operator() -> str:
    def row(words: str, chip: str, pair: accuracy.Pair) -> list[str]:
        op, *arguments = words.split()
        largest = arguments[op == "hc_post"].partition("=")[2]
        times = (f"{us:g}" for us in pair)
        gap = pair.modelled_us - pair.measured_us
        return [
            f"`{op}`",
            chips.find(chip).soc,
            largest,
            *times,
            f"{gap:+.1f}",
            f"{gap / pair.measured_us:+.0%}",
        ]

    header = ["Kernel", "Chip", "Input", ">Measured, us", ">Modelled, us", ">Error, us", ">Error"]
    return document.table(header, (row(*case, pair) for case, pair in accuracy.real_operators().items()))


def maximum_against_copy() -> dict[str, dict[str, accuracy.Pair]]:
    """By tensor and chip: CANN's Maximum of two such tensors, and a copy of as many bytes through L2."""
    pairs: dict[str, dict[str, accuracy.Pair]] = defaultdict(dict)
    for row in accuracy.read_data("maximum_times.csv"):
        size = bytes_of(parse_tensor(row["tensor"]))
        copy_us = one_copy_us(row["chip"], 2 * size, size, "cold", bypass_l2=False)
        pairs[row["tensor"]][row["chip"]] = accuracy.Pair(float(row["us"]), copy_us)
    return pairs


def by_maximum() -> str:
    def row(tensor: str, by_chip: dict[str, accuracy.Pair]) -> list[str]:
        cells = (
            f"{one.measured_us:g} | {one.modelled_us - one.measured_us:+.1f}" for one in by_chip.values()
        )
        return [tensor, f"{2 * bytes_of(parse_tensor(tensor)) / 1e6:.1f}", *cells]

    rows = sorted(starmap(row, maximum_against_copy().items()), key=lambda cells: float(cells[1]))
    columns = (f">{chip}, measured, us" for chip in accuracy.CALIBRATED.values())
    errors = [heading for column in columns for heading in (column, ">The copy's error, us")]
    return document.table(["Each input", ">MB read", *errors], rows)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--write", action="store_true", help="update the docs and the errors that profiles quote"
    )
    args = parser.parse_args()

    outcomes = [Outcome(run, Replay(run).modelled()) for run in runs()]
    sections = {"runs": by_run(outcomes), "families": by_family(outcomes), "operators": by_real_operator()}
    matmuls = [Outcome(run, Replay(run).modelled()) for run in runs(cube=True)]
    sections |= {"maximum": by_maximum(), "matmuls": by_matmul(matmuls)}
    print(*sections.values(), sep="\n\n")
    if args.write:
        rows = "".join(f"{one.run.id},{one.modelled['total']:.4f}\n" for one in outcomes + matmuls)
        accuracy.data_path("modelled_kernels.csv").write_text("id,modelled_us\n" + rows)
        document.rewrite(document.DOCS / "timing-model.md", sections)

    errors = [errors_of(held_out(outcomes, chip)) for chip in accuracy.CALIBRATED.values()]
    return int(any(one.median > BOUNDS.median or one.worst > BOUNDS.worst for one in errors))


if __name__ == "__main__":
    sys.exit(main())
