"""Draws the headline times, and every other call's time over its copy's."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.cpu.tables import Results, over_copy

_PEER, _OURS, _LIMIT, _FLOAT8 = "#d55e00", "#0072b2", "#999999", "#009e73"  # Apart for colour-blind readers.
_BARS = {"torch": ("torch.compile", _PEER), "ours": ("ms_ops", _OURS), "copy": ("threaded copy", _LIMIT)}


def _bars(axes: Axes, headline: Results) -> None:
    for place, (name, (label, colour)) in enumerate(_BARS.items()):
        times = [figures.get(name, 0) for _, figures in headline]
        rows = [row + 0.27 * (place - 1) for row in range(len(headline))]
        axes.bar_label(
            axes.barh(rows, times, 0.25, color=colour, label=label), fmt="%.1f", padding=2, fontsize=8
        )
    axes.set(title="The headline calls", xlabel="ms")


def _dots(axes: Axes, operators: list[str], others: Results) -> None:
    for float8, label, colour in ((False, "ms_ops", _OURS), (True, "ms_ops, 8-bit floats", _FLOAT8)):
        chosen = [(case, figures) for case, figures in others if case.has_float8 == float8]
        rows = [operators.index(case.op) + 0.1 * (i % 7 - 3) for i, (case, _) in enumerate(chosen)]
        axes.plot(
            [over_copy(figures) for _, figures in chosen], rows, "o", color=colour, markersize=4, label=label
        )
    axes.axvline(1, color=_LIMIT)
    axes.set(title="Every other mode, dtype and row length", xlabel="time over the copy's", xlim=(0, None))


def draw(headline: Results, others: Results, path: Path) -> None:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    operators = [case.op for case, _ in headline]
    _bars(left, headline)
    _dots(right, operators, others)
    left.set_yticks(range(len(operators)), operators)
    left.invert_yaxis()
    for axes in (left, right):
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=3, frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.hashsalt": "ms_ops", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
