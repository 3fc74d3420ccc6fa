"""An operator's declaration, and the checks and inference that follow from it.

docs/adding-an-operator.md explains each field. ms_ops/_tools/generate.py writes the same checks in C++.
"""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from ms_ops._core import attribute, option
from ms_ops._core.attribute import Attribute
from ms_ops._core.dtypes import DTYPES
from ms_ops._core.shape import MAX_RANK, Shape, Spec, Verdict, with_tail

LEADING = "..."  # In a shape: any number of leading axes.


class Input(NamedTuple):
    dtype: str  # A key of Operator.dtypes, or a dtype.
    shape: str | None = None  # Its axes by name, such as "... n D". None leaves the shape to the rule.
    why: str = ""  # Follows the needed shape in an error.
    flag: str | None = None  # Makes it optional, and names the attribute that says whether it was given.
    numbers: bool = False  # Whether a Python number will do.
    updated: bool = False  # Whether the kernel writes to it in place.

    def needs_stand_in(self, given: Any) -> bool:
        """Whether this is a valid None or number, for which the kernel gets a tensor of one element."""
        return bool(self.flag) if given is None else self.numbers and option.is_number(given)


class Output(NamedTuple):
    dtype: str  # As an input's, or the name of a dtype attribute.
    shape: str | None = None


class Limit(NamedTuple):
    least: int
    most: int
    unit: str  # What the axis counts, for the error.


class Axis(NamedTuple):
    """Where an axis is first named. For LEADING, `place` counts the axes that follow it."""

    input: str
    place: int  # From the end, 1 being the last.


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def _stored(dtype: str) -> str:
    """int4 is returned packed, in int8."""
    return "int8" if dtype == "int4" else dtype


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    inputs: Mapping[str, Input]
    outputs: Mapping[str, Output]
    dtypes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Tensors that name one share a dtype.
    options: Mapping[str, Attribute] = field(default_factory=dict)
    limits: Mapping[str, Limit] = field(default_factory=dict)  # By axis.
    # For options that depend on each other or on dtypes: takes the public arguments, and returns the options.
    read: Callable[..., dict[str, Any]] | None = None
    # For what the shape strings cannot say: takes a Verdict and the call, and returns those outputs' shapes.
    rule: Callable[[Verdict, Any], dict[str, Shape]] | None = None
    runs_on: "Operator | None" = None  # Another operator, whose kernels this one launches.

    @property
    def op_type(self) -> str:
        """Its name in CANN, where the prefix keeps it from capturing the calls of a built-in operator."""
        return "MsOps" + camel_case((self.runs_on or self).name)

    @property
    def tensors(self) -> list[tuple[str, Input | Output]]:
        return [*self.inputs.items(), *self.outputs.items()]

    @cached_property
    def updated(self) -> list[str]:
        return [name for name, one in self.inputs.items() if one.updated]

    @cached_property
    def attributes(self) -> dict[str, Attribute]:
        """The scalars that follow the inputs in a launch: the optional inputs' flags, then the options."""
        return {one.flag: attribute.flag() for one in self.inputs.values() if one.flag} | dict(self.options)

    @property
    def arguments(self) -> list[str]:
        """What a launch takes, in order."""
        return [*self.inputs, *self.attributes]

    @cached_property
    def axes(self) -> dict[str, Axis]:
        found: dict[str, Axis] = {}
        for name, declared in self.inputs.items():
            for place, axis in enumerate(reversed((declared.shape or "").split()), 1):
                found.setdefault(axis, Axis(name, place - (axis == LEADING)))
        return found

    @cached_property
    def ranks(self) -> dict[str, tuple[int, int]]:
        """The least and most of each input that is the first to name an axis."""
        patterns = [(one.shape or "").split() for _, one in self.tensors]
        longest = max((len(axes) for axes in patterns if LEADING in axes), default=0)
        return {
            name: (len(axes) - 1, MAX_RANK - longest + len(axes)) if LEADING in axes else (len(axes),) * 2
            for name, axes in zip(self.inputs, patterns, strict=False)
            if any(axis.input == name for axis in self.axes.values())
        }

    @cached_property
    def matched(self) -> list[str]:
        """The inputs whose shape must match axes that were named before."""
        new = [axis.input for axis in self.axes.values()]
        return [name for name, one in self.inputs.items() if new.count(name) < len((one.shape or "").split())]

    def shaped_like(self, output: Output) -> str | None:
        """A required input that has the output's axes."""
        names = (name for name, one in self.inputs.items() if one.shape == output.shape and not one.flag)
        return next(names, None)

    def choices(self, dtype: str) -> Sequence[str]:
        return self.dtypes.get(dtype, (dtype,))

    @cached_property
    def columns(self) -> dict[str, Sequence[str]]:
        """The choices behind each dtype name that the tensors use."""
        found = {one.dtype: self.choices(one.dtype) for _, one in self.tensors}
        for name in found.keys() & self.options.keys():
            found[name] = tuple(dict.fromkeys(map(_stored, self.options[name].numbering or ())))
        return found

    def first_with(self, dtype: str) -> str | None:
        """The input that settles a key of `dtypes`."""
        names = (name for name, one in self.inputs.items() if one.dtype == dtype and dtype in self.dtypes)
        return next(names, None)

    def bind(self, *arguments: Any, bprop: Any = None) -> "Variant":
        """Checks options and dtypes. Takes the public function's arguments, with a Spec for each tensor."""
        given = dict(zip(self.inputs, arguments, strict=False))
        if self.read:
            options = self.read(*arguments)
        else:
            pairs = zip(self.options.items(), arguments[len(given) :], strict=True)
            options = {name: declared.read(self.name, name, value) for (name, declared), value in pairs}
        flags = {one.flag: given[name] is not None for name, one in self.inputs.items() if one.flag}
        return Variant(self, self._input_types(given), flags | options, bprop)

    def _input_types(self, given: dict[str, Any]) -> tuple[str, ...]:
        """A placeholder takes a given input's dtype where it may, and otherwise its first choice."""
        verdict = Verdict(self.name)
        types: dict[str, str] = {}
        shared: dict[str, str] = {}  # By key of `dtypes`.
        for name, declared in self.inputs.items():
            if given[name] is not None:
                spec = given[name] if isinstance(given[name], Spec) else Spec("float32", ())
                settled = shared.get(declared.dtype)
                verdict.need_dtype(name, spec, (settled,) if settled else self.choices(declared.dtype))
                types[name] = shared[declared.dtype] = spec.dtype

        def placeholder(dtype: str) -> str:
            choices = self.choices(dtype)
            return shared.get(dtype) or next((one for one in types.values() if one in choices), choices[0])

        return tuple(types.get(name) or placeholder(one.dtype) for name, one in self.inputs.items())


