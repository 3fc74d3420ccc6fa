import math
from typing import Any

from ms_ops._core import attribute, option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.shape import UNKNOWN_DIM, Shape, Spec, Verdict, with_tail

_OP = "cache_attention"
MOST_HEAD_DIM, MOST_GROUPS = 1024, 32


def _read(query: Any, key: Any, value: Any, *others: Any) -> dict[str, Any]:
    *_, scale, src_dtype = others
    if (key is None) != (value is None):
        raise ValueError(f"{_OP}: one of key and value is None; both must be given, or both lie in query")
    factor = 0.0 if scale is None else option.number(_OP, "scale", scale)
    if not math.isfinite(factor):
        raise ValueError(f"{_OP}: scale is {scale}; it must be finite")
    code_type = option.dtype(_OP, "src_dtype", "int8" if src_dtype is None else src_dtype, ("int8", "int4"))
    return {"int4": code_type == "int4", "has_scale": scale is not None, "scale": factor}


def _check_cache(verdict: Verdict, call: Any) -> int:
    """Returns the size of a head."""
    stored, groups = call.key_codes.from_end(1), call.key_scale.from_end(1)
    head_dim = stored * (2 if call.int4 and stored > 0 else 1)
    if head_dim == 0 or head_dim > MOST_HEAD_DIM or call.key_codes.from_end(3) == 0:
        verdict.refuse_shape("key_codes", call.key_codes, f"hold heads of 1 to {MOST_HEAD_DIM} values")
    if groups == 0 or groups > MOST_GROUPS or (min(stored, groups) > 0 and stored % groups):
        verdict.refuse_shape(
            "key_scale", call.key_scale, f"cut a head into 1 to {MOST_GROUPS} groups of whole bytes"
        )
    if call.has_rotary:
        needed = call.key_codes.from_end(2), 2, head_dim
        verdict.need_shape("rotary", call.rotary, needed, "the cosines and the sines of each position")
        if head_dim > 0 and head_dim % 2:
            verdict.refuse_shape("rotary", call.rotary, "have an even last axis")
    return head_dim


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    query: Spec = call.query
    head_dim = _check_cache(verdict, call)
    batch, heads = call.key_codes.from_end(4), call.key_codes.from_end(3)
    verdict.need_rank("positions", call.positions, 1, 2)
    tokens = call.positions.from_end(1)
    if len(call.positions.shape) == 2:
        verdict.need_shape("positions", call.positions, (batch, tokens), "a row for each sequence")

    if call.has_key:
        verdict.need_rank("query", query, 4, 4)
        verdict.need_shape(
            "query", query, (batch, query.from_end(3), tokens, head_dim), "heads for each position"
        )
        for name in ("key", "value"):
            needed = batch, heads, tokens, head_dim
            verdict.need_shape(name, getattr(call, name), needed, "a head for each position")
        if min(query.from_end(3), heads) >= 0 and (query.from_end(3) == 0 or query.from_end(3) % heads):
            verdict.refuse_shape("query", query, f"have a multiple of the cache's {heads} heads")
        return {"y": query.shape}

    verdict.need_rank("query", query, 2, 3)
    width = query.from_end(1)
    leading = (tokens,) if len(query.shape) == 2 and batch in (1, UNKNOWN_DIM) else (batch, tokens)
    verdict.need_shape("query", query, (*leading, width), "a row for each position")
    if min(width, heads, head_dim) < 0:
        return {"y": with_tail(query.shape, 1, UNKNOWN_DIM)}
    if width % (heads * head_dim) or width < 3 * heads * head_dim:
        need = f"end in the queries, the keys and the values: 3 or more times {heads * head_dim}"
        verdict.refuse_shape("query", query, need)
    return {"y": with_tail(query.shape, 1, width - 2 * heads * head_dim)}


OPERATOR = Operator(
    _OP,
    dtypes={"Q": FLOATS, "K": FLOATS, "V": FLOATS, "P": ("int32", "int64")},
    inputs={
        "query": Input("Q"),
        "key": Input("K", flag="has_key"),
        "value": Input("V", flag="has_value"),
        "positions": Input("P"),
        "key_codes": Input("int8", "B H L W", updated=True),
        "key_scale": Input("float32", "B H L G", "groups for each head of key_codes", updated=True),
        "key_offset": Input("float32", "B H L G", "the shape of key_scale", updated=True),
        "value_codes": Input("int8", "B H L W", "the shape of key_codes", updated=True),
        "value_scale": Input("float32", "B H L G", "the shape of key_scale", updated=True),
        "value_offset": Input("float32", "B H L G", "the shape of key_scale", updated=True),
        "rotary": Input("float32", flag="has_rotary"),
    },
    options={"int4": attribute.flag(), "has_scale": attribute.flag(), "scale": attribute.number()},
    outputs={"y": Output("Q")},
    read=_read,
    rule=_rule,
)
