"""Show the versions, the device and the route that operators take, and what to do about each problem."""

import argparse

from ms_ops._tools import diagnosis


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> int:
    findings = diagnosis.examine()
    print(diagnosis.table(findings))
    problems = sum(finding.is_problem for finding in findings)
    print(f"\nProblems: {problems}" if problems else "\nNo problems. `ms-ops verify` runs the operators.")
    return 1 if problems else 0
