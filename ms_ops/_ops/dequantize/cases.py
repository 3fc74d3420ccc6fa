import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core.dtypes import FLOATS
from ms_ops._ops.cases import (
    EPSILON,
    OTHER_SHAPES,
    RAGGED,
    Bound,
    Case,
    Target,
    floats,
    integers,
    one_rounding,
)
from ms_ops._ops.dequantize.declaration import CONVENTIONS, MODES

TARGETS = (
    Target(
        "int8 [8192, 8192] to float32",
        "dequantize x=int8:8192x8192 min_range=-1 max_range=1",
        least_tb_per_s=1.35,
    ),
)


def cases() -> Iterator[Case]:
    for dtype, mode, convention in itertools.product(("int8", "uint8", "int32"), MODES, CONVENTIONS):
        quick = dtype == "int8" and convention == ("tensorflow" if mode == "SCALED" else "cann")
        options = {"mode": mode, "convention": convention}
        yield Case("dequantize", (integers(RAGGED, dtype), -10.0, 2.25), options, quick)
    rows, columns = RAGGED
    for shape, dtype in itertools.product([(columns,), (rows, 1), RAGGED], FLOATS):
        ranges = (floats(shape, "float32", -8, -1), floats(shape, "float32", 1, 8))
        quick = (shape, dtype) == ((columns,), "float32")
        yield Case("dequantize", (integers(RAGGED, "int8"), *ranges), {"dtype": dtype}, quick)
    for shape in OTHER_SHAPES:
        yield Case("dequantize", (integers(shape, "uint8"), -1.0, 3.0))


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    """A device's division may be inexact: allow 4 ulp of the range's magnitude, which gives the step."""
    slack = 4 * EPSILON * (np.abs(case.inputs[1]) + np.abs(case.inputs[2])) + one_rounding(wanted[0])
    return [Bound(got[0], wanted[0], slack)] if on_device else []
