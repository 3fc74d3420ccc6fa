"""The `ops.Custom` of a variant, as graphs hold it."""

from typing import Any

import mindspore as ms
from mindspore import ops
from mindspore._c_expression.typing import type_to_type_id

from ms_ops._core import cpu_library
from ms_ops._core.operator import Operator, Variant
from ms_ops._runtime import npu
from ms_ops._runtime.binding.constants import Constants
from ms_ops._runtime.dtypes import MINDSPORE_TYPES
from ms_ops.sim import _session


def _load_library() -> None:
    cpu_library.load()
    cpu_library.check_admitted()


def cpu_entry(operator: Operator) -> str:
    """The library's function for the CPU device, ready for MindSpore to call."""
    _load_library()
    _session.follow_environment()
    return f"{cpu_library.PATH}:{operator.op_type}"


def compiled(variant: Variant, ascend: bool, rank_zero: bool) -> Any:
    """None for a shape or dtype means inference in C++, which dynamic shapes and MindIR files need."""
    operator = variant.operator
    output_types = [MINDSPORE_TYPES[name] for name in variant.output_types]
    # C++ can only give a bare dtype, which at rank 0 would make the result a Python number.
    tensor_types = tuple(map(ms.dtype.TensorType, output_types))
    dtype = None if not rank_zero else tensor_types if len(tensor_types) > 1 else tensor_types[0]
    attributes = {
        "ms_ops_variant": variant.key,  # PyNative tells primitives apart by their attributes.
        "reg_op_name": operator.op_type,
        "multi_output": len(operator.outputs) > 1,
        "ms_ops_output_types": list(map(type_to_type_id, output_types)),
        **{f"ms_ops_{name}": value for name, value in variant.shape_attributes.items()},
    }
    if operator.updated:  # A graph then keeps such nodes, and keeps them in order.
        attributes["side_effect_mem"] = True
    if ascend:
        _load_library()
        return npu.bind(operator, dtype, variant.bprop, attributes)

    constants = Constants(variant)
    attributes["ms_ops_constants"] = constants.text
    custom = ops.Custom(cpu_entry(operator), None, dtype, "aot", constants.bprop())
    for name, value in attributes.items():
        custom.add_prim_attr(name, value)
    return constants.leaving_out(custom)
