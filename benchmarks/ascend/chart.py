"""Draws the vendor's measured time, the range of ours and the limit: a panel for each operator and chip."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from benchmarks.ascend.timings import Timing
from ms_ops._tools.timing import accuracy
from ms_ops._tools.timing.cases import Case

Rows = Sequence[tuple[Case, Timing]]

_COLUMNS = 3
_VENDOR, _OURS, _LIMIT, _SHADE = "#d55e00", "#0072b2", "#555555", "#f0f0f0"  # Apart for colour-blind readers.


def _panel(axes: Axes, title: str, rows: Rows) -> None:
    rows = sorted(rows, key=lambda row: row[1].moved_bytes)
    megabytes = [timing.moved_bytes / 1e6 for _, timing in rows]
    axes.axhspan(1, accuracy.CALIBRATED_FROM_US, color=_SHADE, label="the model extrapolates")
    series = (
        ("limit: a plain copy, modelled", [timing.copy_us for _, timing in rows], "_", 13, _LIMIT),
        ("CANN, measured", [case.vendor_us for case, _ in rows], "s", 4, _VENDOR),
        ("ms_ops, modelled", [timing.us for _, timing in rows], "o", 4, _OURS),
    )
    for label, times, marker, size, color in series:
        axes.plot(megabytes, times, marker, markersize=size, color=color, label=label)
    ends = ([timing.us for _, timing in rows], [timing.slowest_us for _, timing in rows])
    axes.vlines(megabytes, *ends, color=_OURS, linewidth=1, label="with the model's known shortfall")
    axes.set_title(f"{title}\nshortfall: up to {rows[0][1].shortfall}", fontsize=9)
    axes.set(xscale="log", yscale="log", xlabel="MB read and written", ylabel="µs")
    axes.set_ylim(1, 2 * max(max(case.vendor_us, timing.slowest_us) for case, timing in rows))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())


def draw(groups: Mapping[str, Rows], path: Path) -> None:
    panel_rows = -(-len(groups) // _COLUMNS)
    figure = Figure(figsize=(11, 3.3 * panel_rows + 0.4), layout="constrained")
    for index, (title, rows) in enumerate(groups.items()):
        _panel(figure.add_subplot(panel_rows, _COLUMNS, index + 1), title, rows)
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    # Without a date or random ids, the same figures give the same file.
    with rc_context({"svg.hashsalt": "ms_ops", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
