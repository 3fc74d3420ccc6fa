"""The calls that the benchmarks time: our targets, and those whose times the vendor has published."""

from collections.abc import Sequence
from dataclasses import dataclass

from ms_ops._core import option
from ms_ops._ops import catalog
from ms_ops._tools.timing.accuracy import read_data
from ms_ops._tools.timing.calls import Call

TARGETS = tuple(target for folder in catalog.FOLDERS for target in catalog.cases_of(folder).TARGETS)


@dataclass(frozen=True)
class Case:
    """A call whose time the vendor has published."""

    words: str  # As `ms-ops profile` takes them.
    chip: str
    vendor_us: float
    l2: str = "cold"
    vendor_implementation: str = ""

    @property
    def op(self) -> str:
        return self.words.split()[0]

    @property
    def call(self) -> Call:
        return Call.parse(self.words.split())


def published() -> list[Case]:
    """Where the source does not state L2's state, it is taken as cold, which is the slower for us."""
    return [
        Case(
            row["call"],
            row["chip"],
            float(row["us"]),
            "warm" if row["l2"] == "warm" else "cold",
            row["implementation"],
        )
        for row in read_data("vendor_op_times.csv")
    ]


def chosen_operators(names: Sequence[str]) -> Sequence[str]:
    """All of them if none is named."""
    return [
        option.choice("the benchmark", "an operator", name, catalog.FOLDERS) for name in names
    ] or catalog.FOLDERS
