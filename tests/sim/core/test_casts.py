"""Cast on every 16-bit and 8-bit value, and around every rounding boundary of those formats."""

import struct
from functools import cache

import ml_dtypes
import numpy as np
import pytest

from ms_ops.sim import Kernel, SimulationError
from tests.sim.core.cases import CHIPS, HERE

# Each type's place in sim::Type, and what holds it here. hifloat8 is held as its codes.
TYPES = {
    "int4": (2, np.int8),
    "int8": (3, np.int8),
    "uint8": (4, np.uint8),
    "int16": (5, np.int16),
    "int32": (7, np.int32),
    "int64": (9, np.int64),
    "half": (11, np.float16),
    "bfloat16": (12, ml_dtypes.bfloat16),
    "float": (13, np.float32),
    "e4m3": (14, ml_dtypes.float8_e4m3fn),
    "e5m2": (15, ml_dtypes.float8_e5m2),
    "hifloat8": (16, np.uint8),
}
MODES = ("NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD")
FIVE = MODES[1:6]
TO_WHOLE = {
    "NONE": np.rint,
    "RINT": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "ROUND": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "TRUNC": np.trunc,
}

pytestmark = pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered")


@cache
def kernel(chip):
    return Kernel(HERE / "cast.cpp", f"ascend{chip}")


