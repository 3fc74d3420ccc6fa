"""quant_matmul's kernel on the calls that reach each route, and that use each buffer more than once."""

import inspect
from typing import NamedTuple

import numpy as np
import pytest

import ms_ops
from ms_ops._core import chips
from ms_ops._ops.cases import Bound, Case
from ms_ops._ops.quant_matmul.cases import tolerance
from ms_ops._tools.timing.calls import Call
from ms_ops._tools.verify.compare import excess, expected
from ms_ops.sim import _operators
from tests.draws import Draw

CHIPS = ["ascend310p", "ascend910b", "ascend950"]


class Shape(NamedTuple):
    x_type: str
    rows: int
    depth: int
    channels: int
    features: str = ""  # Any of int4, offset, bias, token_scale and smooth.
    group_size: int | None = None
    ends: tuple[int, ...] = ()
    dtype: str | None = None


SHAPES = {
    "one value": Shape("int8", 1, 1, 1),
    "exact, ragged": Shape("int8", 37, 333, 211, "bias token_scale"),
    "exact, many slabs": Shape("int8", 3, 9001, 40, dtype="float16"),
    "exact, int4": Shape("int8", 5, 1030, 50, "int4 token_scale"),
    "many tiles to a core": Shape("int8", 1, 40, 1, "bias token_scale", ends=(0,) * 200),
    "several parts to a tile": Shape("int8", 1030, 32, 1040, "bias token_scale"),
    "two digits": Shape("float16", 19, 700, 100, "offset bias"),
    "four digits": Shape("float32", 3, 4500, 33, "int4 offset"),
    "several rows to a core": Shape("float32", 200, 70, 17),
    "several chunks to a core": Shape("float16", 65, 8300, 16, "smooth"),
    "a stride past 16 bits": Shape("float32", 2, 66000, 3),
    "too deep for int32": Shape("float16", 1, 2**17 + 2, 2),
    "groups": Shape("float16", 2, 1100, 70, "offset bias", 128),
    "many batches": Shape("float16", 4, 8230, 400, "int4 offset bias", 32),
    "many batches, and nothing after": Shape("int8", 9, 9000, 300, "", 32),
    "groups of several steps": Shape("int8", 2, 3000, 20, "", 1024),
    "int4 widened": Shape("float16", 2, 1300, 70, "int4 offset bias", 96),
    "smoothed groups": Shape("float32", 3, 322, 18, "int4 offset smooth", 64),
    "halves": Shape("float16", 40, 1200, 70, "int4 offset bias", 32),
    "halves by 64": Shape("float16", 70, 2200, 40, "", 64),
    "halves by 8": Shape("float16", 3, 1300, 40, "offset", 24),
    "two terms": Shape("int8", 1, 2100, 45, "offset token_scale", 48),
    "three terms": Shape("float32", 9, 1100, 20, "offset", 7),
    "smoothed halves": Shape("float16", 70, 90, 9, "int4 smooth", 6),
    "experts": Shape("float16", 70, 130, 50, "offset bias smooth", ends=(0, 60, 60, 61, 70)),
    "many panels to a core": Shape("float32", 1, 70, 20, "int4 offset", 10, ends=(0,) * 150),
    "no depth": Shape("float32", 300, 0, 700, "bias", ends=(100, 100, 300)),
}


def case_of(shape):
    """Ends that are all 0 stand for a token to each expert."""
    draw, features = Draw(0), shape.features.split()
    ends = shape.ends if any(shape.ends) else range(1, len(shape.ends) + 1)
    rows, experts = (ends[-1], (len(ends),)) if ends else (shape.rows, ())
    channels = (*experts, shape.channels)
    scales = (*channels, -(-shape.depth // shape.group_size)) if shape.group_size else channels

    def given(feature, size):
        return draw.floats(size, "float32", "normal") / np.float32(30) if feature in features else None

    inputs = (
        draw.values((rows, shape.depth), shape.x_type, "normal"),
        draw.values((*channels, shape.depth // (2 if "int4" in features else 1)), "int8"),
        draw.floats(scales, "float32", "normal") / np.float32(1e6),
        given("offset", scales),
        given("bias", channels),
        given("token_scale", (rows,)),
        np.int32(ends) if ends else None,
    )
    options = {"group_size": shape.group_size, "src_dtype": "int4" if "int4" in features else None}
    options |= {"dtype": shape.dtype, "smooth_scales": given("smooth", (*experts, shape.depth))}
    return Case("quant_matmul", inputs, options)


def run(case, chip):
    arguments = inspect.signature(ms_ops.quant_matmul).bind(*case.inputs, **case.options).arguments
    op_type, inputs, attributes = Call("quant_matmul", arguments).lowered()
    (y,), launch = _operators.run(op_type, chip, inputs, attributes)
    return y, launch


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("name", SHAPES)
def test_it_keeps_the_bounds(chip, name):
    case = case_of(SHAPES[name])
    (y, _), (wanted,) = run(case, chip), expected(case)
    assert y.dtype == wanted.dtype
    (bound,) = tolerance(case, [y], [wanted], False) or [Bound(y, wanted, 0)]
    assert not excess(bound)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("ends", [[1, 0, 2], [1, 1, 2], [1, 1, 4], [-1, 1, 3], [1, 2**32 + 1, 3]])
def test_where_nothing_can_raise_bad_ends_give_nan(chip, ends):
    case = case_of(Shape("float16", 3, 8, 40, "bias", ends=(1, 2, 3)))
    y, _ = run(Case(case.function, (*case.inputs[:-1], np.int64(ends)), case.options), chip)
    assert np.isnan(y).all()


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("group_size", [None, 5])
@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_any_magnitude_keeps_its_precision(chip, group_size, scale):
    case = case_of(Shape("float32", 2, 40, 3, "", group_size))
    x, weight, scales, *others = case.inputs
    inputs = (x / np.float32(scale), weight, scales * np.float32(scale), *others)
    np.testing.assert_allclose(
        run(Case(case.function, inputs, case.options), chip)[0],
        expected(case)[0],
        atol=2e-4 * np.abs(expected(case)[0]).max(),
    )


@pytest.mark.parametrize("chip", CHIPS)
def test_one_token_streams_the_weights_on_most_cores(chip):
    call = Call.parse("quant_matmul x=float16:1x4096 weight=int8:4096x4096 scale=float32:4096".split())
    op_type, inputs, attributes = call.lowered()
    cube_cores = chips.find(chip).cores // (1 if chip == "ascend310p" else 2)
    assert _operators.tile(op_type, chip, inputs, attributes).block_dim > 0.7 * cube_cores
