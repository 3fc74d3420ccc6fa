import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ms_ops._core import formats
from ms_ops._core.dtypes import CODE_TYPES, FLOAT8S, FLOATS, NUMPY_TYPES
from ms_ops._core.option import QUANT_MODES, REDUCED_AXES
from ms_ops._core.shape import Shape
from ms_ops._ops.cases import EPSILON, OTHER_SHAPES, RAGGED, Bound, Case, Target, floats, wide

TARGETS = (
    Target("symmetric, bfloat16 [8192, 8192]", "dynamic_quant x=bfloat16:8192x8192 symmetric=true", 140),
    Target("asymmetric, bfloat16 [8192, 8192]", "dynamic_quant x=bfloat16:8192x8192", 155),
    Target("symmetric, float16 [363, 367, 373]", "dynamic_quant x=float16:363x367x373 symmetric=true", 170),
)


def cases() -> Iterator[Case]:
    def case(dtype: str, shape: Shape, *more: Any, quick: bool = False, **options: Any) -> Case:
        return Case("dynamic_quant", (floats(shape, dtype), *more), options, quick)

    for mode, symmetric, code in itertools.product(QUANT_MODES, (False, True), CODE_TYPES):
        quick = code == ("int4" if symmetric else "int8")
        x = floats(RAGGED, "float16")
        yield Case("dynamic_quant", (x,), {"dtype": code, "symmetric": symmetric, "mode": mode}, quick)
    yield Case("dynamic_quant", (floats(RAGGED, "float16"),), {"dtype": "hifloat8", "dtype_max": 56.0})
    rows, columns = RAGGED
    for dtype, smooth_type in itertools.product(FLOATS, FLOATS):
        smooth = floats((columns,), smooth_type, 0.5, 2)
        yield case(dtype, RAGGED, smooth, quick=dtype == smooth_type == "float16")
    yield case("float16", RAGGED, floats((rows,), "float16", 0.5, 2), mode="perchannel")
    for mode, index_type in itertools.product(QUANT_MODES[:2], ("int32", "int64")):
        groups = (floats((3, columns), "float16", 0.5, 2), np.array([5, 5, rows], index_type))
        yield case("float16", RAGGED, *groups, mode=mode, quick=(mode, index_type) == ("pertoken", "int32"))
    for shape, mode in itertools.product(OTHER_SHAPES, QUANT_MODES):
        yield case("float32", shape, mode=mode)


def tolerance(case: Case, got: Sequence[Any], wanted: Sequence[Any], on_device: bool) -> list[Bound]:
    """A device's division may be inexact, so there the results are compared after dequantizing.

    They may be one step apart, plus 4 ulp of the largest magnitude that shares the scale.
    """
    if not on_device:
        return []
    code_type = case.options.get("dtype", "int8")
    axis = REDUCED_AXES[case.options.get("mode", "pertoken")]

    def unpacked(y: np.ndarray, *parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        y = formats.unpack_int4(y) if code_type == "int4" else y
        return wide(y), *(np.expand_dims(wide(one), axis or 0) for one in parameters)

    y, scale, offset = unpacked(*got)
    restored = (y - offset) * scale
    y, scale, offset = unpacked(*wanted)
    values = (y - offset) * scale
    slack = _step(y, code_type) * scale + 4 * EPSILON * np.abs(values).max(axis, keepdims=True, initial=0)
    return [Bound(restored, values, slack, "after dequantizing, ")]


def _step(y: np.ndarray, code_type: str) -> np.ndarray | float:
    """The distance from each code to the farther of its neighbours."""
    if code_type not in FLOAT8S:
        return 1
    every = np.arange(256, dtype=np.uint8)
    is_hifloat8 = code_type == "hifloat8"
    values = wide(formats.decode_hifloat8(every) if is_hifloat8 else every.view(NUMPY_TYPES[code_type]))
    magnitudes = np.unique(np.abs(values[np.isfinite(values)]))
    gaps = np.diff(magnitudes)
    return gaps[np.minimum(np.searchsorted(magnitudes, np.abs(y)), len(gaps) - 1)]
