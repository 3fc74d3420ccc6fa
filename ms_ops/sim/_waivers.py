"""Checks the rules that a user asks to waive."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ms_ops._core.sources import root


def names_of(waive: str | Iterable[str], source: Path) -> tuple[str, ...]:
    names = tuple(waive) if isinstance(waive, Iterable) and not isinstance(waive, str | bytes) else (waive,)
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"waive has {name!r}; it must be the name of a rule, or a list of names")
    if names and source.resolve().is_relative_to((root() / "op_kernel").resolve()):
        raise ValueError(f"{source.name} is one of ms_ops's kernels, and those waive no rule")
    return names


def require_waivable(names: Sequence[str], waivable: Sequence[str]) -> None:
    for name in names:
        if name not in waivable:
            raise ValueError(
                f"waive has {name!r}, which is not a rule that can be waived: {', '.join(sorted(waivable))}"
            )
