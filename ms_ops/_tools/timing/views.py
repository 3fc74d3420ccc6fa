"""Shows a profile: as text, and as a trace that Perfetto opens."""

from pathlib import Path
from typing import Any

from ms_ops._tools.timing import accuracy
from ms_ops._tools.timing.profile import PIPES, VECTOR_PIPES, Profile

_RESOURCES = {"MTE2": "MTE2 (in)", "MTE3": "MTE3 (out)", "FIX": "FIX (out)"}


def _megabytes(count: int) -> str:
    return f"{count / 1e6:.2f} MB"


def summary(profile: Profile) -> list[str]:
    moved = profile.read_bytes + profile.written_bytes
    conflict_us = max(core.conflict_us for core in profile.cores)
    ends = [core.end_us for core in profile.cores]
    is_calibrated = accuracy.calibrated_as(profile.soc) is not None
    lines = [
        f"time        {profile.us:.2f} us ({accuracy.label(profile.soc, profile.us, profile.uses_cube)})",
        *([f"model       {accuracy.known_errors(profile.soc, profile.uses_cube)}"] if is_calibrated else []),
        f"copied      {_megabytes(profile.read_bytes)} in, {_megabytes(profile.written_bytes)} out:"
        f" {moved / profile.us / 1e3:.0f} GB/s",
        f"memory      {_megabytes(profile.memory_read_bytes)} read,"
        f" {_megabytes(profile.memory_written_bytes)} written;"
        f" output left in L2 would take {profile.write_back_us:.2f} us more",
        f"cores       {len(ends)}, ending after {min(ends):.2f} to {max(ends):.2f} us",
        f"bottleneck  {profile.bottleneck()}",
        "",
        f"{'resource':<12}{'us':>10}{'load':>7}",
    ]
    for name, us in profile.loads_us().items():
        note = ""
        if name in _RESOURCES:
            note = f"  {profile.mean_busy_us(name):.2f} us with its waits for memory"
        elif name == "vector" and conflict_us:
            note = f"  {conflict_us:.2f} us of it in bank conflicts"
        lines.append(f"{_RESOURCES.get(name, name):<12}{us:>10.2f}{us / profile.us:>7.0%}{note}")
    return lines


def hottest_lines(profile: Profile, count: int) -> list[str]:
    """The source lines that keep a pipe busy longest, on the average core that uses that pipe."""
    cores = [len(profile.cores_with(pipe)) for pipe in range(len(PIPES))]
    called = (line for line in profile.lines if line.calls)
    hottest = sorted(called, key=lambda line: -line.us / cores[line.pipe])[:count]
    return [f"{'pipe':<8}{'us':>10}{'conflicts':>11}{'calls':>10}  line"] + [
        f"{PIPES[line.pipe]:<8}{line.us / cores[line.pipe]:>10.2f}"
        f"{line.conflict_us / cores[line.pipe]:>11.2f}"
        f"{line.calls / cores[line.pipe]:>10.1f}  {Path(*Path(line.file).parts[-2:])}:{line.line} {line.op}"
        for line in hottest
    ]


def perfetto(profile: Profile) -> dict[str, Any]:
    """In the Trace Event format: a process for each core, and a thread for each pipe."""
    events: list[dict[str, Any]] = []
    for core, use in enumerate(profile.cores):
        title = f"{'cube ' * use.is_cube}core {core}"
        events.append({"ph": "M", "name": "process_name", "pid": core + 1, "args": {"name": title}})
        events += [
            {"ph": "M", "name": "thread_name", "pid": core + 1, "tid": pipe + 1, "args": {"name": name}}
            for pipe, name in enumerate(PIPES if profile.uses_cube else VECTOR_PIPES)
        ]
    for span in profile.timeline:
        line = profile.lines[span.site]
        # Perfetto counts whole nanoseconds, and drops a span that rounding makes overlap its neighbour.
        start_ns, end_ns = round(span.start_us * 1e3), round(span.end_us * 1e3)
        events.append(
            {
                "ph": "X",
                "name": span.op,
                "pid": span.core + 1,
                "tid": span.pipe + 1,
                "ts": start_ns / 1e3,
                "dur": (end_ns - start_ns) / 1e3,
                "args": {"source": f"{line.file}:{line.line}"},
            }
        )
    about = {
        "soc": profile.soc,
        "us": profile.us,
        "method": accuracy.label(profile.soc, profile.us, profile.uses_cube),
    }
    return {"traceEvents": events, "displayTimeUnit": "ns", "otherData": about}
