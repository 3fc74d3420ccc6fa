import itertools

import numpy as np
import pytest

from tests.draws import Draw

GRANULARITIES = ("tensor", "channel", "group", "group per batch")
BOUNDARIES = [(3, 40002), (9001, 6), (130, 1026), (2, 257, 256), (401, 374)]


def check(backend, draw, row, stored_shape, granularity, transpose, int4=None, group_size=None, flavour=None):
    container, scale_type, _, out_type = row
    int4 = container in ("int32", "int4") or (container == "int8" and (draw.flip() if int4 is None else int4))
    shape = (*stored_shape[:-1], stored_shape[-1] * (8 if container == "int32" else 2 if int4 else 1))
    channels, depth = shape[-2:] if transpose else shape[-2:][::-1]
    if granularity in ("tensor", "channel"):
        scale_shape = (channels,) if granularity == "channel" else draw.pick(((), (1,), (1, 1)))
        group_size = None
    else:
        group_size = group_size or draw.pick((1, 2, 3, 8, 31, 32, 64, 100, 128, depth or 1, depth + 5))
        groups = -(-depth // group_size)
        leading = shape[:-2] if granularity == "group per batch" else ()
        scale_shape = (*leading, channels, groups) if transpose else (*leading, groups, channels)
        if depth % group_size == 0 and draw.flip():
            group_size = None
    backend.check(
        "anti_quant",
        draw.values(stored_shape, container),
        draw.floats(scale_shape, scale_type, flavour),
        draw.floats(scale_shape, scale_type, flavour) if draw.flip() else None,
        transpose=transpose,
        group_size=group_size,
        src_dtype="int4" if int4 else container,
        dtype=out_type,
    )


@pytest.mark.slow_with("ascend950")
def test_equals_the_reference_for_every_dtype_row_and_tiling_key(backend):
    draw = Draw(1, backend.keeps_non_finite)
    rows = backend.rows("anti_quant")
    for row in rows:
        check(backend, draw, row, (5, 18), "group", draw.flip())
        for granularity in GRANULARITIES:
            check(backend, draw, row, draw.shape(2), granularity, draw.flip())
    row = ("int8", "float32", "float32", "float16")
    for shape, transpose, int4 in itertools.product(BOUNDARIES, (False, True), (False, True)):
        for granularity, group_size in (("channel", None), ("group", 128), ("group per batch", 3)):
            check(backend, draw, row, shape, granularity, transpose, int4, group_size, "normal")
    backend.assert_covered("anti_quant")


def test_numbers_and_vectors(backend):
    assert backend.check("anti_quant", np.int8([2, -4]), np.float16([0.5])).tolist() == [1, -2]
    assert backend.check("anti_quant", np.int8([2, -4]), np.float16([0.5, 2])).tolist() == [1, -8]
    y = backend.check("anti_quant", np.int8([2, -4]), np.float64(0.1), 1)
    assert y.dtype == np.float16 and y.tolist() == np.float16([0.3, -0.3]).tolist()


def test_every_group_has_its_own_scale(backend):
    y = backend.call("anti_quant", np.ones((512, 32), np.int8), np.float16([[1] * 32, [2] * 32]))
    assert (y[:256] == 1).all() and (y[256:] == 2).all()
