"""The `ms-ops` command. A subcommand is a module with a docstring, `add_arguments` and `run`."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from ms_ops._tools.diagnosis import version

SUBCOMMANDS = (
    "doctor",
    "build",
    "verify",
    "check",
    "profile",
    "bench",
    "quantize",
    "inspect",
)
EXIT_CODES = "exit status: 0 all is well, 1 a problem was found, 2 the command could not run"


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    try:
        status = int(args.run(args))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # The reader has had enough, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits.
        return 128 + signal.SIGPIPE
    except (ImportError, OSError, RuntimeError, TypeError, ValueError) as error:
        if args.traceback:
            raise
        print(f"ms-ops {args.subcommand}: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ms-ops", description="Builds and checks ms_ops, and converts models.", epilog=EXIT_CODES
    )
    parser.add_argument("--version", action="version", version=f"ms-ops {version()}")
    parser.add_argument("--traceback", action="store_true", help="show where an error was raised")
    subparsers = parser.add_subparsers(dest="subcommand", required=True, metavar="COMMAND")
    for name in SUBCOMMANDS:
        module = importlib.import_module(f"{__name__}.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(name, help=summary, description=module.__doc__, epilog=EXIT_CODES)
        subparser.set_defaults(run=module.run)
        module.add_arguments(subparser)
    return parser
