"""Makes MindSpore's own loaders give a layer's scales the dtype that the checkpoint has them in.

They would round the file's values to the layer's dtype before the layer sees them, and have no hook there.
"""

import contextlib
import functools
from collections.abc import Mapping
from typing import Any

from mindspore import Tensor, nn
from mindspore._c_expression import GraphExecutor_, JitExecutor_
from mindspore.graph import api, jit_trace
from mindspore.train import serialization

from ms_ops._convert import graphs
from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._runtime.tensors import to_stored
from ms_ops.nn._parameters import ScaleParameter
from ms_ops.nn._quantized import SCALES, Quantized


def _is_compiled(parameter: ScaleParameter) -> bool:
    caches = (api.ms_compile_cache, jit_trace._trace_compile_cache, *api.cells_compile_cache.values())
    return any(
        executor.has_compiled(name) and id(parameter) in map(id, executor.get_params(name).values())
        for executor in (GraphExecutor_.get_instance(), JitExecutor_.get_instance())
        for names in caches
        for name in names
    )


def _took(parameter: Any, saved: Any) -> bool:
    """Tells whether these are scales in another dtype, which the parameter now has."""
    if not isinstance(parameter, ScaleParameter) or not isinstance(saved, Tensor):
        return False
    if saved.shape != parameter.shape or saved.dtype == parameter.dtype:
        return False
    if option.dtype_name(saved.dtype) not in FLOATS:
        return False
    holder = nn.Cell()
    holder._params["scales"] = parameter
    # A graph would go on reading them as the dtype that it was compiled for.
    with graphs.recompiling(holder) if _is_compiled(parameter) else contextlib.nullcontext():
        parameter.assign_value(ScaleParameter.value_for(to_stored(saved)))
    return True


@functools.cache
def register() -> None:
    update = serialization._update_param

    def update_param(param: Any, new_param: Any, strict_load: bool) -> None:
        if not _took(param, new_param):
            update(param, new_param, strict_load)

    def load_from_state_dict(layer: Quantized, state: Mapping[str, Any], prefix: str, *rest: Any) -> None:
        *_, errors = rest
        earlier = len(errors)
        super(Quantized, layer)._load_from_state_dict(state, prefix, *rest)
        if len(errors) == earlier:
            for name in SCALES:
                _took(layer._params.get(name), state.get(prefix + name))

    serialization._update_param = update_param
    Quantized._load_from_state_dict = load_from_state_dict
