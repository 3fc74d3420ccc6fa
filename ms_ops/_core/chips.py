"""The Ascend chips, read from the table that the simulator compiles: sim/chips.inc."""

import ast
import re
from dataclasses import dataclass
from typing import Any

from ms_ops._core.sources import root


@dataclass(frozen=True)
class Chip:
    soc: str  # "Ascend910B2"
    family: str  # "ascend910b"
    cores: int
    mhz: int
    l2_mib: int
    memory_gb_per_s: int
    npu_arch: int
    macros: tuple[str, ...]  # What CANN's compiler defines for it, as NAME or NAME=value.
    ub_usable_bytes: int
    ub_reported_bytes: int


def _rows(macro: str) -> list[tuple[Any, ...]]:
    table = (root() / "sim" / "chips.inc").read_text()
    return [ast.literal_eval(row) for row in re.findall(rf"^{macro}(\(.*\))", table, re.M)]


def _read() -> tuple[dict[str, Chip], dict[str, Chip]]:
    families = {row[0]: row[1:] for row in _rows("SIM_FAMILY")}
    socs = {}
    for soc, family, cores, mhz, l2_mib, memory in _rows("SIM_SOC"):
        _, arch, aicore, macro, _, ub_usable, ub_reported = families[family]
        macros = (f"__NPU_ARCH__={arch}", f"__CCE_AICORE__={aicore}", macro)
        socs[soc] = Chip(soc, family, cores, mhz, l2_mib, memory, arch, macros, ub_usable, ub_reported)
    return {family: socs[row[0]] for family, row in families.items()}, socs


# By name. A family stands for one of its SoC versions.
FAMILIES, SOCS = _read()
_BY_LOWER_NAME = {name.lower(): chip for name, chip in (FAMILIES | SOCS).items()}


def find(name: str | Chip) -> Chip:
    """The chip of a family or SoC version, in any letter case."""
    if isinstance(name, Chip):
        return name
    if not isinstance(name, str):
        raise TypeError(f"chip is {name!r}; it must be a name such as 'ascend910b'")
    if chip := _BY_LOWER_NAME.get(name.strip().lower()):
        return chip
    raise ValueError(
        f"chip is {name!r}; it must be a family ({', '.join(FAMILIES)}) or a SoC version ({', '.join(SOCS)})"
    )
