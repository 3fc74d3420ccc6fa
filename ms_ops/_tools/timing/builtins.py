"""The MindSpore operators that a device would run in place of ours, for `ms-ops bench` to time."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import mindspore as ms
from mindspore.ops import auto_generate

from ms_ops._runtime.tensors import from_stored, to_stored


def _quant_matmul(given: Mapping[str, Any]) -> Callable[[], object] | None:
    x, weight, scale, offset, bias = (given[name] for name in ("x", "weight", "scale", "offset", "bias"))
    if given["group_index"] is not None or given["smooth_scales"] is not None:
        return None
    if x.dtype == ms.int8:
        if offset is not None or scale.ndim > 1 or given["src_dtype"]:
            return None
        dtype = getattr(ms, given["dtype"] or "float16")
        bias = None if bias is None else bias.astype(ms.int32)  # The one kind that it takes on every chip.
        others = (scale, None, bias, given["token_scale"], False, True, dtype)
        return partial(auto_generate.quant_batch_matmul, x, weight, *others)
    if given["src_dtype"] == "int4":
        weight = from_stored(to_stored(weight), "int4")
    group_size = (given["group_size"] or x.shape[-1] // scale.shape[1]) if scale.ndim > 1 else 0
    scale, offset = (None if one is None else one.astype(x.dtype) for one in (scale, offset))
    arguments = (scale, offset, None, None, bias, False, True, group_size)
    return partial(auto_generate.weight_quant_batch_matmul, x, weight, *arguments)


def launcher(op: str, arguments: Mapping[str, Any]) -> Callable[[], object] | None:
    """Takes all the arguments of our function. Returns None if no single built-in does the same."""
    return _quant_matmul(arguments) if op == "quant_matmul" else None
