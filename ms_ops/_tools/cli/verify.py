"""Run every operator and variant on the current device, and compare with the NumPy reference.

The device is MindSpore's default: Ascend where CANN is set up, or else the CPU.
"""

import argparse
import contextlib
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator

import mindspore as ms

from ms_ops import sim
from ms_ops._core import cpu_library
from ms_ops._ops import catalog
from ms_ops._runtime import binding
from ms_ops._runtime.npu import vendor
from ms_ops._tools import diagnosis
from ms_ops._tools.verify import compare
from ms_ops._tools.verify.run import cases, is_supported, judge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--op", nargs="+", choices=catalog.OPERATORS, metavar="OP", help="operators (default: all)"
    )
    parser.add_argument("--simulate", metavar="CHIP", help="run the AscendC kernels on this simulated chip")
    parser.add_argument("--quick", action="store_true", help="a few calls of each operator and mode")
    parser.add_argument("--json", action="store_true", help="print one JSON object, not a table")


def run(args: argparse.Namespace) -> int:
    if not args.json:
        return 0 if _verify(args)["passed"] else 1
    with _output_to_stderr():
        report = _verify(args)
    print(json.dumps(report, indent=2))
    return 0 if report["passed"] else 1


def _verify(args: argparse.Namespace) -> dict[str, object]:
    if args.simulate is not None and binding.on_ascend():
        ms.set_device("CPU")
    cpu_library.load()
    if binding.on_ascend():
        vendor.usable_folder()

    results = []
    with contextlib.nullcontext() if args.simulate is None else sim.simulate(args.simulate):
        findings = diagnosis.examine()
        if not args.json:
            print(diagnosis.table(findings), end="\n\n")
        for case in filter(is_supported, cases(args.quick)):
            if args.op and case.function not in args.op:
                continue
            status, detail = judge(case)
            results.append({"operator": case.function, "call": str(case), "status": status, "detail": detail})
            if not args.json:
                print(f"{status:<17}{case.function:<16}{case}" + (detail and f"\n    {detail}"), flush=True)

    counts = Counter(result["status"] for result in results)
    passed = counts.keys() <= {compare.EXACT, compare.CLOSE}
    if not args.json:
        print(
            f"\n{'Passed' if passed else 'FAILED'}:",
            ", ".join(f"{n} {status}" for status, n in counts.items()),
        )
    environment = {finding.subject: finding.text for finding in findings}
    return {"passed": passed, "environment": environment, "results": results}


@contextlib.contextmanager
def _output_to_stderr() -> Iterator[None]:
    """MindSpore and CANN print from C++, which would spoil the JSON."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)
