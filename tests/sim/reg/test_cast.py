"""Cast between registers: values, layouts, masks and saturation."""

import ml_dtypes
import numpy as np
import pytest

E4M3, E5M2, BF16 = ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.bfloat16
DTYPES = {
    "float": np.float32,
    "half": np.float16,
    "bfloat16_t": BF16,
    "fp8_e4m3fn_t": E4M3,
    "fp8_e5m2_t": E5M2,
}
DTYPES |= {
    f"{name}_t": np.dtype(name).type for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")
}
DTYPES |= {"hifloat8_t": np.uint8, "int4x2_t": np.uint8}
ROUNDINGS = {
    "RINT": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "TRUNC": np.trunc,
    "ROUND": lambda x: np.trunc(x + np.copysign(0.5, x)),
}
SNIPPETS = []
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Cast:
    def __init__(
        self, source, target, rounding="RINT", sat="SAT", layout="ZERO", mask="CreateMask<uint8_t>()"
    ):
        self.source, self.target, self.name = DTYPES[source], DTYPES[target], f"{source}-{target}-{rounding}"
        self.snippet = (
            f"static constexpr CastTrait kTrait = {{RegLayout::{layout}, SatMode::{sat}, kZeroing, "
            f"RoundMode::CAST_{rounding}}}; auto x = Get<{source}>(0); RegTensor<{target}> y; "
            f"MaskReg m = {mask}; Cast<{target}, {source}, kTrait>(y, x, m); Put(y);"
        )
        SNIPPETS.append(self.snippet)

    def __repr__(self):
        return self.name

    def registers(self, bench, source, **modes):
        return bench(self.snippet, source, **modes)[:, :256].copy().view(self.target).ravel()

    def __call__(self, bench, values, **modes):
        """Converts `values`, each in the lowest place of a lane of the wider type."""
        widths = np.dtype(self.source).itemsize, np.dtype(self.target).itemsize
        spaced = np.zeros((-(-len(values) // 256) * 256, max(widths) // widths[0]), self.source)
        spaced[: len(values), 0] = values
        return self.registers(bench, spaced, **modes)[:: max(widths) // widths[1]][: len(values)]


def every(dtype):
    size = np.dtype(dtype).itemsize
    return np.arange(256**size, dtype=f"u{size}").view(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(
        np.asarray(actual).astype(np.float64), np.asarray(expected).astype(np.float64)
    )


def hifloat8_table():
    """Each code's value, from the format's definition: a sign, a prefix, an exponent and a fraction."""
    values = []
    for code in range(256):
        sign, bits = (-1 if code & 0x80 else 1), f"{code & 0x7F:07b}"
        if bits.startswith("0000"):
            values.append(sign * 2.0 ** (int(bits, 2) - 23) if int(bits, 2) else 0)
            continue
        widths = {"11": 4, "10": 3, "01": 2, "001": 1, "0001": 0}
        prefix = next(prefix for prefix in widths if bits.startswith(prefix))
        exponent, fraction = bits[len(prefix) :][: widths[prefix]], bits[len(prefix) + widths[prefix] :]
        power = int("1" + exponent[1:], 2) * (-1 if exponent[0] == "1" else 1) if exponent else 0
        values.append(sign * 2.0**power * (1 + int(fraction, 2) / 2 ** len(fraction)))
    values[0x80], values[0x6F], values[0xEF] = np.nan, np.inf, -np.inf
    return np.array(values, np.float32)


HIFLOAT8 = hifloat8_table()


def codes_and_ties(values):
    """The finite values in order, the ties between them, and the floats on either side of each tie."""
    finite = np.unique(values[np.isfinite(values)].astype(np.float32))
    ties = (finite[:-1] + finite[1:]) / 2
    return finite, ties, np.nextafter(ties, np.float32(-np.inf)), np.nextafter(ties, np.float32(np.inf))


EXACT = [("half", "float"), ("bfloat16_t", "float"), ("fp8_e4m3fn_t", "float"), ("fp8_e5m2_t", "float")]
EXACT += [("int8_t", target) for target in ("half", "int16_t", "int32_t")]
EXACT += [("uint8_t", target) for target in ("half", "uint16_t", "uint32_t")]
EXACT += [("int16_t", "float"), ("int16_t", "int32_t"), ("uint16_t", "uint32_t")]


@pytest.mark.parametrize("cast", [Cast(*pair) for pair in EXACT], ids=repr)
def test_every_value_widens_exactly(bench, cast):
    assert_same(cast(bench, every(cast.source)), every(cast.source))


@pytest.mark.parametrize("cast", [Cast("hifloat8_t", "float"), Cast("hifloat8_t", "half")], ids=repr)
def test_every_hifloat8_code_decodes(bench, cast):
    assert_same(cast(bench, every(np.uint8), overflow=1), HIFLOAT8)


NARROW_FLOATS = ["fp8_e4m3fn_t", "fp8_e5m2_t", "half", "bfloat16_t"]


@pytest.mark.parametrize("cast", [Cast("float", target) for target in NARROW_FLOATS], ids=repr)
def test_every_code_and_every_tie_narrows_to_even(bench, cast):
    values = np.concatenate(
        [*codes_and_ties(every(cast.target)), [np.inf, -np.inf, np.nan, 3.4e38]], dtype="f4"
    )
    assert_same(cast(bench, values, overflow=1), values.astype(cast.target))


@pytest.mark.parametrize(
    "cast", [Cast(source, "hifloat8_t", "ROUND") for source in ("float", "half")], ids=repr
)
def test_every_hifloat8_code_and_tie_narrows_away_from_zero(bench, cast):
    finite, ties, below, above = codes_and_ties(HIFLOAT8)
    assert_same(HIFLOAT8[cast(bench, finite)], finite)
    assert_same(HIFLOAT8[cast(bench, ties)], np.where(ties > 0, finite[1:], finite[:-1]))
    if cast.source is np.float32:
        assert_same(HIFLOAT8[cast(bench, below)], finite[:-1])
        assert_same(HIFLOAT8[cast(bench, above)], finite[1:])
    beyond = [40960, -np.inf, np.nan]
    assert_same(HIFLOAT8[cast(bench, beyond)], [32768, -32768, 0])
    assert_same(HIFLOAT8[cast(bench, beyond, overflow=1)], [np.inf, -np.inf, np.nan])


TO_INTEGERS = [("half", "int8_t"), ("half", "uint8_t"), ("half", "int16_t"), ("half", "int32_t")]
TO_INTEGERS += [("bfloat16_t", "int32_t"), ("float", "int16_t"), ("float", "int32_t")]


@pytest.mark.parametrize(
    ("cast", "rounding"),
    [(Cast("half", "int8_t", name), name) for name in ROUNDINGS]
    + [(Cast(*pair), "RINT") for pair in TO_INTEGERS[1:]],
    ids=str,
)
def test_floats_round_and_saturate_to_integers(bench, cast, rounding):
    values = every(BF16 if cast.source is BF16 else np.float16).astype(cast.source)
    limits = np.iinfo(cast.target)
    expected = np.nan_to_num(ROUNDINGS[rounding](values.astype(np.float64))).clip(limits.min, limits.max)
    assert_same(cast(bench, values), expected)


@pytest.mark.parametrize(
    "cast", [Cast("half", "bfloat16_t"), Cast("bfloat16_t", "half"), Cast("int16_t", "half")], ids=repr
)
def test_sixteen_bit_types_round_to_each_other(bench, cast):
    values = every(cast.source)
    assert_same(cast(bench, values, overflow=1), values.astype(np.float32).astype(cast.target))


NARROW_INTEGERS = [("int16_t", "uint8_t"), ("uint16_t", "uint8_t")]
NARROW_INTEGERS += [
    (wide, f"{name}_t") for wide in ("int32_t", "uint32_t") for name in ("uint8", "int16", "uint16")
]


@pytest.mark.parametrize("cast", [Cast(*pair) for pair in NARROW_INTEGERS], ids=repr)
def test_integers_saturate_or_wrap(bench, cast):
    values = np.array([0, 255, 256, 32767, 32768, 65536, -1, -32769, 2**31 - 1]).astype(cast.source)
    limits = np.iinfo(cast.target)
    assert_same(cast(bench, values), values.astype(np.int64).clip(limits.min, limits.max))
    assert_same(cast(bench, values, wrap=1), values.astype(cast.target))


TO_HALF = {sat: Cast("float", "half", sat=sat) for sat in ("SAT", "NO_SAT")}
TO_UINT8 = {sat: Cast("half", "uint8_t", sat=sat) for sat in ("SAT", "NO_SAT")}


@pytest.mark.parametrize("sat", ["SAT", "NO_SAT"])
@pytest.mark.parametrize("bit", [0, 1])
@pytest.mark.parametrize("global_mode", [0, 1])
def test_the_control_register_overrides_the_trait_until_told_not_to(bench, sat, bit, global_mode):
    saturates = bit == 0 if global_mode else sat == "SAT"
    halves = TO_HALF[sat](bench, [1e6, np.nan], overflow=bit, wrap=1 - bit, global_mode=global_mode)
    assert_same(halves, [65504, 0] if saturates else [np.inf, np.nan])
    codes = TO_UINT8[sat](bench, [257, np.inf, np.nan], wrap=bit, overflow=1 - bit, global_mode=global_mode)
    assert_same(codes, [255 if saturates else 1, 255, 0])


TO_E4M3, TO_ODD = Cast("float", "fp8_e4m3fn_t"), Cast("float", "half", "ODD")
FROM_INT32, TO_UINT32 = Cast("int32_t", "float"), Cast("int16_t", "uint32_t")


def test_special_cases_of_the_reference(bench):
    assert_same(TO_E4M3(bench, [1000, np.nan]), [448, 0])
    assert_same(TO_E4M3(bench, [1000, np.nan], keep_nan=1), [448, np.nan])
    assert_same(TO_ODD(bench, [2048, 2048.5, 2051.5]), [2048, 2050, 2050])
    assert_same(FROM_INT32(bench, [2**24 + 1, 2**24 + 3]), [2**24, 2**24 + 4])
    assert_same(TO_UINT32(bench, [-5, 5], wrap=1), [0, 5])


LAYOUTS = ["ZERO", "ONE", "TWO", "THREE"]
WIDEN = [Cast("uint8_t", "uint32_t", layout=layout, mask="First<uint8_t>(42)") for layout in LAYOUTS]
NARROW = [Cast("uint32_t", "uint8_t", layout=layout, mask="First<uint32_t>(10)") for layout in LAYOUTS]
FROM_INT4 = [Cast("int4x2_t", "half", layout=layout) for layout in LAYOUTS]
TO_INT4 = [Cast("half", "int4x2_t", layout=layout, mask="First<half>(5)") for layout in LAYOUTS]


@pytest.mark.parametrize("place", range(4))
def test_the_layout_places_the_narrow_value_and_the_mask_is_the_sources(bench, place):
    codes = every(np.uint8)
    assert_same(WIDEN[place].registers(bench, codes), np.where(codes < 42, codes, 0)[place::4])
    expected = np.zeros(256)
    expected[place:40:4] = np.arange(1, 11)
    assert_same(NARROW[place].registers(bench, np.arange(1, 65, dtype=np.uint32)), expected)


@pytest.mark.parametrize("place", range(4))
def test_int4_goes_in_pairs_with_the_even_value_in_the_low_nibble(bench, place):
    packed = every(np.int8)[place::4]
    assert_same(
        FROM_INT4[place].registers(bench, every(np.uint8)),
        np.stack([packed << 4 >> 4, packed >> 4], 1).ravel(),
    )
    expected = np.zeros(256)
    expected[place:12:4] = [0x21, 0xF8, 0x27]
    halves = np.resize(np.array([1, 2, -9, -1, 100, 2.5], np.float16), 128)
    assert_same(TO_INT4[place].registers(bench, halves), expected)