def cast(values, source, target, mode, chip="950", keep_inf=False):
    count = -(-len(values) // 256) * 256
    x = np.resize(values, count).astype(TYPES[source][1])
    if source == "int4":
        x = x[0::2] & 15 | x[1::2] << 4
    y = np.empty(count // 2 if target == "int4" else count, TYPES[target][1])
    tiling = struct.pack("IBBB?", count, TYPES[source][0], TYPES[target][0], MODES.index(mode), keep_inf)
    kernel(chip).launch([x.view(np.uint8)], [y.view(np.uint8)], tiling=tiling)
    if target == "int4":
        y = np.stack([y << 4 >> 4, y >> 4], axis=1).ravel()
    return y[: len(values)]


def every(name):
    if name == "int4":
        return np.arange(-8, 8, dtype=np.int8)
    dtype = np.dtype(TYPES[name][1])
    return np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)


def magnitudes(name):
    """Those of the format, in order, then the next that it would have with a wider exponent."""
    values = every(name).astype(np.float64)
    finite = np.unique(np.abs(values[np.isfinite(values)]))
    return np.append(finite, 2 * finite[-1] - finite[-2])


def floats_around(points):
    """The points, the ties between them, and each one's neighbours in float32, with both signs."""
    marks = np.concatenate([points, (points[:-1] + points[1:]) / 2]).astype(np.float32)
    near = [marks, *(np.nextafter(marks, np.float32(toward)) for toward in (0, np.inf))]
    positive = np.concatenate([*near, np.float32([3e38, np.inf, np.nan])])
    return np.concatenate([positive, -positive])


def rounded(values, name, mode):
    """By search among the format's own values, with IEEE's rules for overflow."""
    grid, size = magnitudes(name), np.abs(values.astype(np.float64))
    low = np.clip(np.searchsorted(grid, size, side="right") - 1, 0, len(grid) - 2)
    inexact, tie = size > grid[low], (grid[low] + grid[low + 1]) / 2
    up = {
        "FLOOR": inexact & np.signbit(values),
        "CEIL": inexact & ~np.signbit(values),
        "ROUND": size >= tie,
        "TRUNC": False,
        "ODD": inexact & (low % 2 == 0),
    }.get(mode, (size > tie) | ((size == tie) & (low % 2 == 1)))
    result = np.append(grid[:-1], np.inf)[low + up]
    return np.copysign(np.where(np.isfinite(size), result, size), values).astype(TYPES[name][1])


def assert_same(actual, expected):
    """NaNs of any kind are alike; the zeros are not."""
    actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(np.signbit(actual[actual == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.parametrize(
    ("source", "target"),
    [
        *((source, "float") for source in ("half", "bfloat16", "e4m3", "e5m2", "int16")),
        *((source, "half") for source in ("int8", "uint8", "int4")),
        *(("int4", "bfloat16"), ("int4", "int16"), ("int8", "int32"), ("int16", "int32")),
    ],
)
def test_widening_is_exact_for_every_value(source, target):
    assert_same(cast(every(source), source, target, "NONE"), every(source))


NARROWINGS = [
    *(("float", "half", mode) for mode in MODES),
    *(
        (*pair, mode)
        for pair in (("float", "bfloat16"), ("half", "bfloat16"), ("bfloat16", "half"))
        for mode in FIVE
    ),
    *(("int16", "half", mode) for mode in FIVE),
    ("float", "e4m3", "RINT"),
    ("float", "e5m2", "RINT"),
]


@pytest.mark.parametrize(("source", "target", "mode"), NARROWINGS)
def test_narrowing_rounds_every_value_and_tie(source, target, mode):
    values = floats_around(magnitudes(target)) if source == "float" else every(source)
    exact = values.astype(np.float32)
    expected = rounded(exact, target, mode)
    if mode in ("NONE", "RINT"):
        assert_same(expected, exact.astype(TYPES[target][1]))
    assert_same(cast(values, source, target, mode, keep_inf=True), expected)

    largest = magnitudes(target)[-2]
    overflowed = ~np.isfinite(expected.astype(np.float32))
    saturated = np.where(
        overflowed, np.copysign(largest, exact.astype(np.float64)), expected.astype(np.float64)
    )
    assert_same(cast(values, source, target, mode), np.where(np.isnan(exact), 0, saturated))


@pytest.mark.parametrize("mode", FIVE)
@pytest.mark.parametrize(
    ("source", "target"),
    [
        *(("half", target) for target in ("int4", "int8", "uint8", "int16", "int32")),
        *(("bfloat16", "int32"), ("float", "int16"), ("float", "int32"), ("float", "float")),
    ],
)
def test_whole_numbers_round_and_saturate(source, target, mode):
    points = np.concatenate([np.arange(40000.0), 2.0 ** np.arange(20, 70)])
    values = floats_around(points) if source == "float" else every(source)
    expected = TO_WHOLE[mode](values.astype(np.float64))
    if target != "float":
        limits = ml_dtypes.iinfo(getattr(ml_dtypes, target, target))
        expected = np.clip(np.nan_to_num(expected), limits.min, limits.max).astype(np.int64)
    assert_same(cast(values, source, target, mode), expected)


@pytest.mark.parametrize("source", ["int32", "int64"])
def test_wide_integers_round_once_to_float(source):
    top = 1 << np.iinfo(source).bits - 2
    step = top >> 23
    values = np.array([top + 1, top + step // 2, top + step // 2 + 1, top + 3 * step // 2, -top - 1], source)
    for mode, steps in {
        "RINT": [0, 0, 1, 2, 0],
        "FLOOR": [0, 0, 0, 1, 1],
        "CEIL": [1, 1, 1, 2, 0],
        "ROUND": [0, 1, 1, 2, 0],
        "TRUNC": [0, 0, 0, 1, 0],
    }.items():
        assert_same(cast(values, source, "float", mode), np.sign(values) * (top + step * np.array(steps)))


def test_narrower_integers_saturate():
    assert_same(cast(every("int16"), "int16", "int4", "NONE"), every("int16").clip(-8, 7))
    assert_same(cast(every("int16"), "int16", "uint8", "NONE"), every("int16").clip(0, 255))


def hifloat8_magnitudes():
    """By code, from the format's definition: a prefix gives the exponent's width; the rest is fraction."""
    table = {0: 0.0} | {fraction: 2.0 ** (fraction - 23) for fraction in range(1, 8)}
    for prefix, exponent_bits in {"0001": 0, "001": 1, "01": 2, "10": 3, "11": 4}.items():
        fractions = 1 << 7 - len(prefix) - exponent_bits
        sizes = range(1 << exponent_bits >> 1, 1 << exponent_bits)
        exponents = [*sizes, *(-size for size in sizes if size)]
        for field, exponent in enumerate(exponents):
            for fraction in range(fractions):
                code = int(prefix.ljust(7, "0"), 2) + field * fractions + fraction
                table[code] = 2.0**exponent * (1 + fraction / fractions)
    return np.array([table[code] for code in range(128)])


HIFLOAT8_INFINITY, HIFLOAT8_NAN = 0x6F, 0x80


@pytest.mark.parametrize("target", ["float", "half"])
def test_every_hifloat8_code_widens(target):
    sizes = hifloat8_magnitudes()
    assert sorted(sizes)[-2:] == [2.0**15, sizes[HIFLOAT8_INFINITY]] and len(set(sizes)) == 128
    sizes[HIFLOAT8_INFINITY] = np.inf
    expected = np.concatenate([sizes, -sizes])
    expected[HIFLOAT8_NAN] = np.nan
    assert_same(cast(every("hifloat8"), "hifloat8", target, "NONE", keep_inf=True), expected)


@pytest.mark.parametrize("keep_inf", [False, True])
@pytest.mark.parametrize("source", ["float", "half"])
def test_hifloat8_takes_the_nearest_code_with_ties_away(source, keep_inf):
    sizes = hifloat8_magnitudes()
    values = floats_around(np.sort(sizes)) if source == "float" else every("half")
    descending = np.argsort(-sizes)[0 if keep_inf else 1 :]
    distances = np.abs(np.minimum(np.abs(values.astype(np.float64)), 1e6)[:, None] - sizes[descending])
    nearest = descending[distances.argmin(axis=1)]
    expected = np.where((values < 0) & (nearest != 0), nearest | 0x80, nearest)
    expected[np.isnan(values)] = HIFLOAT8_NAN if keep_inf else 0
    np.testing.assert_array_equal(cast(values, source, "hifloat8", "ROUND", keep_inf=keep_inf), expected)


R5 = " ".join(FIVE)
# The modes on 310P, 910B and 950.
CAST_TABLE = {
    ("float", "int8"): ("", "", ""),
    ("half", "float"): ("NONE", "NONE", "NONE"),
    ("int8", "half"): ("NONE", "NONE", "NONE"),
    ("uint8", "half"): ("NONE", "NONE", "NONE"),
    ("int8", "float"): ("", "", ""),
    ("bfloat16", "float"): ("", "NONE", "NONE"),
    ("float", "bfloat16"): ("", R5, R5),
    ("half", "bfloat16"): ("", "", R5),
    ("float", "half"): ("NONE ODD", f"NONE {R5} ODD", f"NONE {R5} ODD"),
    ("float", "float"): ("", R5, R5),
    ("half", "int8"): ("NONE FLOOR CEIL ROUND TRUNC", f"NONE {R5}", R5),
    ("half", "uint8"): ("NONE FLOOR CEIL ROUND TRUNC", f"NONE {R5}", R5),
    ("half", "int4"): ("NONE", f"NONE {R5}", R5),
    ("int4", "half"): ("", "NONE", "NONE"),
    ("half", "int16"): ("RINT", R5, R5),
    ("float", "int32"): (R5, R5, R5),
    ("float", "int16"): ("", R5, R5),
    ("int16", "half"): ("NONE", f"NONE {R5}", R5),
    ("int16", "float"): ("", "NONE", "NONE"),
    ("int32", "float"): ("NONE", f"NONE {R5}", R5),
}


@pytest.mark.parametrize("chip", CHIPS)
def test_a_chip_has_only_its_own_casts(chip):
    def accepts(pair, mode):
        try:
            cast(np.zeros(1), *pair, mode, chip)
        except SimulationError as error:
            assert error.rule == "unsupported"
            return False
        return True

    found = {pair: " ".join(mode for mode in MODES if accepts(pair, mode)) for pair in CAST_TABLE}
    assert found == {pair: modes[CHIPS.index(chip)] for pair, modes in CAST_TABLE.items()}
