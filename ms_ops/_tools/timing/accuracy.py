"""How far to trust a modelled time: the model's errors on published runs that it was not fitted on."""

import csv
import math
import statistics
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ms_ops._core import chips
from ms_ops._core.sources import root

# The shortest published launch of a calibration kernel takes 144 us.
CALIBRATED_FROM_US = 140.0
# The chips whose runs were published, by __NPU_ARCH__.
CALIBRATED = {2201: "910B", 3510: "950"}
# By whether they use the cube unit.
MEASURED_RUNS = {False: "measured_kernels.csv", True: "measured_matmuls.csv"}
# On a launch shorter than this, the model's shortfall hardly depends on the size.
_SHORT_LAUNCH_US = 30.0


class Errors(NamedTuple):
    """Of the magnitudes of relative errors."""

    median: float
    worst: float

    @staticmethod
    def of(errors: Iterable[float]) -> "Errors":
        magnitudes = [abs(error) for error in errors]
        return Errors(statistics.median(magnitudes), max(magnitudes))

    def __str__(self) -> str:
        return f"{self.median:.1%} median, {self.worst:.1%} worst"


class Pair(NamedTuple):
    """Two times of one kernel on one case."""

    measured_us: float
    modelled_us: float


class Shortfall(NamedTuple):
    """How much longer than modelled a launch is known to take, at most."""

    us: float
    share: float

    @staticmethod
    def covering(pairs: Sequence[Pair]) -> "Shortfall":
        """The short launches set the fixed part, and the rest the share. Both are rounded up."""
        gaps = [one.measured_us - one.modelled_us for one in pairs if one.measured_us < _SHORT_LAUNCH_US]
        us = math.ceil(round(max([0, *gaps]), 6))
        share = max([0, *((one.measured_us - us) / one.modelled_us - 1 for one in pairs)])
        return Shortfall(us, math.ceil(round(100 * share, 6)) / 100)

    def added_to(self, modelled_us: float) -> float:
        return self.us + modelled_us * (1 + self.share)

    def __str__(self) -> str:
        return f"{self.us:g} us + {self.share:.0%}"


class Lead(NamedTuple):
    """Another kernel's time over ours, with the most and with the least that the model may fall short by."""

    least: float
    most: float

    @staticmethod
    def of(words: str, chip: str, published_us: float, ours_us: float, cube: bool = False) -> "Lead":
        """Where the model falls short on the other kernel for this call, it is taken to do so on ours too."""
        peer = real_operators().get((words, chip))
        theirs_us = min(published_us, peer.modelled_us) if peer else published_us
        return Lead(*sorted([published_us / shortfall(chip, cube).added_to(ours_us), theirs_us / ours_us]))

    @property
    def verdict(self) -> str:
        return "ahead" if self.least > 1 else "behind" if self.most < 1 else "tie"

    def __str__(self) -> str:
        return f"{math.floor(100 * self.least) / 100:.2f} to {self.most:.2f}"


def data_path(name: str) -> Path:
    return root() / "sim" / "timing" / "data" / name


def read_data(name: str) -> list[dict[str, str]]:
    with data_path(name).open(newline="") as file:
        return list(csv.DictReader(file))


def calibrated_as(chip: str) -> str | None:
    return CALIBRATED.get(chips.find(chip).npu_arch)


def _held_out_runs(chip: str, cube: bool) -> list[Pair]:
    modelled = {row["id"]: float(row["modelled_us"]) for row in read_data("modelled_kernels.csv")}
    return [
        Pair(float(row["measured_us"]), modelled[row["id"]])
        for row in read_data(MEASURED_RUNS[cube])
        if row["split"] == "validate" and calibrated_as(row["soc"]) == calibrated_as(chip)
    ]


@cache
def real_operators() -> dict[tuple[str, str], Pair]:
    """Shipped kernels that others wrote and that were timed on the model, by call and chip."""
    published = {(row["call"], row["chip"]): float(row["us"]) for row in read_data("vendor_op_times.csv")}
    return {
        (row["call"], row["chip"]): Pair(published[row["call"], row["chip"]], float(row["modelled_us"]))
        for row in read_data("vendor_kernels_modelled.csv")
    }


def validation_errors(chip: str, cube: bool = False) -> Errors:
    return Errors.of(run.modelled_us / run.measured_us - 1 for run in _held_out_runs(chip, cube))


@cache
def shortfall(chip: str, cube: bool = False) -> Shortfall:
    """It covers the chip's held-out runs, and the real operators, though those ran on 910B alone.

    For a launch that uses the cube unit, it covers the held-out matmuls too.
    """
    matmuls = _held_out_runs(chip, True) if cube else []
    return Shortfall.covering([*real_operators().values(), *_held_out_runs(chip, False), *matmuls])


def known_errors(chip: str, cube: bool = False) -> str:
    """The errors on simple kernels are never quoted alone: they flatter the model."""
    calibrated = calibrated_as(chip)
    known = "take" if calibrated == "910B" else "are assumed to take"
    runs = f"{calibrated} matmuls" if cube else f"simple {calibrated} kernels"
    return (
        f"error on held-out {runs}: {validation_errors(chip, cube)};"
        f" real operators {known} up to {shortfall(chip, cube)} longer"
    )


def label(chip: str, us: float, cube: bool = False) -> str:
    """The words that go beside a modelled time."""
    if calibrated_as(chip) is None:
        return "modelled, uncalibrated: no run on this chip is published"
    extrapolated = f", extrapolated below {CALIBRATED_FROM_US:.0f} us" * (us < CALIBRATED_FROM_US)
    slowest_us = shortfall(chip, cube).added_to(us)
    return f"modelled{extrapolated}; up to {slowest_us:.1f} us with the known shortfall"
