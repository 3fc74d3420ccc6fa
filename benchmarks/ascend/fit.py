"""Fits the timing model's free constants on the `calibrate` runs, and writes sim/timing/fitted.inc.

python -m benchmarks.ascend.fit
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from benchmarks.ascend.published_runs import Replay, Run, runs
from ms_ops._core.sources import root

CHIPS = ("910B", "950")
FITTED_PATH = root() / "sim" / "timing" / "fitted.inc"

# Each constant's meaning, and a round first guess: the fit does not start from its own last result.
CONSTANTS = {
    "vector_startup_cycles": ("From a vector instruction's start to its first result.", 20),
    "read_write_conflict_cycles": ("910B: added to a repeat that reads and writes one bank.", 1),
    "ub_access_cycles": ("950: for each register that is loaded or stored.", 1),
    "call_issue_cycles": ("Of the scalar pipe, to issue a copy or a vector instruction.", 5),
    "scalar_access_cycles": ("For a GetValue or SetValue, with the arithmetic around it.", 10),
    "copy_interval_cycles": ("From the start of one copy to the start of the next, at least.", 30),
    "memory_latency_ns": ("Of a read that misses L2.", 200),
    "memory_efficiency": ("The share of the nominal bandwidth that all cores reach together.", 0.9),
    "misalignment_cost": ("Of a misaligned burst, against an aligned one.", 1.1),
    "l2_gb_per_s_per_core": ("L2's bandwidth, divided by the chip's cores.", 100),
    "l2_usable_share": ("The share of L2 that fills before anything is evicted.", 0.9),
    "write_back_cost": ("Of a byte that is written to memory, against one that is read.", 1.5),
}

# Later steps move the earlier ones' residuals a little, so the steps are run twice.
_SWEEPS = 2
# Contention makes a time slightly rough in the constants, so derivatives take a wide step.
_DERIVATIVE_STEP = 0.02


class Step(NamedTuple):
    """Fits a few constants of one chip. A chip that has no step for a constant takes the other's value."""

    chip: str
    constants: tuple[str, ...]
    figures: tuple[str, ...]  # "run" for its total time, or "run:pipe" for that pipe's.


STEPS = (
    Step("910B", ("vector_startup_cycles",), ("bank_a2_1", "bank_a2_2")),
    Step("910B", ("read_write_conflict_cycles",), ("bank_a2_5",)),
    Step("950", ("vector_startup_cycles", "ub_access_cycles"), ("add_950_1:vector", "add_950_4:vector")),
    Step("910B", ("call_issue_cycles",), ("add_a2_1:scalar",)),
    Step("910B", ("memory_latency_ns",), ("add_a2_1",)),
    Step("950", ("memory_latency_ns",), ("add_950_1",)),
    Step("910B", ("scalar_access_cycles",), ("add_a2_0",)),
    Step("950", ("scalar_access_cycles",), ("add_950_0",)),
    Step("910B", ("copy_interval_cycles",), ("copy_a2_1",)),
    Step("950", ("copy_interval_cycles",), ("copy_950_1",)),
    Step("910B", ("memory_efficiency",), ("copy_a2_3", "add_a2_5")),
    Step("950", ("memory_efficiency",), ("copy_950_3",)),
    Step("910B", ("misalignment_cost",), ("copy_a2_4",)),
    Step("950", ("misalignment_cost",), ("copy_950_4",)),
    Step("910B", ("l2_gb_per_s_per_core",), ("copy_a2_6",)),
    Step("950", ("l2_gb_per_s_per_core",), ("copy_950_6",)),
    Step("950", ("l2_usable_share", "write_back_cost"), ("add_950_4", "add_950_5")),
    Step("910B", ("write_back_cost",), ("add_a2_4",)),
)

Values = dict[str, dict[str, float]]  # By chip, then by constant.


def _fit_step(step: Step, values: dict[str, float], calibrate: dict[str, Run]) -> dict[str, float]:
    figures = [(figure.partition(":")[0], figure.partition(":")[2] or "total") for figure in step.figures]
    replays = {run: Replay(calibrate[run]) for run, _ in figures}
    start = np.array([values[name] for name in step.constants])

    def errors(factors: np.ndarray) -> list[float]:
        trial = values | dict(zip(step.constants, start * factors, strict=True))
        return [
            replays[run].modelled(**trial)[part] / calibrate[run].measured[part] - 1 for run, part in figures
        ]

    found = least_squares(
        errors, np.ones(len(start)), bounds=(0.2, 5), diff_step=_DERIVATIVE_STEP, xtol=1e-3, ftol=1e-3
    )
    return {name: float(f"{value:.3g}") for name, value in zip(step.constants, start * found.x, strict=True)}


def _steps_for(name: str) -> list[Step]:
    return sorted((step for step in STEPS if name in step.constants), key=lambda step: step.chip)


def fit() -> Values:
    calibrate = {run.id: run for run in runs() if run.split == "calibrate"}
    values: Values = {chip: {name: guess for name, (_, guess) in CONSTANTS.items()} for chip in CHIPS}
    for step in STEPS * _SWEEPS:
        for name, value in _fit_step(step, values[step.chip], calibrate).items():
            for chip in CHIPS if len(_steps_for(name)) == 1 else [step.chip]:
                values[chip][name] = value
    return values


def as_source(values: Values) -> str:
    lines = [
        "// Written by `python -m benchmarks.ascend.fit`, from the named runs of data/measured_kernels.csv.",
        "// The values are for 910B and for 950.",
        "// clang-format off",
    ]
    for name, (meaning, _) in CONSTANTS.items():
        figures = ", ".join(figure for step in _steps_for(name) for figure in step.figures)
        numbers = ", ".join(f"{values[chip][name]:g}" for chip in CHIPS)
        lines += ["", f"// {meaning}", f"// Fitted on {figures}.", f"SIM_CONSTANT({name}, {numbers})"]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    source = as_source(fit())
    FITTED_PATH.write_text(source)
    print(source, "Now run `python -m benchmarks.ascend.validate`.", sep="\n")
