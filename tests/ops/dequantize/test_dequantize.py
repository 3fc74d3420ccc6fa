import itertools

import numpy as np

from tests.draws import Draw

FORMULAS = list(itertools.product(("MIN_COMBINED", "MIN_FIRST", "SCALED"), ("cann", "tensorflow")))
# The shapes of x, min_range and max_range.
BOUNDARIES = [
    ((48 * 9000 + 3,), (), ()),
    ((3, 40001), (3, 1), (3, 1)),
    ((131, 1025), (1025,), (1025,)),
    ((9001, 5), (9001, 1), (5,)),
    ((67, 373), (67, 373), (1,)),
    ((2, 3, 2, 3, 2, 3, 2, 3), (2, 1, 2, 1, 2, 1, 2, 1), (3, 1, 3, 1, 3, 1, 3)),
    ((), (1,), ()),
]


def broadcastable(draw, shape):
    return tuple(extent if draw.flip() else 1 for extent in shape[draw.rng.integers(len(shape) + 1) :])


def check(backend, draw, row, shapes, formula, flavour=None):
    lo, hi = (draw.floats(shape, "float32", flavour) for shape in shapes[1:])
    backend.check("dequantize", draw.values(shapes[0], row[0]), lo, hi, *formula, row[-1])


def test_equals_the_reference_for_every_dtype_row_and_tiling_key(backend):
    draw = Draw(1, backend.keeps_non_finite)
    rows = backend.rows("dequantize")
    for row, formula in itertools.product(rows, FORMULAS):
        for shape in ((3, 17), draw.shape(0)):
            shapes = (shape, broadcastable(draw, shape), broadcastable(draw, shape))
            # On 310P, a step that overflows on the way to a finite result is unspecified too.
            check(backend, draw, row, shapes, formula, None if backend.keeps_non_finite else "wide")
    for shapes, formula in itertools.product(BOUNDARIES, FORMULAS[1:4]):
        check(backend, draw, draw.pick(rows), shapes, formula, "normal")
    backend.assert_covered("dequantize")


def test_min_first_of_an_empty_range_is_its_bound(backend):
    for dtype, convention in itertools.product((np.int8, np.uint8, np.int32), ("cann", "tensorflow")):
        bound = np.float32([[2.5], [0], [-1]])
        y = backend.check("dequantize", np.full((3, 9), 5, dtype), bound, bound, "MIN_FIRST", convention)
        assert (y == bound).all()


def test_min_first_rounds_ties_away_from_zero(backend):
    for lo, convention in itertools.product((-0.5, 0.5, -2.5, 1.5), ("cann", "tensorflow")):
        y = backend.check("dequantize", np.uint8([0]), lo, lo + 255, "MIN_FIRST", convention)
        assert y[0] == lo + np.sign(lo) / 2


def test_the_conventions_differ(backend):
    def both(*arguments):
        return [backend.check("dequantize", *arguments, name)[0] for name in ("cann", "tensorflow")]

    np.testing.assert_allclose(both(np.int8([-128]), -10, 2, "SCALED"), [-2.016, -10], atol=1e-3)
    np.testing.assert_allclose(both(np.uint8([128]), -1, 1, "MIN_FIRST"), [0, 0.00784], atol=1e-5)
