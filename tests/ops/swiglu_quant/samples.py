import numpy as np

import ms_ops
from tests.draws import X, ones


def gate_by_expert(x, smooth_scales, group_index):
    return ms_ops.swiglu_quant(x, smooth_scales, group_index)


EXACT = False
CALLS = {
    gate_by_expert: lambda draw, rows, columns: (
        draw.whole(rows, columns),
        draw.whole(2, columns // 2),
        np.int32([rows // 2, rows]),
    )
}
OP = "swiglu_quant"
REFUSALS = [
    (OP, (X, ones(6)), {}, ValueError, "smooth_scales has shape [6]; it must be [3]"),
    (OP, (X, None, np.int32([4])), {}, ValueError, "group_index needs smooth_scales"),
    (
        OP,
        (X, ones(3), np.int32([4])),
        {},
        ValueError,
        "it must be [1, 3], a row for each entry of group_index",
    ),
]


def doubtful(pool):
    base, experts = pool.base, pool.pick([(), (2,)])
    factors = pool.maybe(pool.array(pool.maybe((*experts, *(one // 2 for one in base[-1:])))))
    ends = np.int32([0, pool.pick([np.prod(base[:-1]), 1])]) if experts and factors is not None else None
    return OP, (ones(*base), factors, ends)
