"""Launches from PyNative, where MindSpore's handling of a call costs far more than a small kernel."""

import ctypes
import functools
import itertools
import operator
from collections.abc import Callable, Iterable
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, ops
from mindspore._c_expression import MixedPrecisionType
from mindspore.graph.api import _pynative_executor

from ms_ops._core import cpu_library
from ms_ops._core.operator import Variant
from ms_ops._core.shape import Shape
from ms_ops._runtime import views
from ms_ops._runtime.binding import primitives
from ms_ops._runtime.binding.constants import Constants
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops._runtime.tensors import OPAQUE_TYPES

Launcher = Callable[..., Any]

_EXECUTOR = _pynative_executor._executor  # Below its Python wrapper, whose every call counts here.
_NO_CASTS = MixedPrecisionType.NOTSET
_shape_of = operator.itemgetter("shape")


class LeanCustom(ops.Custom):
    """For the CPU device, without what PyNative would spend time on at each call."""

    def __init__(self, variant: Variant) -> None:
        constants, arguments = Constants(variant), variant.operator.arguments
        passed = list(map(arguments.index, constants.passed))
        # Given None for shapes and dtypes, MindSpore would infer in C++, and reopen the library for each.
        super().__init__(primitives.cpu_entry(variant.operator), (), (), "aot", constants.bprop())
        # With the inputs' dtypes, the constants also tell the variants apart, which PyNative needs.
        self.add_prim_attr("ms_ops_constants", constants.text)
        for unused in ("autodiff", "imply_path", "multi_output", "uniq_name"):  # Each call would copy them.
            self.del_prim_attr(unused)
        self.is_passed = [name in constants.passed for name in arguments]
        # Saves 13 us of each call.
        self._inferred = functools.lru_cache(maxsize=256)(functools.partial(_inferred, variant, passed))

    def __infer__(self, *arguments: dict[str, Any]) -> dict[str, Any]:
        return self._inferred(*map(tuple, map(_shape_of, arguments)))


def as_tensor(varying: float) -> Tensor:
    """The kernel cannot tell it from a scalar, for each new value of which PyNative would compile anew."""
    return Tensor(np.array(varying, np.float32))


def _inferred(variant: Variant, passed: list[int], *shapes: Shape) -> dict[str, Any]:
    by_place = dict(zip(passed, shapes, strict=True))
    outputs = variant.outputs(*(by_place.get(place, (1,)) for place in range(len(variant.input_types))))
    shape = tuple(spec.shape for spec in outputs)
    # MindSpore reads a bare dtype faster, but at rank 0 takes it for a scalar's.
    dtype = tuple(
        MINDSPORE_TYPES[spec.dtype] if spec.shape else ms.dtype.TensorType(MINDSPORE_TYPES[spec.dtype])
        for spec in outputs
    )
    several = len(outputs) > 1
    return {"shape": shape if several else shape[0], "dtype": dtype if several else dtype[0], "value": None}


def _without_casts(run: Callable[[list[Any]], Any], is_passed: Iterable[bool]) -> Launcher:
    """Under Cell.to_float, PyNative would cast every float input, scales too, after the dtypes were read."""
    set_casts = _EXECUTOR.set_mixed_precision_type

    def launch(*arguments: Any) -> Any:
        set_casts(_NO_CASTS, True)
        result = run([*itertools.compress(arguments, is_passed)])
        # Not after an error: MindSpore has then emptied this stack, and popping it would corrupt memory.
        set_casts(_NO_CASTS, False)
        return result

    return launch


def _for_any_shape(launch: Launcher, custom: Any) -> Launcher:
    """PyNative then keeps one compiled kernel for each rank, where it would keep 54 KiB for each shape."""
    set_dynamic = _EXECUTOR.set_cell_use_dynamic_shape_process
    failures = ctypes.c_int.in_dll(cpu_library.load(), "MsOpsFailedLaunches")

    def launch_dynamic(*arguments: Any) -> Any:
        # Such a kernel that has failed would hand its old outputs to the next call, whatever their shape.
        # A new attribute makes PyNative compile another.
        if custom.attrs.get("ms_ops_failures", 0) != failures.value:
            custom.add_prim_attr("ms_ops_failures", failures.value)
        try:
            set_dynamic(True)
            return launch(*arguments)
        finally:
            set_dynamic(False)

    return launch_dynamic


def launcher(variant: Variant, custom: Any, any_shape: bool) -> Launcher:
    """`custom` is a LeanCustom, or what a graph calls, as Ascend and a trace need."""
    if isinstance(custom, LeanCustom):
        launch = _without_casts(functools.partial(_EXECUTOR.run_op_async, custom, "Custom"), custom.is_passed)
    else:
        launch = _without_casts(lambda arguments: custom(*arguments), itertools.repeat(True))
    if any_shape:
        launch = _for_any_shape(launch, custom)
    if set(variant.input_types).isdisjoint(OPAQUE_TYPES):
        return launch
    return lambda *arguments: launch(*map(views.readable, arguments))
