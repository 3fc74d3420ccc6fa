"""dynamic_quant's kernels on the simulator: every tiling key, and what only a device would meet."""

import math
from bisect import bisect
from dataclasses import dataclass, replace

import numpy as np
import pytest

from ms_ops import reference
from ms_ops._core import formats
from ms_ops._core.dtypes import DTYPES, NUMPY_TYPES
from ms_ops._core.option import QUANT_MODES
from ms_ops.sim import _operators
from tests.op_kernel.keys import keys_of

OP = "MsOpsDynamicQuant"
CHIPS = ("ascend310p", "ascend910b", "ascend950")
KEYS = keys_of("dynamic_quant")


@dataclass(frozen=True)
class Call:
    shape: tuple[int, ...]
    mode: str = "pertoken"
    symmetric: bool = False
    code: str = "int8"
    x_type: str = "float16"
    smooth_type: str | None = None
    ends: tuple[int, ...] | None = None
    index_type: str = "int32"
    dtype_max: float | None = None

    def draw(self):
        """Rows and columns differ in size and sign, so that a scale from the wrong one shows."""
        rng = np.random.default_rng(self.shape)
        x = rng.standard_normal(self.shape, np.float32) + rng.choice([-6, 0, 6], (*self.shape[:-1], 1))
        x *= rng.uniform(0.1, 8, (*self.shape[:-1], 1)) * rng.uniform(0.1, 8, self.shape[-1])
        length = self.shape[-2 if self.mode == "perchannel" else -1]
        smooth = rng.uniform(0.5, 2, (len(self.ends), length) if self.ends else length)
        return (
            x.astype(NUMPY_TYPES[self.x_type]),
            smooth.astype(NUMPY_TYPES[self.smooth_type]) if self.smooth_type else None,
            np.array(self.ends, self.index_type) if self.ends else None,
        )

    def arguments(self, x, smooth, ends):
        inputs = [
            x,
            np.ones(1, x.dtype) if smooth is None else smooth,
            np.ones(1, "int32") if ends is None else ends,
        ]
        code, mode = DTYPES.index(self.code), QUANT_MODES.index(self.mode) + 1
        attributes = [
            smooth is not None,
            ends is not None,
            code,
            self.symmetric,
            mode,
            self.dtype_max or 32768,
        ]
        return inputs, attributes

    def simulate(self, chip, x, smooth, ends):
        (y, scale, offset), launch = _operators.run(OP, chip, *self.arguments(x, smooth, ends), timing=None)
        return (formats.decode_hifloat8(y) if self.code == "hifloat8" else y, scale, offset), launch

    def check(self, chip, x, smooth=None, ends=None):
        outputs, launch = self.simulate(chip, x, smooth, ends)
        expected = reference.dynamic_quant(
            x, smooth, ends, self.code, self.symmetric, self.mode, self.dtype_max
        )
        for got, wanted in zip(outputs, expected, strict=True):
            np.testing.assert_array_equal(got.astype(np.float32), wanted.astype(np.float32), strict=True)
        return launch


# The same key on every chip. Most give a core several tiles, so that its buffers are used again.
ROUTES = [
    ("EMPTY", Call((9000, 0))),
    ("EMPTY", Call((2, 0, 5), "perchannel", symmetric=True)),
    ("EMPTY", Call((0, 3), "pertensor")),
    ("ROWS", Call((1, 1))),
    ("ROWS", Call((3, 2), code="int4", smooth_type="float32", ends=(1, 1, 3))),
    ("ROWS", Call((26000, 7), symmetric=True)),
    ("ROWS", Call((70001, 24), code="int4")),
    ("ROWS", Call((2100, 373))),
    ("ROWS", Call((1400, 509))),
    ("ROWS", Call((300, 1030), code="int4", symmetric=True, smooth_type="float16")),
    ("ROWS", Call((500, 130), smooth_type="float16", ends=(0, 3, 3, 4, 257, 500), index_type="int64")),
    ("ROWS", Call((140, 8192), x_type="float32")),
    ("ROWS", Call((5, 4099), smooth_type="float32")),
    ("REGIONS", Call((5, 7), "pertensor", symmetric=True)),
    ("REGIONS", Call((300, 10), "pertensor", code="int4", smooth_type="float16", ends=(1, 299, 300))),
    ("REGIONS", Call((66, 24577), x_type="float32", smooth_type="float32", ends=(1, 66))),
    ("REGIONS_SHARED", Call((1, 70001))),
    ("REGIONS_SHARED", Call((5, 50001), symmetric=True)),
    ("REGIONS_SHARED", Call((3001, 373), "pertensor", symmetric=True)),
    ("REGIONS_SHARED", Call((2000, 70), "pertensor", code="int4", smooth_type="float16", ends=(900, 2000))),
    ("REGIONS_SHARED", Call((3, 20002), "pertensor", smooth_type="float32")),
    ("STRIPS", Call((1, 1), "perchannel")),
    ("STRIPS", Call((130, 3, 6), "perchannel", code="int4", smooth_type="float32")),
    ("STRIPS", Call((64, 70, 130), "perchannel", symmetric=True, smooth_type="float16")),
    ("STRIPS", Call((2, 5, 33001), "perchannel", x_type="float32")),
    ("STRIPS", Call((4099, 3, 32), "perchannel", smooth_type="float16")),
    ("STRIPS", Call((450, 9, 192), "perchannel", code="int4", symmetric=True)),
    ("COLUMNS", Call((130, 257, 6), "perchannel", code="int4", smooth_type="float32")),
    ("COLUMNS", Call((64, 260, 130), "perchannel", symmetric=True, smooth_type="float16")),
    ("COLUMNS_SHARED", Call((9001, 3), "perchannel", smooth_type="float16")),
    ("COLUMNS_SHARED", Call((2, 1500, 198), "perchannel", code="int4", symmetric=True)),
]


