"""Where a launch's modelled time goes. The classes mirror the JSON of sim/timing/report.cpp."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ms_ops._core import chips
from ms_ops.sim import Kernel, Launch, _runtime

PIPES = ("scalar", "vector", "MTE2", "MTE3", "MTE1", "matrix", "FIX")  # As sim::Pipe.
VECTOR_PIPES = PIPES[:4]
STARTUP_READINGS = ("instruction", "barrier")

# A resource that is idle for longer than this is not what the launch waits for.
_BOTTLENECK_SHARE = 0.6


class Core(NamedTuple):
    is_cube: bool
    end_us: float
    busy_us: list[float]  # By pipe: with an instruction under way.
    work_us: list[float]  # The same, without the waits for memory.
    conflict_us: float


class Line(NamedTuple):
    """A line of the kernel's source. The figures are sums over the cores."""

    file: str
    line: int
    op: str
    pipe: int
    calls: int
    us: float
    conflict_us: float


class Span(NamedTuple):
    core: int
    pipe: int
    op: str
    site: int  # Index into Profile.lines.
    start_us: float
    end_us: float


@dataclass(frozen=True)
class Profile:
    soc: str
    us: float
    launch_us: float
    read_bytes: int
    written_bytes: int
    memory_read_bytes: int
    memory_written_bytes: int
    memory_us: float
    l2_us: float
    write_back_us: float  # What memory owes for the output that is still in L2 at the end.
    cores: list[Core]
    lines: list[Line]
    timeline: list[Span]

    @staticmethod
    def of(launch: Launch, **options: object) -> "Profile":
        """Times a launch that kept its trace. sim/timing/settings.h lists the options."""
        if launch._trace is None:
            raise ValueError(f"the launch of {launch.op} kept no trace")
        words = " ".join(f"{name}={value}" for name, value in options.items())
        report = _runtime.ask("MsOpsSimProfile", launch._trace, words.encode())
        for key, kind in (("cores", Core), ("lines", Line), ("timeline", Span)):
            report[key] = [kind(**fields) for fields in report[key]]
        return Profile(**report)

    @property
    def uses_cube(self) -> bool:
        return any(core.busy_us[PIPES.index("matrix")] for core in self.cores)

    def cores_with(self, pipe: int) -> list[Core]:
        """Those that use it, or else all."""
        return [core for core in self.cores if core.busy_us[pipe]] or self.cores

    def mean_busy_us(self, pipe: str) -> float:
        cores = self.cores_with(index := PIPES.index(pipe))
        return sum(core.busy_us[index] for core in cores) / len(cores)

    def loads_us(self) -> dict[str, float]:
        """How long each resource is needed for. A pipe counts on the core where it works longest."""
        names = PIPES if self.uses_cube else VECTOR_PIPES
        pipes = {name: max(core.work_us[pipe] for core in self.cores) for pipe, name in enumerate(names)}
        return {"memory": self.memory_us, "L2": self.l2_us, **pipes, "launch": self.launch_us}

    def bottleneck(self) -> str:
        """The busiest resource, or "waiting" if the time goes on steps that do not overlap."""
        loads = self.loads_us()
        busiest = max(loads, key=loads.__getitem__)
        return busiest if loads[busiest] >= _BOTTLENECK_SHARE * (self.us - self.launch_us) else "waiting"


def trace_kernel(kernel: Kernel, chip: str, inputs: list[Any], outputs: list[Any], **launch: Any) -> Launch:
    """Like Kernel.time, but keeps the instructions for Profile.of."""
    options = _runtime.options(chips.find(chip), None, trace_only=True, keep_trace=True)
    return kernel._launch(options, inputs, outputs, **launch)
