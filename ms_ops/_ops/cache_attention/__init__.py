from typing import Any

from mindspore import Parameter, Tensor

from ms_ops._ops.arguments import configuration, stop_gradient
from ms_ops._ops.cache_attention.declaration import OPERATOR
from ms_ops._runtime.folding import folded

_configure = configuration(OPERATOR)


@folded
def _refuse_tensors(given: Any) -> None:
    """MindSpore hands a kernel a copy of any view or slice, so a write to one would be lost."""
    raise TypeError("cache_attention: a part of the cache is a plain tensor; each must be a whole Parameter")


def cache_attention(
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    positions: Tensor,
    key_codes: Parameter,
    key_scale: Parameter,
    key_offset: Parameter,
    value_codes: Parameter,
    value_scale: Parameter,
    value_offset: Parameter,
    rotary: Tensor | None = None,
    scale: float | None = None,
    src_dtype: Any = None,
) -> Tensor:
    """Quantizes `key` and `value` into a cache, in place, and returns causal attention over it.

    `ms_ops.nn.QuantKVCache.attend` calls this with its own six parameters, and describes the other arguments.
    Gradients stop here.

    Args:
        key_codes: int8 `[batch, heads, max_length, head_dim]`, or half as wide with `src_dtype="int4"`.
        key_scale: float32 `[batch, heads, max_length, G]`, for G equal groups of each head.
        key_offset: Like `key_scale`. A key is `(code + offset) * scale`. The values' three are alike.
    """
    cache = key_codes, key_scale, key_offset, value_codes, value_scale, value_offset
    launch, attributes, stand_ins = _configure(query, key, value, positions, *cache, rotary, scale, src_dtype)
    for part in cache:
        if not isinstance(part, Parameter):
            _refuse_tensors()
    return stop_gradient(
        launch(
            query,
            stand_ins[1] if key is None else key,
            stand_ins[2] if value is None else value,
            positions,
            *cache,
            stand_ins[10] if rotary is None else rotary,
            *attributes,
        )
    )
