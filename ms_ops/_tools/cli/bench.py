"""Measure the Ascend benchmark's cases on the device that is present.

On an NPU each time is between two device events, and stands beside the vendor's published time for that chip
family. `quant_matmul` is also timed beside MindSpore's own operator. On the CPU device
it is the wall time of a call. The output is a Markdown table.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial

import mindspore as ms
import numpy as np
from mindspore.graph.api import _pynative_executor

import ms_ops
from ms_ops._core import chips
from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._ops.catalog import OPERATORS
from ms_ops._runtime import binding, npu
from ms_ops._runtime.tensors import from_stored
from ms_ops._tools.timing import builtins, cases
from ms_ops._tools.timing.calls import Call, Tensor
from ms_ops.sim import _session

# Over five times any chip's L2, and long enough to read that the host queues the timed call meanwhile.
_FLUSH_BYTES = 1 << 30
# A case also holds its output and a copy of its inputs, and a CPU host may have only a few GiB.
_CPU_INPUT_MIB = 512

Timer = Callable[[Callable[[], object], str], float]  # Microseconds for one call, given L2's state.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operators", nargs="*", metavar="OPERATOR", help="default: all")
    parser.add_argument("--repeat", type=int, default=10, metavar="N", help="take the median of N calls")
    parser.add_argument(
        "--max-mib",
        type=float,
        metavar="MIB",
        help=f"skip cases with larger inputs (default: {_CPU_INPUT_MIB} on CPU, no limit on an NPU)",
    )


def run(args: argparse.Namespace) -> int:
    if args.repeat < 1:
        raise ValueError(f"--repeat is {args.repeat}; it must be at least 1")
    if _session.active_chip():
        raise RuntimeError("this would time the simulator: unset MS_OPS_SIMULATE, or use `ms-ops profile`")
    operators = cases.chosen_operators(args.operators)
    on_npu = binding.on_ascend()
    chip = npu.chip() if on_npu else None
    most_mib = args.max_mib if args.max_mib is not None else np.inf if on_npu else _CPU_INPUT_MIB
    timer = _event_timer() if on_npu else _wall_us

    print(
        f"Measured on {chip.soc if chip else 'the NPU' if on_npu else 'the CPU'}, median of {args.repeat}.\n"
    )
    print("| Call | L2 | Ours, us | GB/s | Vendor's, us | Built-in, us |\n|---|---|---:|---:|---:|---:|")
    for (words, l2), vendor_times in _distinct_cases(chip.family if chip else None).items():
        call = Call.parse(words.split())
        if call.op not in operators:
            continue
        if call.input_bytes() > most_mib * 2**20:
            cells, builtin = f"skipped: inputs over {most_mib:g} MiB |", ""
        else:
            cells, builtin = _measure(call, l2, timer, args.repeat)
        state, vendor = l2 if on_npu else "warm", ", ".join(f"{us:g}" for us in vendor_times)
        print(f"| `{words}` | {state} | {cells} | {vendor} | {builtin} |", flush=True)
    return 0


def _distinct_cases(family: str | None) -> dict[tuple[str, str], list[float]]:
    """Each call and L2 state, with the times that the vendor has published for it on this family."""
    distinct: dict[tuple[str, str], list[float]] = {(target.words, "cold"): [] for target in cases.TARGETS}
    for case in cases.published():
        times = distinct.setdefault((case.words, case.l2), [])
        if chips.find(case.chip).family == family:
            times.append(case.vendor_us)
    return distinct


def _measure(call: Call, l2: str, timer: Timer, repeat: int) -> tuple[str, str]:
    """The cells for our operator, and that for the built-in."""
    given = call.with_steering_values().items()
    arguments = {name: _filled(one) if isinstance(one, Tensor) else one for name, one in given}
    for name, declared in OPERATORS[call.op].inputs.items():
        if declared.updated:
            arguments[name] = ms.Parameter(arguments[name], name, False)
    launch = partial(getattr(ms_ops, call.op), **arguments)
    try:
        launch()
    except TypeError as error:  # A dtype that this chip lacks.
        return f"skipped: {error} |", ""
    moved = call.input_bytes() + call.output_bytes()
    us = statistics.median(timer(launch, l2) for _ in range(repeat))
    builtin = builtins.launcher(call.op, arguments) if binding.on_ascend() else None
    return f"{us:.1f} | {moved / us / 1e3:.1f}", _builtin_cell(builtin, l2, timer, repeat) if builtin else ""


def _builtin_cell(launch: Callable[[], object], l2: str, timer: Timer, repeat: int) -> str:
    try:
        launch()
        _pynative_executor.sync()
    except (RuntimeError, TypeError, ValueError) as error:  # It has limits on sizes and dtypes.
        return f"refused: {str(error).strip().splitlines()[0].replace('|', '/')}"
    return f"{statistics.median(timer(launch, l2) for _ in range(repeat)):.1f}"


def _filled(spec: Tensor) -> ms.Tensor:
    """No kernel's time depends on finite values, so a short pattern serves."""
    if isinstance(spec, np.ndarray):
        return from_stored(spec)
    pattern = np.arange(1, 8).astype(NUMPY_TYPES[spec.dtype])
    return from_stored(np.resize(np.tile(pattern, 4096), spec.shape), spec.dtype)


def _wall_us(launch: Callable[[], object], l2: str) -> float:
    _pynative_executor.sync()  # The CPU device has no ms.runtime.synchronize.
    start = time.perf_counter()
    launch()
    _pynative_executor.sync()
    return (time.perf_counter() - start) * 1e6


def _event_timer() -> Timer:
    ballast = ms.ops.zeros(_FLUSH_BYTES // 4, ms.float32)

    def between_events(launch: Callable[[], object], l2: str) -> float:
        start, end = (ms.runtime.Event(enable_timing=True) for _ in range(2))
        ballast.max()
        if l2 == "warm":
            launch()
        start.record()
        launch()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1e3

    return between_events
