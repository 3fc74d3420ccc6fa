"""How far to trust a modelled time: the model's errors on published runs that it was not fitted on."""

import csv
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ms_ops._core import chips
from ms_ops._core.sources import root

# The shortest published launch of a calibration kernel takes 144 us.
CALIBRATED_FROM_US = 140.0
# The chips whose runs were published, by __NPU_ARCH__.
CALIBRATED = {2201: "910B", 3510: "950"}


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


def data_path(name: str) -> Path:
    return root() / "sim" / "timing" / "data" / name


def read_data(name: str) -> list[dict[str, str]]:
    with data_path(name).open(newline="") as file:
        return list(csv.DictReader(file))


def calibrated_as(chip: str) -> str | None:
    return CALIBRATED.get(chips.find(chip).npu_arch)


def validation_errors(chip: str) -> Errors:
    modelled = {row["id"]: float(row["modelled_us"]) for row in read_data("modelled_kernels.csv")}
    return Errors.of(
        modelled[row["id"]] / float(row["measured_us"]) - 1
        for row in read_data("measured_kernels.csv")
        if row["split"] == "validate" and calibrated_as(row["soc"]) == calibrated_as(chip)
    )


def label(chip: str, us: float) -> str:
    """The words that go beside a modelled time."""
    calibrated = calibrated_as(chip)
    if calibrated is None:
        return "modelled, uncalibrated: no run on this chip is published"
    errors = f"error on held-out {calibrated} runs: {validation_errors(chip)}"
    if us < CALIBRATED_FROM_US:
        return f"modelled, extrapolated below {CALIBRATED_FROM_US:.0f} us; {errors}"
    return f"modelled; {errors}"
