"""Times our kernels on the modelled chips: against their targets, and against the vendor's published times.

    python -m benchmarks.ascend [OPERATOR ...] [--only targets|published] [--write]

It fails if a target is missed.
"""

import argparse
import statistics
import sys
from collections import defaultdict
from collections.abc import Sequence

from benchmarks.ascend import document
from benchmarks.ascend.timings import Timing, shown, timing
from ms_ops._core import chips
from ms_ops._ops.cases import Target
from ms_ops._tools.timing import accuracy, cases
from ms_ops._tools.timing.accuracy import Lead
from ms_ops._tools.timing.cases import Case

TARGET_CHIP, COPY_CHIP = "Ascend910B2", "ascend950"
# On 950 a large call is to be this close to a plain copy, which must itself be this fast.
MOST_OVER_COPY, LEAST_COPY_TB_PER_S = 1.10, 1.45
MISSED = "**missed**"

Groups = dict[str, list[tuple[Case, Timing]]]


def _caption(chip: str, cube: bool = False) -> str:
    return (
        f"Modelled on {chips.find(chip).soc}, in us ({accuracy.known_errors(chip, cube)}). †: extrapolated."
    )


def _verdict(is_met: bool) -> str:
    return "met" if is_met else MISSED


def targets_table(targets: Sequence[Target]) -> str:
    def row(target: Target) -> list[str]:
        ours = timing(target.words, TARGET_CHIP)
        rate = ours.tb_per_s(ours.us)
        return [
            f"`{target.op}` {target.name}",
            *map(shown, ours.us_by_reading.values()),
            f"{ours.slowest_us:.1f}",
            f"{ours.over_limit:.2f}",
            f"{rate:.2f}",
            shown(ours.us + ours.write_back_us),
            f"{target.least_tb_per_s:g} TB/s" if target.least_tb_per_s else f"{target.most_us:g} us",
            _verdict(ours.us <= target.most_us and rate >= target.least_tb_per_s),
        ]

    header = [
        "Call",
        ">Start-up per instruction",
        ">per barrier",
        ">With the shortfall",
        ">Over the limit",
        ">TB/s",
        ">With write-back",
        ">Target",
        "On the model",
    ]
    cube = f"With the cube unit, {accuracy.known_errors(TARGET_CHIP, cube=True)}."
    return f"{_caption(TARGET_CHIP)} {cube}\n\n{document.table(header, map(row, targets))}"


def copy_table(targets: Sequence[Target]) -> str:
    def row(target: Target) -> list[str]:
        ours = timing(target.words, COPY_CHIP)
        copy_rate = ours.tb_per_s(ours.copy_us)
        return [
            f"`{target.op}` {target.name}",
            shown(ours.us),
            shown(ours.copy_us),
            f"{copy_rate:.2f}",
            f"{ours.over_limit - 1:+.1%}",
            _verdict(ours.us <= MOST_OVER_COPY * ours.copy_us and copy_rate >= LEAST_COPY_TB_PER_S),
        ]

    header = ["Call", ">Ours", ">Plain copy", ">Its TB/s", ">Ours over the copy", "On the model"]
    return f"{_caption(COPY_CHIP)}\n\n{document.table(header, (row(one) for one in targets if one.is_large))}"


def time_published(operators: Sequence[str]) -> Groups:
    groups: Groups = defaultdict(list)
    for case in cases.published():
        if case.op in operators:
            title = f"{case.op} on {chips.find(case.chip).soc}, {case.l2} L2"
            groups[title].append((case, timing(case.words, case.chip, case.l2)))
    return groups


def _lead(case: Case, ours: Timing) -> Lead:
    return Lead.of(case.words, case.chip, case.vendor_us, ours.us, ours.uses_cube)


