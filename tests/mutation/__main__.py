"""Removes each barrier, flag and queue step of op_kernel/ in turn, and requires the simulator to notice.

The cases are the launches that the kernels' own tests make, on every chip: through _operators.run, or of a
Kernel that has op_kernel/ among its include_dirs.
A step that survives is either redundant or needs a case, such as one with more tiles on a core.
"""

import argparse
import re
import sys
from collections import Counter
from copy import deepcopy
from unittest import mock

import pytest

from ms_ops._core.sources import root
from ms_ops.sim import Kernel, _operators

from .mutants import Mutants
from .steps import instrument


def run_tests(mutants, copy, pytest_arguments):
    plain_run, plain_init, plain_launch = _operators.run, Kernel.__init__, Kernel.launch

    def run(*arguments, project=None, **options):
        if project is not None:
            return plain_run(*arguments, project=project, **options)
        return mutants.challenge(lambda: plain_run(*arguments, project=copy, **options))

    def init(kernel, *arguments, include_dirs=(), **options):
        folders = [
            copy / "op_kernel" if folder == root() / "op_kernel" else folder for folder in include_dirs
        ]
        plain_init(kernel, *arguments, include_dirs=folders, **options)

    def launch(kernel, *arrays, **options):
        # A launch may update its arrays in place, so the trials get their own.
        mutants.challenge(lambda: plain_launch(kernel, *deepcopy(arrays), **options))
        return plain_launch(kernel, *arrays, **options)

    with mock.patch.object(_operators, "run", run), mock.patch.multiple(Kernel, __init__=init, launch=launch):
        return pytest.main(["-q", *pytest_arguments])


def report(mutants):
    for label, steps in (("survived", mutants.survivors()), ("not reached", mutants.unreached())):
        for step in steps:
            print(f"{label}: {step}")
    for title, names in (
        ("steps", [step.name for step in mutants.steps.values()]),
        ("caught as", mutants.caught.values()),
    ):
        print(f"{title}: " + ", ".join(f"{count} {name}" for name, count in Counter(names).most_common()))
    print(
        f"{len(mutants.steps)} mutants over {mutants.launches} launches: {len(mutants.caught)} caught, "
        f"{len(mutants.survivors())} survived, {len(mutants.unreached())} not reached"
    )


def main():
    parser = argparse.ArgumentParser(
        "python -m tests.mutation",
        description=__doc__,
        epilog="Other arguments go to pytest, in place of tests/op_kernel.",
    )
    parser.add_argument("--steps", default="", metavar="REGEX", help="only steps whose file:line matches")
    options, pytest_arguments = parser.parse_known_args()

    copy = root() / "build" / "mutation"
    steps = {
        number: step
        for number, step in instrument(root(), copy).items()
        if re.search(options.steps, f"{step.file}:{step.line}")
    }
    if not steps:
        parser.error(f"no step matches {options.steps!r}")
    mutants = Mutants(steps)
    status = run_tests(mutants, copy, pytest_arguments or [str(root() / "tests" / "op_kernel")])
    report(mutants)
    return 1 if status or len(mutants.caught) < len(steps) else 0


if __name__ == "__main__":
    sys.exit(main())
