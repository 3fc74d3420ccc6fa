import itertools
from collections.abc import Iterator

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape
from ms_ops._ops.cases import OTHER_SHAPES, RAGGED, Case, Target, floats, integers

TARGETS = (
    Target(
        "float16 [8192, 8192], bool mask",
        "masked_scale x=float16:8192x8192 mask=bool:8192x8192 scale=2",
        least_tb_per_s=1.35,
    ),
)


def cases() -> Iterator[Case]:
    def mask(shape: Shape, dtype: str) -> np.ndarray:
        if dtype == "bool":
            return integers(shape, "int8") > 0
        return floats(shape, dtype, -1, 1) if dtype in FLOATS else integers(shape, dtype)

    for dtype, mask_type in itertools.product(FLOATS, ("bool", "uint8", "int8", *FLOATS)):
        quick = (dtype, mask_type) in (("float16", "bool"), ("bfloat16", "uint8"))
        yield Case("masked_scale", (floats(RAGGED, dtype), mask(RAGGED, mask_type), 1.1), quick=quick)
    for shape in OTHER_SHAPES:
        yield Case("masked_scale", (floats(shape, "float16"), mask(shape, "bool"), 2))
