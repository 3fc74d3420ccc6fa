"""The `ops.Custom` of a variant, as graphs hold it."""

from typing import Any

import mindspore as ms
from mindspore import ops
from mindspore._c_expression.typing import type_to_type_id

from ms_ops._core import cpu_library
from ms_ops._core.operator import Operator, Variant
from ms_ops._runtime import npu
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


def compiled(variant: Variant, ascend: bool) -> Any:
    operator = variant.operator
    several = len(operator.outputs) > 1
    output_types = [MINDSPORE_TYPES[name] for name in variant.output_types]

    def infer_shape(*shapes: list[int]) -> Any:
        outputs = variant.outputs(*map(tuple, shapes[: len(operator.inputs)]))
        return tuple(spec.shape for spec in outputs) if several else outputs[0].shape

    def infer_dtype(*_: Any) -> Any:
        # A bare dtype would make a graph return a rank-0 output as a Python float.
        tensor_types = tuple(map(ms.dtype.TensorType, output_types))
        return tensor_types if several else tensor_types[0]

    attributes = {
        # PyNative confuses primitives that differ only in their callbacks.
        "ms_ops_variant": variant.key,
        # Dynamic shapes are inferred in C++: op_cpu/mindspore/.
        "reg_op_name": operator.op_type,
        "cpp_infer_shape": True,
        "multi_output": several,
        "ms_ops_output_types": [type_to_type_id(dtype) for dtype in output_types],
        **{f"ms_ops_{name}": value for name, value in variant.shape_attributes.items()},
    }
    if ascend:
        _load_library()
        return npu.bind(operator, infer_shape, infer_dtype, variant.bprop, attributes)

    custom = ops.Custom(cpu_entry(operator), infer_shape, infer_dtype, "aot", variant.bprop)
    for name, value in attributes.items():
        custom.add_prim_attr(name, value)
    return custom


def exported(variant: Variant, ascend: bool) -> Any:
    """A MindIR file holds no Python callbacks, so its dtypes are inferred in C++ too."""
    return compiled(variant, ascend).add_prim_attr("cpp_infer_type", True)