def test_the_routes_cover_every_key():
    assert {key for key, _ in ROUTES} == KEYS.keys()


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("key", "call"), ROUTES, ids=[f"{key}{list(call.shape)}" for key, call in ROUTES])
def test_each_route_equals_the_reference(chip, key, call):
    inputs = call.draw()
    assert call.check(chip, *inputs).tiling_key == KEYS[key]
    assert _operators.tile(OP, chip, *call.arguments(*inputs)).workspace_bytes > 0


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("smooth_type", [None, "float32"])
def test_the_longest_row_read_once_fits_ub_and_the_next_is_read_twice(chip, smooth_type):
    def key_of(width):
        call = Call((2, width), smooth_type=smooth_type)
        return _operators.tile(OP, chip, *call.arguments(*call.draw())).tiling_key

    longest = bisect(range(1, 2**16), KEYS["ROWS"], key=key_of)
    for width in (longest, longest + 1):
        call = Call((2, width), smooth_type=smooth_type)
        assert (call.check(chip, *call.draw()).tiling_key == KEYS["ROWS"]) == (width == longest)
    assert longest >= 8192


@pytest.mark.parametrize("mode", ["pertensor", "perchannel"])
def test_a_tensor_that_crowds_l2_is_measured_in_all_its_slabs(mode):
    """310P has the smallest L2. The extremes lie in the first and last slabs of their cores."""
    call = Call((2103, 1001), mode, x_type="float32")
    x, _, _ = call.draw()
    x[0, 0], x[-1, -1] = 1e4, -2e4
    call.check("ascend310p", x)


@pytest.mark.parametrize("mode", QUANT_MODES)
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize(
    ("code", "dtype_max"),
    [("float8_e4m3fn", None), ("float8_e5m2", None), ("hifloat8", None), ("hifloat8", 15)],
)
def test_8_bit_floats_equal_the_reference(mode, symmetric, code, dtype_max):
    call = Call((70, 131), mode, symmetric, code, "float32", "bfloat16", dtype_max=dtype_max)
    call.check("ascend950", *call.draw())


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(("code", "top"), [("int8", 127), ("int4", 7)])
def test_values_beside_a_tie_are_rounded_once(chip, code, top):
    ties = np.arange(-top, top, dtype=np.float32) + 0.5
    near = [ties, np.nextafter(ties, np.float32(top)), np.nextafter(ties, np.float32(-top)), ties + 2**-10]
    x = np.concatenate([[top, -top], *near], dtype=np.float32)[None]
    Call(x.shape, symmetric=True, code=code).check(chip, x)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("mode", QUANT_MODES)
@pytest.mark.parametrize("width", [1, 7, 9, 31, 63, 65, 513, 1985, 2049])
def test_padding_is_no_part_of_an_extreme(chip, mode, width):
    """All values have one sign, so a zero from beyond a row's end would widen its range."""
    call = Call((19, width), mode)
    x = np.abs(call.draw()[0]) + np.float16(1)
    call.check(chip, x)
    call.check(chip, -x)


@pytest.mark.parametrize("chip", CHIPS[:2])
@pytest.mark.parametrize("width", range(1, 65))
def test_every_short_row_equals_the_reference(chip, width):
    """The options vary with the width. An expert's rows end a tile early."""
    code = "int4" if width % 16 in (6, 8) else "int8"
    call = Call(
        (531, width), symmetric=width % 3 == 0, code=code, x_type="float32" if width % 5 else "float16"
    )
    call.check(chip, *call.draw())
    grouped = replace(call, symmetric=not call.symmetric, smooth_type="float16", ends=(3, 300, 531))
    grouped.check(chip, *grouped.draw())


