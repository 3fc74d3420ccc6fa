"""Words the figures as tables, and holds them to their targets."""

import math
import statistics
from collections.abc import Callable, Sequence

from benchmarks.ascend.document import table
from benchmarks.cpu.cases import Case, module_of

Results = Sequence[tuple[Case, dict[str, float]]]

MISSED = "**missed**"
HEADLINE_OVER_COPY, LEAD_OVER_TORCH = 1.25, 1.4
OTHERS_OVER_COPY, FLOAT8_OVER_COPY = 2.5, 4.0
TENFOLD_TIME, EAGER_OVER_NEG = 12, 4


def _title(case: Case) -> str:
    return f"`{case.op}` {case.words}"


def _ratio(ratio: float, is_met: bool) -> str:
    return f"{ratio:.2f}" if is_met else f"{ratio:.2f} {MISSED}"


def _at_most(ratio: float, most: float) -> str:
    return _ratio(ratio, ratio <= most)


def over_copy(figures: dict[str, float]) -> float:
    return figures["ours"] / figures["copy"]


def allowance(case: Case) -> float:
    return FLOAT8_OVER_COPY if case.has_float8 else OTHERS_OVER_COPY


def headline(results: Results) -> str:
    leads = [figures["torch"] / figures["ours"] for _, figures in results if "torch" in figures]

    def row(case: Case, figures: dict[str, float]) -> list[str]:
        times = [figures.get(name, math.nan) for name in ("built-ins", "torch", "ours", "copy", "streaming")]
        lead, most = times[1] / figures["ours"], getattr(module_of(case.op), "OVER_COPY", HEADLINE_OVER_COPY)
        return [
            _title(case),
            *(f"{time:.3g}" for time in times),
            _at_most(over_copy(figures), most),
            f"{most:g}" if most < math.inf else "none",
            _ratio(lead, lead > 1) if leads else "",
            *(f"{figures[name]:.3g} ({figures[name] / figures['copy']:.2f})" for name in ("alone", "jit")),
        ]

    header = ["Call, in ms", ">Built-ins", ">torch.compile", ">ms_ops", ">Copy", ">Streaming copy"]
    header += [">Over the copy", ">Target", ">Lead over torch (> 1)"]
    header += [">Alone in a graph", ">Alone under `ms.jit`"]
    text = table(header, (row(*result) for result in results))
    if not leads:
        return f"{text}\n\nPyTorch is not installed."
    mean = statistics.geometric_mean(leads)
    verdict = _ratio(mean, mean >= LEAD_OVER_TORCH)
    return f"{text}\n\nGeometric mean lead over torch.compile (≥ {LEAD_OVER_TORCH}): {verdict}."


def each_over_copy(results: Results, limit: Callable[[Case], float] = allowance) -> str:
    rows = (
        [
            _title(case),
            f"{figures['ours']:.3g}",
            f"{figures['copy']:.3g}",
            _at_most(over_copy(figures), limit(case)),
        ]
        for case, figures in results
    )
    return table(["Call, in ms", ">ms_ops", ">Copy", ">Over the copy"], rows)


def without_target(results: Results) -> str:
    return each_over_copy(results, lambda _: math.inf)


def summary_over_copy(results: Results) -> str:
    groups: dict[str, list[tuple[float, Case]]] = {}
    for case, figures in results:
        groups.setdefault(f"`{case.op}`" + ", 8-bit floats" * case.has_float8, []).append(
            (over_copy(figures), case)
        )

    def row(title: str) -> list[object]:
        worst, case = max(groups[title], key=lambda one: one[0])
        median = statistics.median(ratio for ratio, _ in groups[title])
        return [
            title,
            len(groups[title]),
            f"{median:.2f}",
            _at_most(worst, allowance(case)),
            allowance(case),
            case.words,
        ]

    text = table(
        ["Time over the copy's", ">Calls", ">Median", ">Worst", ">Target", "Worst call"], map(row, groups)
    )
    misses = [(case, figures) for case, figures in results if over_copy(figures) > allowance(case)]
    return f"{text}\n\nEvery call over its target:\n\n{each_over_copy(misses)}" if misses else text


def decode(results: Results) -> str:
    rows = (
        [_title(case), f"{1e3 * figures['ours']:.1f}", f"{1e3 * figures['copy']:.1f}"]
        for case, figures in results
    )
    return table(["Call, in µs", ">ms_ops", ">Copy"], rows)


def growth(results: Results) -> str:
    def row(case: Case, figures: dict[str, float]) -> list[str]:
        # A twentieth of the input is far above what compiling a graph takes, and below a copy of any operand.
        is_lean = figures["extra MB"] < figures["input MB"] / 20
        return [
            _title(case),
            f"{figures['large']:.3g}",
            _at_most(figures["large"] / figures["usual"], TENFOLD_TIME),
            f"{figures['input MB']:.0f}",
            f"{figures['extra MB']:.1f}" + f" {MISSED}" * (not is_lean),
        ]

    header = [
        "Call",
        ">ms",
        f">Over a tenth of the rows (≤ {TENFOLD_TIME})",
        ">Input, MB",
        ">Peak beyond input and output, MB",
    ]
    return table(header, (row(*result) for result in results))


def eager(results: Results) -> str:
    rows = (
        [
            _title(case),
            f"{1e3 * figures['ours']:.1f}",
            f"{1e3 * figures['neg']:.1f}",
            _at_most(figures["ours"] / figures["neg"], EAGER_OVER_NEG),
        ]
        for case, figures in results
    )
    return table(["Call, in µs", ">ms_ops", ">`ops.neg`", f">Ratio (≤ {EAGER_OVER_NEG})"], rows)
