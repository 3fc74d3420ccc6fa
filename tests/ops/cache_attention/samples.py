import numpy as np

import ms_ops
from ms_ops._ops.cache_attention.cases import filled_cache, rotations
from tests.draws import ones


def attention(query, key, value, positions, codes, scale, offset, value_codes, value_scale, value_offset):
    return ms_ops.cache_attention(
        query, key, value, positions, codes, scale, offset, value_codes, value_scale, value_offset
    )


def operands(
    draw, batch, heads, ratio, tokens, max_length, head_dim, groups=1, dtype="float32", codes="int8"
):
    """Each sequence's tokens end at a position of their own, and the first sequence's at the last."""
    ends = np.r_[max_length, draw.rng.integers(tokens, max_length + 1, batch)][:batch, None]
    new = (
        draw.floats((batch, count, tokens, head_dim), dtype, "normal")
        for count in (heads * ratio, heads, heads)
    )
    cache = filled_cache((batch, heads, max_length), head_dim, groups, codes)
    return *new, np.int32(ends - tokens + np.arange(tokens)), *cache


EXACT = False
UPDATES = True
CALLS = {attention: lambda draw, rows, columns: operands(draw, rows, 2, 2, 2, 70, min(columns, 80))}

OP, NEW, AT = "cache_attention", ones(1, 2, 1, 4), np.int32([0])
CACHE = filled_cache((1, 2, 5), 4, 1, "int8")
REFUSALS = [
    (OP, (ones(1, 3, 1, 4), NEW, NEW, AT, *CACHE), {}, ValueError, "have a multiple of the cache's 2 heads"),
    (OP, (NEW, NEW, None, AT, *CACHE), {}, ValueError, "one of key and value is None"),
    (OP, (ones(1, 16), None, None, AT, *CACHE), {}, ValueError, "3 or more times 8"),
    (
        OP,
        (NEW, NEW, NEW, AT, *filled_cache((1, 2, 5), 4, 3, "int8")),
        {},
        ValueError,
        "groups of whole bytes",
    ),
    (OP, (NEW, NEW, NEW, AT, *CACHE, rotations(4, 4)), {}, ValueError, "it must be [5, 2, 4]"),
    (OP, (NEW, NEW, NEW, AT, *CACHE), {"scale": np.inf}, ValueError, "scale is inf; it must be finite"),
]


def doubtful(pool):
    batch, heads, head_dim = (1, 1, 1, *pool.base)[-3:]
    new = (batch, heads, 1, head_dim)
    given = [pool.array(pool.pick([new, new, new, None])) for _ in range(3)]
    if pool.pick([False, True]):
        given = [
            ones(*pool.pick([(batch, 1), (1,), (2,)]), pool.pick([2, 3, 4]) * heads * head_dim),
            None,
            None,
        ]
    positions = np.zeros(pool.pick([(1,), (1,), (batch, 1), (2,), ()]), np.int32)
    return OP, (*given, positions, *filled_cache((batch, heads, 2), head_dim, pool.pick([1, 1, 2]), "int8"))
