"""An operator call written as words: `dynamic_quant x=bfloat16:8192x8192 symmetric=true`."""

import ast
import inspect
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import ms_ops
from ms_ops._core import option
from ms_ops._core.dtypes import DTYPES, NUMPY_TYPES
from ms_ops._core.shape import Spec
from ms_ops._ops.arrays import check
from ms_ops._ops.catalog import OPERATORS
from ms_ops.sim import Launch, _operators

Tensor = Spec | np.ndarray

TENSOR_SYNTAX = "dtype:shape, such as float16:128x4096, or a .npy file"
_MOST_GIB = 128  # Stops a mistyped shape from filling the host's memory with instructions.


def parse_tensor(text: str) -> Tensor:
    if text.endswith(".npy"):
        with open(text, "rb") as file:
            try:
                return np.lib.format.read_array(file)
            except ValueError as error:
                raise ValueError(f"{text} holds no NumPy array: {error}") from None
    match = re.fullmatch(r"(\w+):(\d+(?:x\d+)*)", text)
    if not match:
        raise ValueError(f"{text!r} is not a tensor; it must be {TENSOR_SYNTAX}")
    dtype = option.dtype(text, "the dtype", match[1], DTYPES)
    spec = Spec(dtype, tuple(map(int, match[2].split("x"))))
    if bytes_of(spec) > _MOST_GIB << 30:
        raise ValueError(f"{text} is larger than any chip's memory; it must be within {_MOST_GIB} GiB")
    return spec


def bytes_of(tensor: Tensor) -> int:
    stored = NUMPY_TYPES[tensor.dtype] if isinstance(tensor, Spec) else tensor.dtype
    return math.prod(tensor.shape) * stored.itemsize


def even_groups(x: Tensor, group_index: Spec) -> np.ndarray:
    """A group_index that gives each expert as many rows."""
    ends = np.linspace(0, math.prod(x.shape[:-1]), math.prod(group_index.shape) + 1)[1:]
    return ends.astype(NUMPY_TYPES[group_index.dtype]).reshape(group_index.shape)


def _parse_value(text: str) -> Any:
    if ":" in text or text.endswith(".npy"):
        return parse_tensor(text)
    try:
        return ast.literal_eval(text.capitalize())
    except (SyntaxError, ValueError):
        return text


@dataclass(frozen=True)
class Call:
    op: str
    arguments: dict[str, Any]  # All of the public function's, in its order.

    @staticmethod
    def parse(words: Sequence[str]) -> "Call":
        op = option.choice("the call", "the operator", words[0], tuple(OPERATORS))
        signature = inspect.signature(getattr(ms_ops, op))
        given: dict[str, Any] = {}
        for word in words[1:]:
            name, equals, value = word.partition("=")
            if not equals or name in given:
                raise ValueError(f"{op}: got {word!r}; give each argument once, as name=value")
            given[name] = _parse_value(value)
        try:
            bound = signature.bind(**given)
        except TypeError as error:
            raise TypeError(f"{op}: {error}; it takes {', '.join(signature.parameters)}") from None
        bound.apply_defaults()
        return Call(op, dict(bound.arguments))

    def trace(self, chip: str) -> Launch:
        """Runs the kernel without data, and keeps its instructions."""
        op_type, inputs, attributes = self.lowered()
        return _operators.time(op_type, chip, inputs, attributes, timing=None, keep_trace=True)

    def input_bytes(self) -> int:
        """An expert without rows is not read."""
        given = {
            name: value for name, value in self.with_steering_values().items() if isinstance(value, Tensor)
        }
        total = sum(map(bytes_of, given.values()))
        if "group_index" in given and "weight" in given:
            total -= int(bytes_of(given["weight"]) * np.mean(np.diff(given["group_index"], prepend=0) == 0))
        return total

    def output_bytes(self) -> int:
        return sum(map(bytes_of, self._checked()[1]))

    def _checked(self) -> Any:
        """A declaration takes the inputs first, wherever the function has them."""
        operator, others = OPERATORS[self.op], dict(self.arguments)
        return check(operator, *[others.pop(name) for name in operator.inputs], *others.values())

    def with_steering_values(self) -> dict[str, Any]:
        """The arguments, with values for a bare group_index or bare positions: those steer the kernel."""
        steering = {}
        if isinstance(groups := self.arguments.get("group_index"), Spec):
            steering["group_index"] = even_groups(next(iter(self.arguments.values())), groups)
        if isinstance(positions := self.arguments.get("positions"), Spec):  # The cache's last.
            length = self.arguments["key_codes"].shape[-2]
            last = np.arange(length - positions.shape[-1], length, dtype=positions.dtype)
            steering["positions"] = np.broadcast_to(last, positions.shape).copy()
        return self.arguments | steering

    def lowered(self) -> tuple[str, list[Tensor], tuple[Any, ...]]:
        """The op type, inputs and attributes that the public function would launch."""
        operator = OPERATORS[self.op]
        for name, declared in operator.inputs.items():
            if not isinstance(value := self.arguments[name], Tensor) and not declared.needs_stand_in(value):
                raise TypeError(f"{name} is {value!r}; it must be {TENSOR_SYNTAX}")
        variant, _ = self._checked()
        given = self.with_steering_values()
        inputs = [
            given[name]
            if isinstance(given[name], Tensor)
            else np.array([given[name] or 0], NUMPY_TYPES[dtype])
            for name, dtype in zip(operator.inputs, variant.input_types, strict=True)
        ]
        return operator.op_type, inputs, variant.attributes + variant.varying
