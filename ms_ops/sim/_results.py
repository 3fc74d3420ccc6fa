"""What a launch leaves behind: a record, or an error."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Complaint:
    """One broken rule. `file`, `line` and `core` say where, and are None if no one place is to blame."""

    rule: str
    file: str | None
    line: int | None
    core: int | None
    detail: str


class SimulationError(RuntimeError):
    """A kernel or its host code broke a rule of the chip, or does not compile.

    `complaints` lists what a launch broke, in the order found. The other attributes are those of the first.
    """

    def __init__(
        self,
        message: str,
        rule: str = "",
        file: str | None = None,
        line: int | None = None,
        core: int | None = None,
        complaints: tuple[Complaint, ...] = (),
    ) -> None:
        super().__init__(message)
        self.rule, self.file, self.line, self.core = rule, file, line, core
        self.complaints = complaints or (Complaint(rule, file, line, core, message),)


@dataclass(frozen=True)
class Launch:
    """One run of a kernel. `modelled_us` comes from the timing model, not from a device."""

    op: str
    tiling_key: int
    block_dim: int
    modelled_us: float
    _row: tuple[str, ...] = field(default=(), repr=False)  # The dtypes of the inputs, then of the outputs.
    _trace: Any = field(default=None, repr=False, compare=False)  # A _runtime.Trace, if one was kept.
