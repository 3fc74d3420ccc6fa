import itertools
import math

import numpy as np
import pytest

import ms_ops
from ms_ops import reference
from ms_ops._core.dtypes import CODE_TYPES
from tests.backends import Stored, tensor, wide
from tests.draws import Draw

MODES = ("pertoken", "pertensor", "perchannel")
# Either side of each reduction level, stride limit and tile, then the shapes that several cores share.
BOUNDARIES = {
    "pertoken": [
        *[(3, width + side) for width in (64, 512, 1984, 4096, 16320, 16384) for side in (-2, 0, 2)],
        *[(9000, 0), (48 * 255 + 1, 6), (401, 373), (66, 60002), (1, 70002)],
    ],
    "pertensor": [(2, 8191), (2, 8192), (3, 5462), (131, 1001), (0, 4)],
    "perchannel": [(64, 70, 130), (50, 300, 6), (9001, 3), (2, 1500, 198), (3, 1026), (2, 0, 6)],
}


def check(backend, draw, row, shape, mode, smoothing, code_type=None, flavour=None):
    x_type, smooth_type, group_type, stored_type = row[:4]
    code_type = code_type or (draw.pick(("int8", "int4")) if stored_type == "int8" else stored_type)
    if code_type == "int4":
        shape = (*shape[:-1], shape[-1] + shape[-1] % 2)
    smooth = group_index = None
    if smoothing == "experts":
        experts = draw.pick((1, 2, 5, 70))
        group_index = draw.group_index(experts, math.prod(shape[:-1]), group_type)
        smooth = draw.floats(
            (experts if shape[-1] < 5000 else min(experts, 3), shape[-1]), smooth_type, flavour
        )
        group_index = group_index[-len(smooth) :]
    elif smoothing == "shared":
        smooth = draw.floats(shape[-2 if mode == "perchannel" else -1], smooth_type, flavour)
    options = {"dtype": code_type, "symmetric": draw.flip(), "mode": mode}
    if code_type == "hifloat8":
        options["dtype_max"] = draw.pick((None, 15, 224.0, 0.3))
    backend.check("dynamic_quant", draw.floats(shape, x_type, flavour), smooth, group_index, **options)


def draw_smoothing(draw, mode):
    return draw.pick((None, "shared") if mode == "perchannel" else (None, "shared", "experts"))


def test_equals_the_reference_for_every_dtype_row_and_tiling_key(backend):
    draw = Draw(1, backend.keeps_non_finite)
    rows = backend.rows("dynamic_quant")
    for row in rows:
        check(backend, draw, row, (5, 34), "pertoken", "experts")
        for mode in MODES * (3 if len(rows) < 20 else 1):
            check(backend, draw, row, draw.shape(2), mode, draw_smoothing(draw, mode))
    for mode, shapes in BOUNDARIES.items():
        for shape in shapes:
            check(backend, draw, draw.pick(rows), shape, mode, draw_smoothing(draw, mode), flavour="wide")
    backend.assert_covered("dynamic_quant")


def test_worked_row(backend):
    y, scale, offset = backend.call("dynamic_quant", np.float32([[1, 2, 3, 4]]))
    assert y.tolist() == [[-128, -43, 42, 127]]
    np.testing.assert_allclose([scale[0], offset[0]], [3 / 255, -213], rtol=1e-6)


def test_zero_and_constant_rows_are_finite_and_invert(backend):
    x = np.repeat(np.float32([[0], [3.5], [-7e-20], [1e26]]), 32, axis=1)
    code_types = [name for name in CODE_TYPES if backend.has(name)]
    for code_type, symmetric in itertools.product(code_types, (False, True)):
        y, scale, offset = ms_ops.dynamic_quant(tensor(x), dtype=code_type, symmetric=symmetric)
        assert np.isfinite([scale.asnumpy(), offset.asnumpy()]).all()
        back = ms_ops.dynamic_dequant(y, scale, offset, code_type).asnumpy()
        assert (np.abs(back - x) <= np.maximum(4 * np.spacing(np.abs(x)), 1e-9)).all(), (code_type, symmetric)
        if symmetric:
            assert not wide(ms_ops.to_numpy(y))[0].any()


def test_a_non_finite_row_leaves_the_others_alone(backend):
    x = Draw(2).floats((5, 67), "float32", "normal")
    x[1, 66], x[3, 0] = np.nan, np.inf
    _, scale, _ = backend.check("dynamic_quant", x, symmetric=True)
    assert np.isfinite(scale[::2]).all()


def test_group_index_holds_cumulative_ends(backend):
    x, smooth = np.ones((3, 2), np.float32), np.float32([[1, 1], [2, 2], [4, 4]])
    _, scale, _ = backend.call("dynamic_quant", x, smooth, np.int32([1, 1, 3]), symmetric=True)
    np.testing.assert_allclose(scale, np.float32([1, 4, 4]) / np.float32(127), rtol=2e-7)


@pytest.mark.cpu_device
@pytest.mark.parametrize("ends", [[1, 0, 2], [1, 1, 2], [1, 2, 4], [-1, 2, 3], [0, 2**40, 3]])
def test_a_bad_group_index_is_named(cpu_or_910b, ends):
    arguments = np.ones((3, 2), np.float32), np.ones((3, 2), np.float32), np.int64(ends)
    with pytest.raises(ValueError, match="group_index") as expected:
        reference.dynamic_quant(*arguments)
    with pytest.raises(RuntimeError) as raised:
        cpu_or_910b.call("dynamic_quant", *arguments)
    assert str(expected.value) in str(raised.value)


def test_scale_keeps_axes_of_one(backend):
    assert backend.call("dynamic_quant", np.ones((2, 1, 8), np.float32))[1].shape == (2, 1)


def test_dynamic_dequant_equals_the_reference(backend):
    draw = Draw(3, backend.keeps_non_finite)
    code_types = [name for name in CODE_TYPES if backend.has(name)]
    for code_type, mode, _ in itertools.product(code_types, MODES, range(3)):
        y = draw.values(draw.shape(2), "int8" if code_type == "int4" else code_type)
        stored = (y.array if isinstance(y, Stored) else y).shape
        values = (*stored[:-1], stored[-1] * (2 if code_type == "int4" else 1))
        shape = {"pertoken": values[:-1], "pertensor": (1,), "perchannel": values[:-2] + values[-1:]}[mode]
        offset = draw.floats(shape, "float32") if draw.flip() else None
        dtype = draw.pick(("float32", "float16"))
        backend.check("dynamic_dequant", y, draw.floats(shape, "float32"), offset, code_type, mode, dtype)
