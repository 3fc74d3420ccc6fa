"""An `ops.Custom` that calls one of the vendor package's aclnn functions."""

import ctypes
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mindspore import ops
from mindspore.ops.primitive import _run_op

from ms_ops._cann import package
from ms_ops._core import cpu_library
from ms_ops._core.operator import Operator
from ms_ops._runtime.npu import vendor
from ms_ops.sim._build import store
from ms_ops.sim._build.targets import snake_case


class _Aclnn(ops.Custom):
    """Takes scalars in PyNative too, where the base class would refuse anything but tensors."""

    def __call__(self, *arguments: Any) -> Any:
        return _run_op(self.eager, "Custom", arguments)


def bind(operator: Operator, dtype: Any, bprop: Callable[..., Any], attributes: dict[str, Any]) -> Any:
    """Returns what to call with the inputs and then the attributes, eagerly or in a graph."""
    function = f"{cpu_library.PATH}:aclnn{operator.op_type}"
    arguments = (function, None, dtype, "aot", bprop, registration(operator.runs_on or operator))
    with _adapters_in_cache():
        in_graph, eager = _Aclnn(*arguments), ops.Custom(*arguments)
        ctypes.CDLL(in_graph.attrs["custom_callback_func"].rpartition(":")[0])
    for name, value in attributes.items():
        in_graph.add_prim_attr(name, value)
        eager.add_prim_attr(name, value)
    eager.del_prim_attr("attr_names")  # With it, an eager call drops its scalars.
    in_graph.eager = eager
    return in_graph


def registration(operator: Operator) -> dict[str, Any]:
    """The declared names, with the dtype rows that CANN's build took from the OpDef."""
    op_type = operator.op_type
    built = package.operator(vendor.usable_folder(), vendor.chip().family, op_type, snake_case(op_type))
    attributes = tuple((name, one.kind.__name__) for name, one in operator.attributes.items())
    declared = (tuple(operator.inputs), attributes, tuple(operator.outputs))
    if declared != (built.inputs, built.attributes, built.outputs):
        raise package.PackageError(
            f"{operator.name}: Python passes {declared}, but the OpDef of {operator.op_type} declares "
            f"{(built.inputs, built.attributes, built.outputs)}"
        )
    info = ops.CustomRegOp(operator.op_type).target("Ascend")
    for index, name in enumerate(operator.inputs):
        info.input(index, name, "required")
    for name, kind in attributes:
        info.attr(name, "required", kind)
    for index, name in enumerate(operator.outputs):
        info.output(index, name, "required")
    for row in built.rows:
        info.dtype_format(*((dtype, "DefaultFormat") for dtype in row))
    return dict(info.get_op_info())


@contextmanager
def _adapters_in_cache() -> Iterator[None]:
    """MindSpore compiles an adapter for each aclnn function, by default under the working directory.

    That may be read-only, and processes that share it overwrite each other's files. So the adapter is built
    in our cache, and loaded, under a lock.
    """
    variable = "MS_COMPILER_CACHE_PATH"
    chosen = os.environ.get(variable)
    folder = Path(chosen) if chosen else store.default_folder().resolve() / "aclnn"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with open(folder / "ms_ops.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        os.environ[variable] = str(folder)
        try:
            yield
        finally:
            if chosen is None:
                del os.environ[variable]
            else:
                os.environ[variable] = chosen
