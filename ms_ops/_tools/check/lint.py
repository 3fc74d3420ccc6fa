"""Holds kernels to device_rules.query. It uses the simulator's headers, so it needs clang but no CANN."""

import re
import subprocess
from pathlib import Path

from ms_ops._core import sources
from ms_ops._tools.check import clang
from ms_ops._tools.check.clang import Diagnostic
from ms_ops._tools.check.variants import Variant, chip_macros

_HERE = Path(__file__).resolve().parent
_MATCH = re.compile(r'^(.+?):(\d+):\d+: note: "(all|ascend\w+): (.+)" binds here$', re.MULTILINE)


def check(variant: Variant) -> list[Diagnostic]:
    simulator = sources.root() / "sim"
    query = [clang.executable("clang-query"), "-f", _HERE / "device_rules.query", variant.source]
    headers = ["-isystem", simulator / "include", "-isystem", simulator, "-include", _HERE / "lint_prelude.h"]
    macros = [*chip_macros(variant.chip), *variant.dtype_macros()]
    command = list(map(str, [*query, "--", "-std=c++17", "-w", *headers, *macros]))
    done = subprocess.run(command, capture_output=True, text=True)
    if errors := [found for found in clang.parse(done.stderr) if found.is_error]:
        return errors  # The AST of code that does not compile has gaps.
    if done.returncode:
        raise RuntimeError(f"clang-query ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
    matches = (
        Diagnostic(Path(file), int(line), True, message)
        for file, line, chips, message in _MATCH.findall(done.stdout)
        if chips in ("all", variant.chip)
    )
    return list(dict.fromkeys(matches))
