import numpy as np

import ms_ops
from tests.draws import CODES, X, ones


def weight_only(x, weight, scale, offset, bias):
    return ms_ops.quant_matmul(x, weight, scale, offset, bias, src_dtype="int4")


def int8_experts(x, weight, scale, token_scale, group_index):
    return ms_ops.quant_matmul(x, weight, scale, token_scale=token_scale, group_index=group_index)


EXACT = False
CALLS = {
    weight_only: lambda draw, rows, columns: (
        draw.whole(rows, columns),
        draw.values((3, columns // 2), "int8"),
        draw.whole(3, 2),
        draw.whole(3, 2),
        draw.whole(3),
    ),
    int8_experts: lambda draw, rows, columns: (
        draw.values((rows, columns), "int8"),
        draw.values((2, 3, columns), "int8"),
        draw.whole(2, 3),
        draw.whole(rows),
        np.int32([rows // 2, rows]),
    ),
}

OP, DEEP = "quant_matmul", ones(1, 2**17, dtype="int8")
EXPERTS = (X, ones(2, 4, 6, dtype="int8"), ones(2, 4), None, None, None)
REFUSALS = [
    (OP, (X.astype(np.int32), CODES, ones(4)), {}, TypeError, "x has dtype int32"),
    (OP, (X, X, ones(4)), {}, TypeError, "weight has dtype float32; it must be int8"),
    (OP, (X, CODES, CODES[:, 0].copy()), {}, TypeError, "scale has dtype int8"),
    (OP, (X, CODES, ones(4)), {"src_dtype": "hifloat8"}, TypeError, "src_dtype is hifloat8"),
    (OP, (X, CODES, ones(4)), {"src_dtype": "int4"}, ValueError, "x has shape [4, 6]; it must be [4, 12]"),
    (OP, (X, CODES, ones(6)), {}, ValueError, "scale has shape [6]; it must be [4], one per channel"),
    (OP, (X, CODES, ones(4, 4)), {}, ValueError, "a number of groups that divides K = 6"),
    (
        OP,
        (X, CODES, ones(4, 1)),
        {"group_size": 4},
        ValueError,
        "it must be [4, 2], one per channel and group",
    ),
    (OP, (X, CODES, ones(4), ones(4, 1)), {}, ValueError, "offset has shape [4, 1]; it must be [4]"),
    (OP, (X, CODES, ones(4), None, ones(6)), {}, ValueError, "bias has shape [6]; it must be [4]"),
    (OP, (X, CODES, ones(4), None, None, ones(4)), {}, ValueError, "token_scale is given; it must be None"),
    (OP, (CODES, CODES, ones(4), None, None, ones(4, 1)), {}, ValueError, "token_scale has shape [4, 1]"),
    (
        OP,
        (X, CODES, ones(4), *[None] * 7, ones(4)),
        {},
        ValueError,
        "smooth_scales has shape [4]; it must be [6]",
    ),
    (
        OP,
        (CODES, CODES, ones(4), *[None] * 7, ones(6)),
        {},
        ValueError,
        "smooth_scales is given; it must be None",
    ),
    (OP, (DEEP, DEEP, ones(1)), {}, ValueError, "a last axis of at most 131071 for int8"),
    (OP, (*EXPERTS, None), {}, ValueError, "weight has shape [2, 4, 6]; it must have rank 2"),
    (OP, (*EXPERTS, np.int32([4])), {}, ValueError, "group_index has shape [1]; it must be [2]"),
]


def doubtful(pool):
    base, experts = pool.base, pool.pick([(), (), (2,)])
    channels = (*experts, 2)
    weight = pool.array(pool.maybe((*channels, *base[-1:]))).astype(np.int8)
    scale = pool.array(pool.pick([channels, (*channels, 1), (*channels, 2), None]))
    offset, bias = (pool.maybe(pool.array(pool.maybe(shape))) for shape in (scale.shape, channels))
    ends = np.int32([0, *base[:1]]) if experts else None
    return OP, (ones(*base), weight, scale, offset, bias, None, ends, pool.pick([None, None, 2]))
