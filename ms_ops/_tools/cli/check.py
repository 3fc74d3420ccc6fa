"""Check op_host/ and op_kernel/ against CANN's headers and the rules of device code.

A host clang reads each kernel once for each chip and dtype row of its OpDef. This is not a device compile.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ms_ops._cann import toolkit
from ms_ops._core.sources import root
from ms_ops._tools.check import headers, lint, variants
from ms_ops._tools.check.clang import Diagnostic
from ms_ops.sim._build.targets import host_sources

_MOST_JOBS = 16  # A clang that has read CANN's headers holds a few hundred megabytes.
_FAULTS_SHOWN = 5  # Later errors mostly follow from the first.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--chip", **many, help="families or SoC versions (default: all)")
    parser.add_argument("--op", **many, help="operators, such as hc_post (default: all)")
    parser.add_argument("--row", **many, metavar="TENSOR=DTYPE", help="only the rows that have these dtypes")
    parser.add_argument(
        "--quick", action="store_true", help="only enough rows to give each tensor each dtype"
    )
    parser.add_argument("--lint-only", action="store_true", help="only the device rules, which need no CANN")


def run(args: argparse.Namespace) -> int:
    cann = None if args.lint_only else toolkit.find()
    if cann is None and not args.lint_only:
        raise RuntimeError(f"CANN was not found: {toolkit.HOW_TO_SET_UP}. --lint-only needs no CANN")
    sources = _host_sources(args.op)
    kernels = _kernels(list(sources), args)
    results = _lint(kernels) if cann is None else _check_all(cann, list(sources.values()), kernels, args)

    count = failures = 0
    for what, faults in results:
        print("FAIL" if faults else "ok  ", what, flush=True)
        for fault in faults[:_FAULTS_SHOWN]:
            print(f"  {fault}")
        count, failures = count + 1, failures + bool(faults)
    print(f"{failures} of {count} checks failed" if failures else f"all {count} checks passed")
    return 1 if failures else 0


def _host_sources(names: list[str]) -> dict[str, Path]:
    sources = host_sources(root())
    op_types = {source.stem: op_type for op_type, source in sources.items()}
    for name in names:
        if name not in op_types:
            raise ValueError(f"--op is {name!r}; it must be one of {', '.join(op_types)}")
    return {op_types[name]: sources[op_types[name]] for name in names or op_types}


def _kernels(op_types: list[str], args: argparse.Namespace) -> list[variants.Variant]:
    families = [toolkit.family_of(chip) for chip in args.chip or toolkit.FAMILIES]
    wanted = {tuple(pair.split("=")) for text in args.row for pair in text.split(",")}
    kernels = variants.distinct(
        variant
        for family in families
        for op_type in op_types
        for variant in variants.of_operator(op_type, family)
        if wanted <= set(variant.row)
    )
    if not kernels:
        raise ValueError(f"no dtype row has {' and '.join(args.row)}; --row takes pairs such as x=float16")
    return variants.covering(kernels) if args.quick else kernels


def _lint(kernels: list[variants.Variant]) -> Iterator[tuple[str, list[Diagnostic]]]:
    return _in_parallel("rules", lint.check, kernels)


def _in_parallel(
    label: str, check: Callable[[variants.Variant], list[Diagnostic]], kernels: list[variants.Variant]
) -> Iterator[tuple[str, list[Diagnostic]]]:
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), _MOST_JOBS))
    try:
        yield from pool.map(lambda variant: (f"{label:<8}{variant}", check(variant)), kernels)
    finally:
        pool.shutdown(cancel_futures=True)


def _check_all(
    cann: toolkit.Toolkit, host_files: list[Path], kernels: list[variants.Variant], args: argparse.Namespace
) -> Iterator[tuple[str, list[Diagnostic]]]:
    print(f"host code: the headers of CANN {cann.version}")
    for source in host_files:
        yield f"headers op_host/{source.name}", headers.check_host(cann, source)
    for family in dict.fromkeys(variant.chip for variant in kernels):
        if (found := headers.for_chip(cann, family)) is None:
            lack = f"the headers of CANN {cann.version} do not know {family}: {headers.HOW_TO_GET_950}"
            if args.chip:
                raise RuntimeError(lack)
            print(f"skipped: {lack}")
            continue
        print(f"{family}: the headers of {found.description}")
        with tempfile.TemporaryDirectory() as scratch:
            checker = headers.KernelChecker(found, family, Path(scratch))
            yield from _in_parallel("headers", checker.check, [one for one in kernels if one.chip == family])
    yield from _lint(kernels)
