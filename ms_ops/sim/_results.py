"""What a launch leaves behind: a record, or an error."""

from dataclasses import dataclass, field
from typing import Any


class SimulationError(RuntimeError):
    """A kernel or its host code broke a rule of the chip, or does not compile.

    `rule` names the rule. `file`, `line` and `core` say where, and are None if no one place is to blame.
    """

    def __init__(
        self,
        message: str,
        rule: str = "",
        file: str | None = None,
        line: int | None = None,
        core: int | None = None,
    ) -> None:
        super().__init__(message)
        self.rule, self.file, self.line, self.core = rule, file, line, core


@dataclass(frozen=True)
class Launch:
    """One run of a kernel. `modelled_us` comes from the timing model, not from a device."""

    op: str
    tiling_key: int
    block_dim: int
    modelled_us: float
    _row: tuple[str, ...] = field(default=(), repr=False)  # The dtypes of the inputs, then of the outputs.
    _trace: Any = field(default=None, repr=False, compare=False)  # A _runtime.Trace, if one was kept.
