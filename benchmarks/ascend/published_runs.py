"""The vendor's published runs of simple kernels, run again as sim/timing/calibration/ on the model."""

import struct
from dataclasses import dataclass
from functools import cache

from ms_ops._core.sources import root
from ms_ops._tools.timing import accuracy
from ms_ops._tools.timing.profile import Profile, trace_kernel
from ms_ops.sim import Kernel, Launch

# A scalar add of the whole matrix is 200 million instructions. One core takes as long over each row.
_SCALAR_SAMPLE = 1024
MATMUL_WORKSPACE_BYTES = 8 << 20
# The inputs, the outputs and the bytes of an element.
_BUFFERS = {
    "add": (2, 1, 2),
    "read_tiles": (1, 0, 2),
    "add_in_ub": (0, 0, 4),
    "gelu": (1, 1, 4),
    "nd_to_nz": (1, 1, 2),
}


@cache
def kernel(name: str, chip: str) -> Kernel:
    return Kernel(root() / "sim" / "timing" / "calibration" / f"{name}.cpp", chip)


def pack(tiling: dict[str, list[int]]) -> bytes:
    words = [word for field in tiling.values() for word in field]
    return struct.pack(f"<{len(words)}I", *words)


@dataclass(frozen=True)
class Run:
    id: str
    split: str
    soc: str
    cores: int
    kernel: str
    tiling: dict[str, list[int]]  # The kernel's tiling struct, field by field.
    measured: dict[str, float]  # In us: "total", and the average core's "vector" and "scalar" if published.

    @property
    def chip(self) -> str:
        return accuracy.calibrated_as(self.soc) or self.soc

    def trace(self, **changed: int) -> Launch:
        tiling = self.tiling | {name: [value] for name, value in changed.items()}
        if self.kernel == "matmul":
            return self._trace_matmul(tiling)
        inputs, outputs, element_bytes = _BUFFERS[self.kernel]
        size = tiling["rows"][0] * tiling["columns"][0] * element_bytes if inputs else 0
        return trace_kernel(
            kernel(self.kernel, self.soc),
            self.soc,
            [size] * inputs,
            [size] * outputs,
            block_dim=self.cores,
            tiling=pack(tiling),
        )

    def _trace_matmul(self, tiling: dict[str, list[int]]) -> Launch:
        rows, depth, columns, element_bytes, result_bytes, *_ = (value for (value,) in tiling.values())
        inputs = [lines * depth * element_bytes for lines in (rows, columns)]
        options = {"block_dim": self.cores, "tiling": pack(tiling), "workspace": MATMUL_WORKSPACE_BYTES}
        return trace_kernel(
            kernel("matmul", self.soc), self.soc, inputs, [rows * columns * result_bytes], **options
        )


class Replay:
    """A run's instructions, to be timed under any constants."""

    def __init__(self, run: Run) -> None:
        self._scale = _SCALAR_SAMPLE if run.tiling.get("on_scalar_pipe") == [1] else 1
        self._launch = (
            run.trace(rows=run.tiling["rows"][0] // self._scale) if self._scale > 1 else run.trace()
        )
        # These runs read the clock before and after their loop.
        self._without_loop = run.trace(calls=0) if run.kernel == "add_in_ub" else None

    def modelled(self, **options: object) -> dict[str, float]:
        """The counterpart of Run.measured."""
        profile = Profile.of(self._launch, **options)
        if self._without_loop:
            return {"total": profile.us - Profile.of(self._without_loop, **options).us}
        total = profile.launch_us + (profile.us - profile.launch_us) * self._scale
        return {"total": total} | {
            pipe: profile.mean_busy_us(pipe) * self._scale for pipe in ("vector", "scalar")
        }


def runs(cube: bool = False) -> list[Run]:
    def fields(text: str) -> dict[str, list[int]]:
        pairs = (word.split("=") for word in text.split())
        return {name: [int(part, 0) for part in value.split("/")] for name, value in pairs}

    columns = {"total": "measured_us", "vector": "vector_us", "scalar": "scalar_us"}
    return [
        Run(
            row["id"],
            row["split"],
            row["soc"],
            int(row["cores"]),
            row["kernel"],
            fields(row["tiling"]),
            {name: float(row[column]) for name, column in columns.items() if row.get(column)},
        )
        for row in accuracy.read_data(accuracy.MEASURED_RUNS[cube])
    ]
