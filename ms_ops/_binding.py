"""Binds an operator to `ops.Custom`. This is the one place that looks at the device."""

import ctypes
import dataclasses
import functools
import inspect
import struct
import sys
import traceback
from collections.abc import Callable
from typing import Any

import mindspore as ms
from mindspore import ops
from mindspore._c_expression import MixedPrecisionType
from mindspore._c_expression.typing import type_to_type_id
from mindspore.graph.api import _pynative_executor

from ms_ops import _ascend, _library
from ms_ops._dtypes import MINDSPORE_TYPES, MISSING_ON_CHIP
from ms_ops._options import listed
from ms_ops._rules.shape import UNKNOWN_RANK, Shape, Spec
from ms_ops.sim import _session

Launcher = Callable[..., Any]

_launchers: dict[tuple[str, bool, Any], Launcher] = {}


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
    attributes: tuple[bool | int | float, ...] = ()  # Their values, unless they differ from call to call.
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


def on_ascend() -> bool:
    target = ms.get_current_device().device_target
    if target not in ("CPU", "Ascend"):
        raise RuntimeError(f"ms_ops: the device is {target}; it must be CPU or Ascend")
    return bool(target == "Ascend")


def chip_has(dtype: str) -> bool:
    """Whether the Ascend device has this dtype."""
    chip = _ascend.chip()
    return chip is None or dtype not in MISSING_ON_CHIP[chip.family]


def set_launch_hook(address: int) -> None:
    """Sends later launches on the CPU device to a C function, or with 0 to the CPU kernels again."""
    try:
        _pynative_executor.sync()
    finally:
        _library.load().MsOpsSetLaunchHook(ctypes.c_void_p(address))


def launcher(variant: Variant, eager: bool) -> Launcher:
    """What to call with the inputs and then the attributes, on the current device."""
    ascend = on_ascend()
    build = _eager if eager else _exported if _is_exporting() else _compiled
    key = variant.key, ascend, build
    if key not in _launchers:
        _launchers[key] = build(variant, ascend)
    chip = _ascend.chip() if ascend else _session.active_chip()
    if chip is not None:
        _check_chip(variant, chip.family)
    return _launchers[key]


def _check_chip(variant: Variant, family: str) -> None:
    op, inputs = variant.caller or (variant.signature.name, variant.signature.inputs)
    for name, dtype in zip((*inputs, "the result"), variant.input_types + variant.output_types, strict=False):
        if dtype in MISSING_ON_CHIP[family]:
            able = [chip for chip, missing in MISSING_ON_CHIP.items() if dtype not in missing]
            raise TypeError(
                f"{op}: {name} has dtype {dtype}, which {family} lacks; it needs {listed(['CPU', *able])}"
            )


def _custom(variant: Variant, ascend: bool, bprop: Callable[..., Any]) -> Any:
    signature = variant.signature
    several = len(signature.outputs) > 1
    output_types = [MINDSPORE_TYPES[name] for name in variant.output_types]

    def infer_shape(*shapes: list[int]) -> Any:
        outputs = variant.outputs(*map(tuple, shapes[: len(signature.inputs)]))
        return tuple(spec.shape for spec in outputs) if several else outputs[0].shape

    def infer_dtype(*_: Any) -> Any:
        # A bare dtype would make a graph return a rank-0 output as a Python float.
        tensor_types = tuple(map(ms.dtype.TensorType, output_types))
        return tensor_types if several else tensor_types[0]

    attributes = {
        # PyNative confuses primitives that differ only in their callbacks.
        "ms_ops_variant": variant.key,
        # Dynamic shapes are inferred in C++: op_cpu/mindspore/.
        "reg_op_name": signature.op_type,
        "cpp_infer_shape": True,
        "multi_output": several,
        "ms_ops_output_types": [type_to_type_id(dtype) for dtype in output_types],
        **{f"ms_ops_{name}": value for name, value in variant.shape_attributes.items()},
    }
    _library.load()
    _library.check_admitted()
    if ascend:
        return _ascend.bind(signature, infer_shape, infer_dtype, bprop, attributes)

    _session.follow_environment()
    custom = ops.Custom(f"{_library.PATH}:{signature.op_type}", infer_shape, infer_dtype, "aot", bprop)
    for name, value in attributes.items():
        custom.add_prim_attr(name, value)
    return custom


def _compiled(variant: Variant, ascend: bool) -> Any:
    return _custom(variant, ascend, variant.bprop)


def _exported(variant: Variant, ascend: bool) -> Any:
    """A MindIR file holds no Python callbacks, so its dtypes are inferred in C++ too."""
    return _compiled(variant, ascend).add_prim_attr("cpp_infer_type", True)


def _is_exporting() -> bool:
    """MindSpore does not say which compilation is under way, and may fold constants on any of its threads."""
    export = inspect.unwrap(ms.export).__code__
    stacks = map(traceback.walk_stack, sys._current_frames().values())
    return any(frame.f_code is export for stack in stacks for frame, _ in stack)


def _eager(variant: Variant, ascend: bool) -> Launcher:
    custom = _compiled(variant, ascend) if ascend else _lean(variant)
    count, check = len(variant.signature.inputs), functools.lru_cache(maxsize=256)(variant.outputs)

    def launch(*arguments: Any) -> Any:
        check(*[tensor.shape for tensor in arguments[:count]])
        # Under Cell.to_float, PyNative would cast every float input, scales too, after the dtypes were read.
        _pynative_executor.set_mixed_precision_type(MixedPrecisionType.NOTSET)
        result = custom(*arguments)
        # Not after an error: MindSpore has then emptied this stack, and popping it would corrupt memory.
        _pynative_executor.set_mixed_precision_type(MixedPrecisionType.NOTSET, False)
        return result

    return launch


def _lean(variant: Variant) -> Launcher:
    """An eager call on the CPU, where converting scalars and inferred shapes costs more than a small kernel.

    So the attributes are stored on the primitive, and shapes are inferred in C++ alone.
    """
    count, fixed = len(variant.signature.inputs), variant.attributes

    def bprop(*arguments: Any) -> tuple[Any, ...]:
        return variant.bprop(*arguments[:count], *fixed, *arguments[count:])[: len(arguments) - 2]

    custom = _custom(variant, False, bprop).add_prim_attr("cpp_infer_type", True)
    if fixed:
        kinds = "".join({bool: "?", int: "q", float: "f"}[type(one)] for one in fixed)
        scalars = [int.from_bytes(struct.pack(*typed), "little") for typed in zip(kinds, fixed, strict=True)]
        custom.add_prim_attr("ms_ops_scalar_kinds", kinds).add_prim_attr("ms_ops_scalars", scalars)

    def launch(*arguments: Any) -> Any:
        return custom(*arguments[:count], *arguments[count + len(fixed) :])

    return launch
