from typing import Any

import numpy as np

from ms_ops._ops.anti_quant.reference import anti_quant
from ms_ops._ops.arrays import check, narrow, widen
from ms_ops._ops.cache_attention.declaration import OPERATOR
from ms_ops._ops.dynamic_quant.reference import dynamic_quant


def _rotated(heads: np.ndarray, rotary: np.ndarray | None, positions: np.ndarray) -> np.ndarray:
    """Of one sequence, `[heads, T, head_dim]`."""
    if rotary is None:
        return heads
    first, second = np.split(heads, 2, -1)
    return np.asarray(
        heads * rotary[positions, 0] + np.concatenate([-second, first], -1) * rotary[positions, 1]
    )


def _write(heads: np.ndarray, store: list[np.ndarray], positions: np.ndarray, code_type: str) -> np.ndarray:
    """Returns all that the sequence's store then holds up to the last of the positions, in float64."""
    codes, scale, offset = store
    groups = scale.shape[-1]
    grouped = heads.reshape(*heads.shape[:-1], groups, -1)
    new_codes, scale[:, positions], new_offset = dynamic_quant(grouped, dtype=code_type)
    codes[:, positions], offset[:, positions] = new_codes.reshape(*heads.shape[:-1], -1), -new_offset
    codes, scale, offset = (one[:, : positions.max() + 1] for one in store)
    return anti_quant(codes, scale, offset, True, None, code_type, "float32").astype(np.float64)


@np.errstate(all="ignore")
def cache_attention(
    query: np.ndarray,
    key: np.ndarray | None,
    value: np.ndarray | None,
    positions: np.ndarray,
    key_codes: np.ndarray,
    key_scale: np.ndarray,
    key_offset: np.ndarray,
    value_codes: np.ndarray,
    value_scale: np.ndarray,
    value_offset: np.ndarray,
    rotary: np.ndarray | None = None,
    scale: float | None = None,
    src_dtype: Any = None,
) -> np.ndarray:
    """It writes to the six arrays of the cache. The attention is computed in float64."""
    stores = (key_codes, key_scale, key_offset), (value_codes, value_scale, value_offset)
    variant, (spec,) = check(
        OPERATOR, query, key, value, positions, *stores[0], *stores[1], rotary, scale, src_dtype
    )
    code_type = "int4" if variant.options["int4"] else "int8"
    batch, heads, max_length, stored = key_codes.shape
    head_dim, tokens = stored * (2 if code_type == "int4" else 1), positions.shape[-1]
    if 0 in spec.shape:
        return narrow(np.zeros(spec.shape), spec.dtype)
    if outside := [one for one in positions.ravel().tolist() if not 0 <= one < max_length]:
        raise ValueError(f"{OPERATOR.name}: positions holds {outside[0]}; it must hold 0 to {max_length - 1}")

    parts: list[Any] = [query, key, value]
    if key is None:
        parts = np.split(
            np.reshape(query, (batch, tokens, -1, head_dim)).swapaxes(1, 2), [-2 * heads, -heads], 1
        )
    queries, keys, values = map(widen, parts)
    factor = head_dim**-0.5 if scale is None else variant.options["scale"]
    y = np.zeros(queries.shape)
    for sequence, places in enumerate(np.broadcast_to(positions, (batch, tokens))):
        new = _rotated(keys[sequence], rotary, places), values[sequence]
        held_keys, held_values = (
            _write(one, [part[sequence] for part in store], places, code_type)
            for one, store in zip(new, stores, strict=True)
        )
        asking = _rotated(queries[sequence], rotary, places).reshape(heads, -1, tokens, head_dim)
        for token, place in enumerate(places):
            scores = asking[:, :, token] @ held_keys[:, : place + 1].swapaxes(1, 2) * factor
            weights = np.exp(scores - scores.max(-1, keepdims=True))
            mixed = weights / weights.sum(-1, keepdims=True) @ held_values[:, : place + 1]
            y[sequence, :, token] = mixed.reshape(-1, head_dim)
    return narrow(widen(y.swapaxes(1, 2) if key is None else y), spec.dtype).reshape(spec.shape)
