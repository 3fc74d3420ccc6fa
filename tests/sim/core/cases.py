"""Lists and launches the kernels behind bench.h."""

import re
import struct
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ms_ops.sim import Kernel

HERE = Path(__file__).parent
CHIPS = ("310p", "910b", "950")  # 910_93 has the cores of 910B.
BYTES = 8192
WORKSPACE_BYTES = 4096 * 32

_RULE = re.compile(r'^RULE\((\w+), "([\w-]+)", "([\w ]+)"(?:, (\d+))?\) \{$(.*?)^\}', re.M | re.S)


class Request(NamedTuple):
    """One launch. y starts as zeros, unless it is a pure output."""

    name: str
    faulty: bool = False
    blocks: int = 1
    x: bytes = bytes(2 * BYTES)
    pure_output: bool = False
    undefined_block: int = -1
    strict: bool = False

    def tiling(self):
        return struct.pack("61s?h", self.name.encode(), self.faulty, self.undefined_block)


class RuleCase(NamedTuple):
    name: str
    rule: str
    chips: tuple[str, ...]
    blocks: int
    file: str
    line: int | None
    strict: bool

    def request(self, faulty):
        return Request(
            self.name, faulty, self.blocks, pure_output=self.rule == "output-unwritten", strict=self.strict
        )


def _rule_cases():
    for path in sorted(HERE.glob("rules/*.cpp")):
        source = path.read_text()
        found = list(_RULE.finditer(source))
        assert len(found) == source.count("\nRULE("), f"a RULE in {path} is not on one line"
        for match in found:
            name, rule, chips, blocks, body = match.groups()
            blamed = body.find("// Blamed.")
            line = source.count("\n", 0, match.start(5) + blamed) + 1 if blamed >= 0 else None
            strict, chips = chips.startswith("strict "), chips.removeprefix("strict ")
            chips = CHIPS if chips == "all" else tuple(chips.split())
            yield RuleCase(name, rule, chips, int(blocks or 1), path.name, line, strict)


RULE_CASES = list(_rule_cases())


@cache
def kernel(source, chip, strict=False):
    return Kernel(source, f"ascend{chip}", entry="bench", include_dirs=[HERE], strict=strict)


def launch(source, chip, request):
    """Returns y's bytes."""
    x, y = np.frombuffer(request.x, np.uint8), np.zeros(BYTES, np.uint8)
    inputs = [x] if request.pure_output else [x, y]
    kernel(source, chip, request.strict).launch(
        inputs, [y], block_dim=request.blocks, tiling=request.tiling(), workspace=WORKSPACE_BYTES
    )
    return y
