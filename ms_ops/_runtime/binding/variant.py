"""What an operator module tells the binding."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

from ms_ops._core.shape import UNKNOWN_RANK, Shape, Spec


@dataclasses.dataclass(frozen=True, eq=False)
class Signature:
    """An operator as its OpDef declares it. A call passes the inputs, then the attributes as scalars."""

    name: str
    inputs: tuple[str, ...]
    attributes: tuple[tuple[str, type], ...]
    outputs: tuple[str, ...]

    @property
    def op_type(self) -> str:
        return "MsOps" + self.name.title().replace("_", "")


@dataclasses.dataclass(frozen=True, eq=False)
class Variant:
    """An operator with its options and dtypes fixed: what one `ops.Custom` stands for."""

    signature: Signature
    infer: Callable[..., tuple[Spec, ...]]  # (options, *input specs) -> output specs
    options: tuple[Any, ...]
    input_types: tuple[str, ...]
    bprop: Callable[..., tuple[Any, ...]]
    attributes: tuple[bool | int | float, ...] = ()
    # The last attributes, which may change at each step. Variants that differ in these share a primitive.
    varying: tuple[float, ...] = ()
    absent: tuple[str, ...] = ()  # The inputs that are placeholders.
    # C++ shape inference sees no scalar inputs, so options that change a shape go on the primitive too.
    shape_attributes: dict[str, int] = dataclasses.field(default_factory=dict)
    # The public function's name, and its names for the inputs, where they differ from the signature's.
    caller: tuple[str, tuple[str, ...]] | None = None

    def outputs(self, *shapes: Shape) -> tuple[Spec, ...]:
        return self.infer(self.options, *map(Spec, self.input_types, shapes))

    @functools.cached_property
    def output_types(self) -> tuple[str, ...]:
        return tuple(spec.dtype for spec in self.outputs(*[UNKNOWN_RANK] * len(self.input_types)))

    @functools.cached_property
    def key(self) -> str:
        return f"{self.signature.name}{self.input_types}{tuple(self.options)}"
