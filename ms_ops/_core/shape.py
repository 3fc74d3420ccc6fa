"""Shapes, and the checks that shape rules are made of. op_host/common/shape.h has the same in C++.

While a graph compiles, a dimension may be -1 and a whole shape (-2,). A check that these leave open passes.
"""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from ms_ops._core.option import listed

Shape = tuple[int, ...]

MAX_RANK = 8
UNKNOWN_DIM = -1
UNKNOWN_RANK: Shape = (-2,)


class Spec(NamedTuple):
    """What is known of a tensor before its values are. The shape of an int4 tensor counts bytes."""

    dtype: str
    shape: Shape

    def __repr__(self) -> str:
        return f"a tensor of {self.dtype}"  # For the error when one is given as an option.

    @property
    def ranked(self) -> bool:
        return self.shape != UNKNOWN_RANK

    def from_end(self, place: int) -> int:
        """The extent of an axis, 1 being the last."""
        return self.shape[-place] if self.ranked else UNKNOWN_DIM


def may_equal(shape: Shape, other: Shape) -> bool:
    if shape == other or UNKNOWN_RANK in (shape, other):
        return True
    return len(shape) == len(other) and all(
        a == b or a < 0 or b < 0 for a, b in zip(shape, other, strict=True)
    )


def with_tail(shape: Shape, dropped: int, *appended: int) -> Shape:
    """`shape` without its last `dropped` axes, and with `appended` in their place."""
    return shape if shape == UNKNOWN_RANK else shape[: max(len(shape) - dropped, 0)] + appended


def quant_scale_shape(values: Shape, mode: str) -> Shape:
    if mode == "pertensor":
        return (1,)
    return with_tail(values, 1) if mode == "pertoken" else with_tail(values, 2, values[-1])


class Verdict:
    """Raises at an operator's first broken rule."""

    def __init__(self, op: str) -> None:
        self.op = op

    def refuse_shape(self, name: str, tensor: Spec, need: str) -> NoReturn:
        raise ValueError(f"{self.op}: {name} has shape {list(tensor.shape)}; it must {need}")

    def need_dtype(self, name: str, tensor: Spec, choices: Sequence[str]) -> None:
        if tensor.dtype not in choices:
            raise TypeError(f"{self.op}: {name} has dtype {tensor.dtype}; it must be {listed(choices)}")

    def need_rank(self, name: str, tensor: Spec, least: int, most: int = MAX_RANK) -> None:
        if not least <= len(tensor.shape) <= most and tensor.ranked:
            self.refuse_shape(name, tensor, f"have rank {least}" + (f" to {most}" if most > least else ""))

    def need_extent(self, name: str, tensor: Spec, place: int, least: int, most: int, unit: str) -> None:
        if 0 <= tensor.from_end(place) < least or tensor.from_end(place) > most:
            self.refuse_shape(name, tensor, f"hold {least} to {most} {unit}")

    def need_shape(self, name: str, tensor: Spec, needed: Shape, why: str) -> None:
        if not may_equal(tensor.shape, needed):
            self.refuse_shape(name, tensor, f"be {list(needed)}, {why}")