def _arguments(case: Case) -> str:
    """The arguments that tell a case from its neighbours."""
    _, *words = case.words.split()
    if case.op == "rms_norm_quant":
        words = words[:1]
    if case.op in ("hc_pre", "hc_post"):
        words = [word for word in words if word.startswith("residual=")]
    if case.op == "quant_matmul":  # Their shapes follow from the weight's.
        words = [word if word.startswith(("x=", "weight=")) else word.partition(":")[0] for word in words]
    return f"`{' '.join(word for word in words if word != 'scale=2')}`"


def summary_table(groups: Groups) -> str:
    def row(title: str) -> list[object]:
        rows = groups[title]
        leads = [_lead(*one) for one in rows]
        median = Lead(*map(statistics.median, zip(*leads, strict=True)))
        return [
            title,
            f"{statistics.median(ours.over_limit for _, ours in rows):.2f}",
            *(sum(lead.verdict == verdict for lead in leads) for verdict in ("ahead", "tie", "behind")),
            f"{median}, {median.verdict}",
            rows[0][1].shortfall,
        ]

    header = ["Cases", ">Over the limit, median", ">Ahead", ">Tied", ">Behind", ">Lead, median"]
    return document.table([*header, "Shortfall allowed"], map(row, groups))


def rows_tables(groups: Groups) -> str:
    def row(case: Case, ours: Timing) -> list[str]:
        lead = _lead(case, ours)
        return [
            _arguments(case),
            case.vendor_implementation,
            f"{case.vendor_us:g}",
            f"{shown(ours.us)} to {ours.slowest_us:.1f}",
            shown(ours.copy_us),
            f"{lead}, {lead.verdict}",
            ours.bottleneck,
        ]

    header = ["Arguments", "CANN runs", ">CANN, measured", ">Ours", ">Limit", ">Lead", "Our bottleneck"]
    return "\n\n".join(
        f"### {title}\n\n{_caption(rows[0][0].chip, rows[0][1].uses_cube)}\n\n"
        + document.table(header, (row(*one) for one in rows))
        for title, rows in groups.items()
    )


def losses(groups: Groups) -> str:
    def explanation(case: Case, ours: Timing) -> str:
        if ours.copy_us * (1 + accuracy.validation_errors(case.chip).median) >= case.vendor_us:
            return f"CANN is already at the limit, and ours is bound by {ours.bottleneck}"
        if ours.bottleneck in ("waiting", "launch"):
            return "no pipe is full: its loads, arithmetic and stores follow one another"
        return f"its bottleneck is {ours.bottleneck}"

    lost = [
        f"- {title}, {_arguments(case)}: {shown(ours.us)} us against {case.vendor_us:g}, with a limit of"
        f" {shown(ours.copy_us)}; {explanation(case, ours)}."
        for title, rows in groups.items()
        for case, ours in rows
        if _lead(case, ours).verdict == "behind"
    ]
    return "\n".join(lost) or "On the model no row is lost."


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.ascend", description=(__doc__ or "").partition("\n")[0]
    )
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="default: all")
    parser.add_argument("--only", choices=("targets", "published"), help="default: both")
    parser.add_argument(
        "--write", action="store_true", help="rewrite docs/performance-ascend.md and its chart"
    )
    args = parser.parse_args()
    if args.write and (args.operators or args.only):
        parser.error("--write needs every case")
    try:
        operators = cases.chosen_operators(args.operators)
    except ValueError as error:
        parser.error(str(error))

    sections: dict[str, str] = {}
    if args.only != "published":
        targets = [target for target in cases.TARGETS if target.op in operators]
        sections |= {"targets": targets_table(targets), "copy": copy_table(targets)}
    groups = time_published(operators) if args.only != "targets" else {}
    if groups:
        sections |= {"rows": rows_tables(groups), "summary": summary_table(groups), "losses": losses(groups)}
    print(*sections.values(), sep="\n\n")

    if args.write:
        from benchmarks.ascend import chart  # Only this needs matplotlib.

        chart.draw(groups, document.DOCS / "performance-ascend.svg")
        document.rewrite(document.DOCS / "performance-ascend.md", sections)
    return int(any(MISSED in section for section in sections.values()))


if __name__ == "__main__":
    sys.exit(main())
