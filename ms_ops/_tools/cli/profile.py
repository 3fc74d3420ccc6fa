"""Model a launch's time on an Ascend chip, and show where it goes.

Give one of our operators with its arguments, where a tensor is dtype:shape or a .npy file:

    ms-ops profile dynamic_quant x=bfloat16:8192x8192 symmetric=true

or an AscendC source with its buffers:

    ms-ops profile add.cpp --input float16:4096 --input float16:4096 --output float16:4096 --blocks 2

Nothing is computed, so large shapes are quick. The times are modelled, not measured.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from ms_ops._tools.timing import views
from ms_ops._tools.timing.calls import OPERATORS, Call, bytes_of, parse_tensor
from ms_ops._tools.timing.profile import STARTUP_READINGS, Profile, trace_kernel
from ms_ops.sim import Kernel, Launch

# About 25 MB of JSON, which Perfetto opens in a few seconds.
_MOST_SPANS = 200_000
_KERNEL_OPTIONS = (
    "input",
    "output",
    "blocks",
    "tiling",
    "tiling_key",
    "workspace",
    "entry",
    "define",
    "include",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.add_argument("what", metavar="OPERATOR|SOURCE", help=f"{', '.join(OPERATORS)}, or a kernel's file")
    parser.add_argument("arguments", nargs="*", metavar="NAME=VALUE", help="the operator's arguments")
    parser.add_argument(
        "--chip", default="ascend910b", help="a family or a SoC version (default: %(default)s)"
    )
    parser.add_argument(
        "--l2", choices=("cold", "warm"), default="cold", help="warm: as if the launch had just run before"
    )
    parser.add_argument(
        "--startup",
        choices=STARTUP_READINGS,
        default=STARTUP_READINGS[0],
        help="what pays the vector pipe's start-up cycles (default: each %(default)s)",
    )
    parser.add_argument("--lines", type=int, default=10, metavar="N", help="list the N busiest source lines")
    parser.add_argument("--trace", type=Path, metavar="FILE", help="write a timeline for ui.perfetto.dev")

    kernel = parser.add_argument_group("for a kernel's file")
    kernel.add_argument("--input", action="append", metavar="TENSOR", help="once for each input, in order")
    kernel.add_argument("--output", action="append", metavar="TENSOR", help="once for each output, in order")
    kernel.add_argument("--blocks", type=int, metavar="N", help="the block count (default: 1)")
    kernel.add_argument("--tiling", type=Path, metavar="FILE", help="the bytes of the tiling data")
    kernel.add_argument("--tiling-key", type=int, metavar="KEY", help="default: 0")
    kernel.add_argument("--workspace", type=int, metavar="BYTES", help="the size of the user workspace")
    kernel.add_argument("--entry", metavar="NAME", help="the kernel function (default: the file's name)")
    kernel.add_argument("-D", "--define", action="append", metavar="NAME=VALUE", help="a macro")
    kernel.add_argument("-I", "--include", action="append", metavar="FOLDER", help="a folder of headers")


def run(args: argparse.Namespace) -> int:
    if args.lines < 0:
        raise ValueError(f"--lines is {args.lines}; it must not be negative")
    launch = _trace_source(args) if Path(args.what).suffix else _trace_operator(args)
    timeline = {"timeline": _MOST_SPANS} if args.trace else {}
    profile = Profile.of(launch, l2=args.l2, startup=args.startup, **timeline)
    print(
        f"{launch.op} on {profile.soc}: tiling key {launch.tiling_key}, {launch.block_dim} blocks,"
        f" {args.l2} L2, start-up per {args.startup}"
    )
    print(*views.summary(profile), sep="\n")
    if args.lines:
        print("", *views.hottest_lines(profile, args.lines), sep="\n")
    if args.trace:
        args.trace.write_text(json.dumps(views.perfetto(profile)))
        cut = f", cut to its first {_MOST_SPANS} instructions" if len(profile.timeline) == _MOST_SPANS else ""
        print(f"\nwrote the timeline to {args.trace}{cut}")
    return 0


def _trace_operator(args: argparse.Namespace) -> Launch:
    for name in _KERNEL_OPTIONS:
        if getattr(args, name) is not None:
            raise ValueError(f"--{name.replace('_', '-')} is for a kernel's file, and {args.what} is not one")
    return Call.parse([args.what, *args.arguments]).trace(args.chip)


def _trace_source(args: argparse.Namespace) -> Launch:
    if args.arguments:
        raise ValueError(f"got {args.arguments[0]!r}; give a kernel's buffers with --input and --output")
    macros = (define.partition("=") for define in args.define or ())
    defines = {name: value if equals else "1" for name, equals, value in macros}
    inputs = [parse_tensor(text) for text in args.input or ()]
    outputs = [parse_tensor(text) for text in args.output or ()]
    return trace_kernel(
        Kernel(args.what, args.chip, entry=args.entry, defines=defines, include_dirs=args.include or ()),
        args.chip,
        [one if isinstance(one, np.ndarray) else bytes_of(one) for one in inputs],
        [bytes_of(one) for one in outputs],
        block_dim=1 if args.blocks is None else args.blocks,
        tiling_key=args.tiling_key or 0,
        tiling=args.tiling.read_bytes() if args.tiling else None,
        workspace=args.workspace,
    )
