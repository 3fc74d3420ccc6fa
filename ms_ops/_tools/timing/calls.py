"""An operator call written as words: `dynamic_quant x=bfloat16:8192x8192 symmetric=true`."""

import ast
import inspect
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import ms_ops
from ms_ops._core import option, shape
from ms_ops._core.dtypes import DTYPES, NUMPY_TYPES
from ms_ops._core.option import CONVENTIONS, DEQUANTIZE_MODES, QUANT_MODES
from ms_ops._core.shape import Spec
from ms_ops._rules import anti_quant, dequantize, dynamic_quant, hc_post, masked_scale
from ms_ops.sim import Launch, _operators

Tensor = Spec | np.ndarray
Lowered = tuple[str, Sequence[Tensor], Sequence[Any]]  # The op type, its inputs and its attributes.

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


def dtype_of(tensor: Tensor) -> str:
    return str(tensor.dtype)


def bytes_of(tensor: Tensor) -> int:
    return (
        tensor.nbytes
        if isinstance(tensor, np.ndarray)
        else math.prod(tensor.shape) * NUMPY_TYPES[tensor.dtype].itemsize
    )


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


def _tensor(name: str, value: Any, absent: str | None = None, numbers: bool = False) -> Tensor:
    """`absent` is the dtype of the placeholder, if the argument is optional."""
    if isinstance(value, Tensor):
        return value
    if value is None and absent:
        return Spec(absent, (1,))
    if numbers and option.is_number(value):
        return np.array([value], np.float32)
    raise TypeError(f"{name} is {value!r}; it must be {TENSOR_SYNTAX}")


def _dynamic_quant(x: Any, smooth_scales: Any, group_index: Any, *choices: Any) -> Lowered:
    options = dynamic_quant.read(smooth_scales is not None, group_index is not None, *choices)
    x = _tensor("x", x)
    inputs = [
        x,
        _tensor("smooth_scales", smooth_scales, absent=dtype_of(x)),
        _tensor("group_index", group_index, absent="int32"),
    ]
    dynamic_quant.infer(options, *map(_rule_spec, inputs))
    if isinstance(group_index, Spec):
        inputs[2] = even_groups(x, group_index)
    code_type, mode = DTYPES.index(options.code_type), QUANT_MODES.index(options.mode) + 1
    attributes = (
        options.has_smooth,
        options.has_group,
        code_type,
        options.symmetric,
        mode,
        options.dtype_max,
    )
    return "MsOpsDynamicQuant", inputs, attributes


def _dequantize(x: Any, min_range: Any, max_range: Any, *choices: Any) -> Lowered:
    options = dequantize.read(*choices)
    inputs = (
        _tensor("x", x),
        _tensor("min_range", min_range, numbers=True),
        _tensor("max_range", max_range, numbers=True),
    )
    dequantize.infer(options, *map(_rule_spec, inputs))
    mode, convention = DEQUANTIZE_MODES.index(options.mode), CONVENTIONS.index(options.convention)
    return "MsOpsDequantize", inputs, (mode, convention, DTYPES.index(options.out_type))


def _masked_scale(x: Any, mask: Any, scale: Any) -> Lowered:
    inputs = (_tensor("x", x), _tensor("mask", mask))
    masked_scale.infer((), *map(_rule_spec, inputs))
    return "MsOpsMaskedScale", inputs, (masked_scale.read(scale),)


def _scaled(options: anti_quant.Options, codes: Tensor, scale: Tensor, offset: Any) -> Lowered:
    inputs = (codes, scale, _tensor("offset", offset, absent=dtype_of(scale), numbers=True))
    anti_quant.infer(options, *map(_rule_spec, inputs))
    int4, out_type = options.src_type == "int4", DTYPES.index(options.out_type)
    inverts = QUANT_MODES.index(options.inverts) + 1 if options.inverts else 0
    return (
        "MsOpsAntiQuant",
        inputs,
        (options.has_offset, options.transpose, options.group_size, int4, out_type, inverts),
    )


def _anti_quant(x: Any, scale: Any, offset: Any, *choices: Any) -> Lowered:
    x = _tensor("x", x)
    scale_type = dtype_of(scale) if isinstance(scale, Tensor) else None
    offset_is_number = None if offset is None else not isinstance(offset, Tensor)
    options = anti_quant.read(dtype_of(x), scale_type, offset_is_number, *choices)
    return _scaled(options, x, _tensor("scale", scale, numbers=True), offset)


def _dynamic_dequant(y: Any, scale: Any, offset: Any, *choices: Any) -> Lowered:
    y = _tensor("y", y)
    return _scaled(
        anti_quant.read_inverse(dtype_of(y), offset is not None, *choices), y, _tensor("scale", scale), offset
    )


def _hc_post(*tensors: Any) -> Lowered:
    inputs = [_tensor(*named) for named in zip(("x", "residual", "post", "comb"), tensors, strict=True)]
    hc_post.infer((), *map(_rule_spec, inputs))
    return "MsOpsHcPost", inputs, ()


def _rule_spec(tensor: Tensor) -> shape.Spec:
    return shape.Spec(dtype_of(tensor), tensor.shape)


# Each takes the public function's arguments, in order.
_LOWERINGS: dict[str, Callable[..., Lowered]] = {
    "dynamic_quant": _dynamic_quant,
    "dynamic_dequant": _dynamic_dequant,
    "dequantize": _dequantize,
    "masked_scale": _masked_scale,
    "anti_quant": _anti_quant,
    "hc_post": _hc_post,
}
OPERATORS = tuple(_LOWERINGS)


@dataclass(frozen=True)
class Call:
    op: str
    arguments: dict[str, Any]  # All of the public function's, in its order.

    @staticmethod
    def parse(words: Sequence[str]) -> "Call":
        op = option.choice("the call", "the operator", words[0], OPERATORS)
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
        op_type, inputs, attributes = self._lowered()
        return _operators.time(op_type, chip, inputs, attributes, timing=None, keep_trace=True)

    def input_bytes(self) -> int:
        return sum(bytes_of(value) for value in self.arguments.values() if isinstance(value, Tensor))

    def output_bytes(self, chip: str) -> int:
        op_type, inputs, attributes = self._lowered()
        return sum(map(bytes_of, _operators.tile(op_type, chip, inputs, attributes).outputs))

    def _lowered(self) -> Lowered:
        return _LOWERINGS[self.op](*self.arguments.values())
