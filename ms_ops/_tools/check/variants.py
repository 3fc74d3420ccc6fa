"""The builds that CANN makes of each kernel, and the macros that it defines for them."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ms_ops._core import chips, sources
from ms_ops.sim._build.targets import snake_case


@dataclass(frozen=True)
class Variant:
    source: Path
    chip: str  # A family.
    row: tuple[tuple[str, str], ...] = ()  # (tensor name, dtype)

    def __str__(self) -> str:
        return f"{self.source.name} {self.chip} " + ",".join(f"{name}={dtype}" for name, dtype in self.row)

    def dtype_macros(self) -> list[str]:
        macros = []
        for name, dtype in self.row:
            enumerator, cpp_type = _kernel_types()[dtype]
            macros += [f"-DDTYPE_{name.upper()}={cpp_type}", f"-DORIG_DTYPE_{name.upper()}={enumerator}"]
        return macros


def chip_macros(family: str) -> tuple[str, ...]:
    return tuple(f"-D{macro}" for macro in chips.FAMILIES[family].macros)


def of_operator(op_type: str, family: str) -> list[Variant]:
    """One for each dtype row of the OpDef that has a kernel of its own."""
    from ms_ops.sim import _operators

    definition = _operators.op_def(op_type)
    source = sources.root() / "op_kernel" / f"{snake_case(op_type)}.cpp"
    names = definition.inputs + definition.outputs
    rows = definition.compiled_rows.get(family, [])
    return [Variant(source, family, tuple(zip(names, row, strict=True))) for row in rows]


def distinct(variants: Iterable[Variant]) -> list[Variant]:
    """Without those that compile exactly as an earlier one: two families may share their macros."""
    first: dict[object, Variant] = {}
    for variant in variants:
        first.setdefault((variant.source, chip_macros(variant.chip), variant.row), variant)
    return list(first.values())


def covering(variants: Sequence[Variant]) -> list[Variant]:
    """A few variants that still give each tensor of each kernel every dtype that it takes on each chip."""
    unseen = {variant: {(variant.source, variant.chip, pair) for pair in variant.row} for variant in variants}
    chosen = set()
    while any(unseen.values()):
        best = max(unseen, key=lambda variant: len(unseen[variant]))
        chosen.add(best)
        unseen = {variant: pairs - unseen[best] for variant, pairs in unseen.items()}
    return [variant for variant in variants if variant in chosen]


@functools.cache
def _kernel_types() -> dict[str, tuple[str, str]]:
    table = (sources.root() / "sim/host/dtypes.inc").read_text()
    rows = re.findall(r'^SIM_DTYPE\((\w+), \d+, \d+, "(\w+)", "\w+", "(\w+)"', table, re.MULTILINE)
    return {name: (enumerator, cpp_type) for enumerator, name, cpp_type in rows}