@pytest.mark.parametrize("chip", CHIPS[1:])
@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("shape", [(6, 40), (6, 70), (6, 4096), (6, 60001)])
def test_a_non_finite_value_spoils_its_own_row_only(chip, symmetric, shape):
    call = Call(shape, symmetric=symmetric)
    x, _, _ = call.draw()
    x[0, 0], x[2, -1], x[4, 33] = np.nan, np.inf, -np.inf
    outputs, _ = call.simulate(chip, x, None, None)
    assert not np.isfinite(outputs[1][::2]).any()
    for got, wanted in zip(outputs, reference.dynamic_quant(x[1::2], symmetric=symmetric), strict=True):
        np.testing.assert_array_equal(got[1::2], wanted)


def invalid_indices(rows):
    """(ends, dtype) by their fault. Those of int64 would pass if they were cut to 32 bits."""
    many = np.linspace(0, rows, 300).astype(int).tolist()
    return {
        "ends early": ((0, rows - 1), "int32"),
        "ends late": ((0, rows + 1), "int32"),
        "one expert": ((rows + 1,), "int64"),
        "negative": ((-1, rows), "int32"),
        "decreases": ((rows + 1, 0, rows), "int32"),
        "counts": ((rows - 1, 1), "int32"),
        "a difference overflows": ((2**31 - 1, -(2**31), rows), "int32"),
        "past 2^31": ((2**31, rows), "int64"),
        "past 2^32": ((0, 2**32 + rows), "int64"),
        "past 2^32 inside": ((2**32, rows), "int64"),
        "extremes": ((2**63 - 1, -(2**63), rows), "int64"),
        "one dip among many": ((*many[:211], many[210] - 1, *many[211:]), "int32"),
    }


# Every key that can have a group_index, in every mode that reaches it.
GROUPED_ROUTES = [
    ("EMPTY", Call((9000, 0))),
    ("EMPTY", Call((0, 3), "pertensor", symmetric=True)),
    ("EMPTY", Call((5, 0), "pertensor")),
    ("ROWS", Call((3, 2), code="int4")),
    ("ROWS", Call((11, 83, 70), symmetric=True)),
    ("ROWS", Call((9001, 1))),
    ("REGIONS", Call((30, 10), "pertensor", symmetric=True)),
    ("REGIONS", Call((66, 24577), x_type="float32")),
    ("REGIONS_SHARED", Call((3, 60001), symmetric=True)),
    ("REGIONS_SHARED", Call((700, 70), "pertensor", code="int4")),
]


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    ("key", "call"), GROUPED_ROUTES, ids=[f"{key}{list(call.shape)}" for key, call in GROUPED_ROUTES]
)
def test_an_invalid_group_index_makes_every_scale_nan(chip, key, call):
    """A device cannot refuse it. The simulator would report any access outside the buffers."""
    faults = invalid_indices(math.prod(call.shape[:-1]))
    if call.shape[-1] > 10_000:  # These are slow, and every key shares the check.
        faults = {name: faults[name] for name in ("decreases", "past 2^32")}
    for fault, (ends, index_type) in faults.items():
        grouped = replace(call, smooth_type="float16", ends=ends, index_type=index_type)
        (_, scale, offset), launch = grouped.simulate(chip, *grouped.draw())
        assert launch.tiling_key == KEYS[key]
        assert scale.size > 0 and np.isnan(scale).all() and np.isnan(offset).all(), fault


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("index_type", ["int32", "int64"])
@pytest.mark.parametrize(
    ("shape", "mode"), [((200, 9), "pertoken"), ((200, 0), "pertoken"), ((0, 4), "pertensor")]
)
def test_many_experts_without_rows_are_valid(chip, index_type, shape, mode):
    ends = tuple(np.linspace(-50, shape[0] + 50, 1025).clip(0, shape[0]).astype(int))
    call = Call(shape, mode, smooth_type="float16", ends=ends, index_type=index_type)
    call.check(chip, *call.draw())


@pytest.mark.parametrize("chip", CHIPS[1:])
def test_bfloat16_values_and_factors_equal_the_reference(chip):
    call = Call((70, 131), x_type="bfloat16", smooth_type="bfloat16")
    for mode in QUANT_MODES:
        in_mode = replace(call, mode=mode)
        in_mode.check(chip, *in_mode.draw())
