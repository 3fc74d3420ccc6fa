"""Binds an operator to `ops.Custom`. This is the one place that looks at the device."""

import itertools
from collections.abc import Hashable
from typing import Any

from mindspore._c_expression import DeviceManagerConf
from mindspore.graph.jit_context import jit_context
from mindspore.graph.jit_trace import TraceJitContext

from ms_ops._core.chips import Chip
from ms_ops._core.dtypes import MISSING_ON_CHIP
from ms_ops._core.operator import Variant
from ms_ops._core.option import listed
from ms_ops._runtime import npu
from ms_ops._runtime.binding import eager, primitives
from ms_ops._runtime.binding.eager import Launcher
from ms_ops.sim import _session

__all__ = ["chip", "launcher", "on_ascend", "route"]

_devices = DeviceManagerConf.get_instance()  # What ms.get_current_device() asks, at a quarter of its cost.
_primitives: dict[Hashable, Any] = {}  # One takes 150 us to make, and on Ascend runs a compiler.
# A kernel that is compiled for one shape launches 5% sooner, but MindSpore never frees it.
_MOST_FIXED_SHAPES = 128
_eager_shapes = itertools.count()  # `folded` asks for a launcher once for each new set of shapes.


def on_ascend() -> bool:
    target = _devices.get_device_target()
    if target not in ("CPU", "Ascend"):
        raise RuntimeError(f"ms_ops: the device is {target}; it must be CPU or Ascend")
    return bool(target == "Ascend")


def chip() -> Chip | None:
    """The chip that launches go to, real or simulated; None for the CPU kernels."""
    return npu.chip() if on_ascend() else _session.active_chip()


def route() -> Hashable:
    """All that a launcher depends on, beside its variant. Each eager call asks."""
    simulated = _session.active_chip()
    return _devices.get_device_target(), simulated and simulated.family, jit_context() is None


def launcher(variant: Variant, is_eager: bool, rank_zero: bool) -> tuple[Launcher, tuple[Any, ...]]:
    """What to call on the current device, and the attributes to pass it after the inputs."""
    ascend, is_direct = on_ascend(), is_eager and jit_context() is None
    if variant.operator.updated and isinstance(jit_context(), TraceJitContext):
        # MindSpore's trace would keep the first result of a node that has a side effect, as a constant.
        raise RuntimeError(
            f"{variant.operator.name}: it writes in place, which a trace cannot capture; "
            "use capture_mode 'ast' or 'bytecode'"
        )
    is_lean = is_direct and not ascend
    key = variant.key, ascend, is_lean, rank_zero
    if key not in _primitives:
        _primitives[key] = (
            eager.LeanCustom(variant) if is_lean else primitives.compiled(variant, ascend, rank_zero)
        )
    if active := chip():
        _check_chip(variant, active.family)
    launch = _primitives[key]
    if is_eager:
        launch = eager.launcher(variant, launch, is_direct and next(_eager_shapes) >= _MOST_FIXED_SHAPES)
    return launch, (
        *variant.attributes,
        *(map(eager.as_tensor, variant.varying) if is_lean else variant.varying),
    )


def _check_chip(variant: Variant, family: str) -> None:
    op, inputs = variant.operator.name, variant.operator.inputs
    for name, dtype in zip((*inputs, "the result"), variant.input_types + variant.output_types, strict=False):
        if dtype in MISSING_ON_CHIP[family]:
            able = [chip for chip, missing in MISSING_ON_CHIP.items() if dtype not in missing]
            raise TypeError(
                f"{op}: {name} has dtype {dtype}, which {family} lacks; it needs {listed(['CPU', *able])}"
            )