@dataclass(frozen=True, eq=False)
class Variant:
    """An operator with its options and dtypes fixed: what one `ops.Custom` stands for."""

    operator: Operator
    input_types: tuple[str, ...]
    options: dict[str, Any]  # By attribute, as read: a choice is still its name.
    bprop: Any

    @cached_property
    def attributes(self) -> tuple[Any, ...]:
        """As the kernels take them, without the varying ones."""
        declared = self.operator.attributes.items()
        return tuple(one.encode(self.options[name]) for name, one in declared if not one.varying)

    @cached_property
    def varying(self) -> tuple[float, ...]:
        return tuple(self.options[name] for name, one in self.operator.options.items() if one.varying)

    @cached_property
    def absent(self) -> tuple[str, ...]:
        """The inputs that are placeholders."""
        inputs = self.operator.inputs.items()
        return tuple(name for name, one in inputs if one.flag and not self.options[one.flag])

    @cached_property
    def key(self) -> str:
        return f"{self.operator.name}{self.input_types}{self.attributes}"

    @cached_property
    def output_types(self) -> tuple[str, ...]:
        names = (one.dtype for one in self.operator.inputs.values())
        known = dict(zip(names, self.input_types, strict=True)) | self.options
        return tuple(_stored(known.get(one.dtype, one.dtype)) for one in self.operator.outputs.values())

    @property
    def shape_attributes(self) -> dict[str, int]:
        """What a rule may need in C++ shape inference, to which MindSpore passes only the inputs' shapes."""
        if all(one.shape is not None for one in self.operator.outputs.values()):
            return {}
        named = zip(self.operator.attributes, self.attributes, strict=False)
        integers = {name: int(value) for name, value in named if not isinstance(value, float)}
        return integers | {"container": DTYPES.index(self.input_types[0])}

    def outputs(self, *shapes: Shape) -> tuple[Spec, ...]:
        """Checks the inputs' shapes. What unknown dimensions leave undecided passes, until C++ checks it."""
        operator, verdict = self.operator, Verdict(self.operator.name)
        specs = dict(zip(operator.inputs, map(Spec, self.input_types, shapes), strict=True))
        given = {name: spec for name, spec in specs.items() if name not in self.absent}

        def shape_of(pattern: str) -> Shape:
            axes = [operator.axes[axis] for axis in pattern.split() if axis != LEADING]
            extents = tuple(specs[name].from_end(place) for name, place in axes)
            if LEADING not in pattern:
                return extents
            name, following = operator.axes[LEADING]
            return with_tail(specs[name].shape, following, *extents)

        for name, ranks in operator.ranks.items():
            if name in given:
                verdict.need_rank(name, given[name], *ranks)
        for name, spec in given.items():
            declared = operator.inputs[name]
            if name in operator.matched:
                verdict.need_shape(name, spec, shape_of(declared.shape or ""), declared.why)
            for axis, limit in operator.limits.items():
                if operator.axes[axis].input == name:
                    verdict.need_extent(name, spec, operator.axes[axis].place, *limit)
        call = SimpleNamespace(**dict.fromkeys(self.absent), **given, **self.options)
        ruled = operator.rule(verdict, call) if operator.rule else {}

        def output_shape(name: str, output: Output) -> Shape:
            if output.shape is None:
                return ruled[name]
            like = operator.shaped_like(output)
            return specs[like].shape if like else shape_of(output.shape)

        return tuple(map(Spec, self.output_types, itertools.starmap(output_shape, operator.outputs.items())))
