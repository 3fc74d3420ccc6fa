"""Build the vendor package with CANN.

It goes to MS_OPS_VENDOR_PATH, or else into the installed ms_ops, and replaces the one that is there.
"""

import argparse

from ms_ops._cann import build, package, toolkit
from ms_ops._core import sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--chip",
        nargs="+",
        action="extend",
        default=[],
        help="families or SoC versions (default: this machine's)",
    )
    parser.add_argument(
        "--jobs", type=int, help="how many compilers to run at once (default: one for each CPU)"
    )


def run(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise ValueError(f"--jobs is {args.jobs}; it must be 1 or more")
    if (cann := toolkit.find()) is None:
        raise RuntimeError(f"CANN was not found: {toolkit.HOW_TO_SET_UP}")
    families = toolkit.chosen_families(cann, args.chip)
    build.build(cann, sources.root(), families, package.location(), args.jobs)
    print(
        f"Built {package.location()} for {', '.join(families)} with CANN {cann.version}. Next: ms-ops verify"
    )
    return 0
