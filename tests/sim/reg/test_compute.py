"""Arithmetic, comparisons, masks, moves between lanes and reductions, against NumPy."""

import ml_dtypes
import numpy as np
import pytest

DTYPES = {"float": np.float32, "half": np.float16, "bfloat16_t": ml_dtypes.bfloat16}
DTYPES |= {
    f"{name}_t": np.dtype(name).type for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")
}
SNIPPETS = []
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def snippet(ctype, statement):
    """`statement` sees the registers a, b and c, the masks `all` and `ten`, and a mask m. It leaves c."""
    SNIPPETS.append(
        f"using T = {ctype}; auto a = Get<T>(0), b = Get<T>(1), c = Get<T>(2); "
        f"MaskReg all = CreateMask<T>(), ten = First<T>(10), m; {statement}; Put(c);"
    )
    return SNIPPETS[-1]


def run(bench, text, dtype, *registers, **modes):
    filled = [np.resize(np.array(values, dtype), 256 // np.dtype(dtype).itemsize) for values in registers]
    return bench(text, *filled, **modes)[0, :256].view(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual.astype(np.float64), np.asarray(expected).astype(np.float64))


def ten(chosen, others=0):
    return np.where(np.arange(len(chosen)) < 10, chosen, others)


def padded(values, like):
    return np.concatenate([np.asarray(values, like.dtype), np.zeros(len(like) - len(values), like.dtype)])


def wide(values):
    return values.astype(np.float64)


def tree_sum(rows):
    return rows[:, 0] if rows.shape[1] == 1 else tree_sum(rows[:, ::2] + rows[:, 1::2])


def value_and_index(a, index):
    return padded([a[index], np.array(index, f"u{a.itemsize}").view(a.dtype)], a)


COMPARISONS = {"LT": np.less, "LE": np.less_equal, "EQ": np.equal, "NE": np.not_equal, "GT": np.greater}
CASES = [
    ("float half bfloat16_t int8_t uint32_t", "Add(c, a, b, all)", lambda a, b, c: a + b),
    ("float int16_t", "Add(c, a, b, ten)", lambda a, b, c: ten(a + b)),
    ("float uint8_t", "Add<T, kMerging>(c, a, b, ten)", lambda a, b, c: ten(a + b, c)),
    ("float uint16_t", "Sub(c, a, b, all)", lambda a, b, c: a - b),
    ("float bfloat16_t uint32_t", "Mul(c, a, b, all)", lambda a, b, c: a * b),
    ("half uint16_t", "Max<T, kMerging>(c, a, b, ten)", lambda a, b, c: ten(np.maximum(a, b), c)),
    ("float int32_t", "Min(c, a, b, all)", lambda a, b, c: np.minimum(a, b)),
    ("half", "Adds(c, a, 3, all); Muls(c, c, 2, all)", lambda a, b, c: (a + 3) * 2),
    ("float int16_t", "Maxs(c, a, -1, all); Mins(c, c, 1, all)", lambda a, b, c: a.clip(-1, 1)),
    ("float int8_t", "Abs(c, a, all); Neg(c, c, all)", lambda a, b, c: -abs(a)),
    ("float", "Relu(c, a, all)", lambda a, b, c: a.clip(0)),
    ("float half", "MulAddDst(c, a, b, all)", lambda a, b, c: wide(a) * b + c),
    ("int16_t", "MulAddDst(c, a, b, all)", lambda a, b, c: a * b + c),
    ("float", "MulDstAdd(c, a, b, all)", lambda a, b, c: wide(c) * a + b),
    ("float", "Axpy(c, a, 3.0f, all)", lambda a, b, c: wide(a) * 3 + c),
    ("float half", "Truncate<T, RoundMode::CAST_FLOOR>(c, a, all)", lambda a, b, c: np.floor(a)),
    ("uint16_t", "And(c, a, c, all); Or(c, c, b, all)", lambda a, b, c: a & c | b),
    ("int32_t", "Xor(c, a, b, all); Not(c, c, ten)", lambda a, b, c: ten(~(a ^ b))),
    ("uint8_t uint32_t", "ShiftLefts(c, a, int16_t{3}, all)", lambda a, b, c: a << 3),
    ("int8_t uint16_t", "ShiftRights(c, a, int16_t{4}, all)", lambda a, b, c: a >> 4),
    (
        "int32_t",
        "Arange(b, 0); ShiftRight(c, a, b, all)",
        lambda a, b, c: a.astype(np.int64) >> np.arange(64),
    ),
    ("half", "Move(c, a, ten)", lambda a, b, c: ten(a, c)),
    ("float int8_t", "Duplicate<T, kMerging>(c, -7, ten)", lambda a, b, c: ten(a * 0 - 7, c)),
    ("half", "Duplicate(c, a, ten)", lambda a, b, c: ten(np.full_like(a, a[0]))),
    ("float int8_t", "Arange(c, 100)", lambda a, b, c: 100 + np.arange(len(a))),
    ("int16_t", "Arange<T, IndexOrder::DECREASE_ORDER>(c, 5)", lambda a, b, c: np.arange(132, 4, -1)),
    *(
        (
            "float",
            f"Compare<T, CMPMODE::{name}>(m, a, b, all); Select(c, b, c, m)",
            lambda a, b, c, f=f: np.where(f(a, b), b, c),
        )
        for name, f in COMPARISONS.items()
    ),
    (
        "int8_t half",
        "Compares<T, CMPMODE::GE>(m, a, 0, ten); Select(c, a, c, m)",
        lambda a, b, c: ten(np.where(a >= 0, a, c), c),
    ),
    ("uint8_t float", "Interleave(b, c, a, b)", lambda a, b, c: np.stack([a, b], 1).ravel()[len(a) :]),
    ("half", "Interleave(c, b, a, b)", lambda a, b, c: np.stack([a, b], 1).ravel()[: len(a)]),
    ("half", "DeInterleave(a, c, a, b)", lambda a, b, c: np.concatenate([a, b])[1::2]),
    ("uint8_t uint32_t", "Gather(c, a, b)", lambda a, b, c: a[b.astype(np.int64) % len(a)]),
    ("uint16_t", "Pack(c, (RegTensor<uint32_t>&)a)", lambda a, b, c: padded(a[::2], a)),
    (
        "uint8_t",
        "Pack<T, int16_t, HighLowPart::HIGHEST>(c, (RegTensor<int16_t>&)a)",
        lambda a, b, c: np.roll(padded(a[::2], a), 128),
    ),
    ("uint32_t", "UnPack(c, (RegTensor<uint16_t>&)a)", lambda a, b, c: a.view(np.uint16)[:64]),
    (
        "int16_t",
        "UnPack<T, int8_t, HighLowPart::HIGHEST>(c, (RegTensor<int8_t>&)a)",
        lambda a, b, c: a.view(np.int8)[128:],
    ),
    (
        "float half int32_t",
        "Reduce<ReduceType::SUM>(c, a, all)",
        lambda a, b, c: padded(tree_sum(a[None]), a),
    ),
    (
        "float uint16_t",
        "Reduce<ReduceType::MAX>(c, a, ten)",
        lambda a, b, c: value_and_index(a, a[:10].argmax()),
    ),
    ("half int32_t", "Reduce<ReduceType::MIN>(c, a, all)", lambda a, b, c: value_and_index(a, a.argmin())),
    (
        "float half",
        "ReduceDataBlock<ReduceType::MAX>(c, a, all)",
        lambda a, b, c: padded(a.reshape(8, -1).max(1), a),
    ),
    ("float", "PairReduceElem(c, a, ten)", lambda a, b, c: padded(a[:10:2] + a[1:10:2], a)),
]


@pytest.mark.parametrize(
    ("ctype", "text", "formula"),
    [
        pytest.param(ctype, snippet(ctype, statement), formula, id=f"{ctype} {statement}")
        for ctypes, statement, formula in CASES
        for ctype in ctypes.split()
    ],
)
def test_agrees_with_numpy(bench, ctype, text, formula):
    dtype, random = np.dtype(DTYPES[ctype]), np.random.default_rng(0)
    if dtype.kind in "iu":
        a, b, c = random.integers(0, 256, (3, 256), np.uint8).view(dtype)
    else:
        a, b, c = random.normal(0, 4, (3, 256 // dtype.itemsize)).astype(dtype)
    b[::5] = a[::5]
    assert_same(run(bench, text, dtype, a, b, c), np.asarray(formula(a, b, c)).astype(dtype))


def mask_bits(statement):
    SNIPPETS.append(f"MaskReg m, n, all = CreateMask<uint8_t>(); {statement}; Put(m);")
    return SNIPPETS[-1]


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        (mask_bits("m = CreateMask<float>()"), range(0, 256, 4)),
        (mask_bits("m = CreateMask<half, MaskPattern::VL3>()"), [0, 2, 4]),
        (mask_bits("m = CreateMask<uint8_t, MaskPattern::VL128>()"), range(128)),
        (mask_bits("m = CreateMask<half, MaskPattern::M3>()"), range(0, 256, 6)),
        (mask_bits("m = CreateMask<float, MaskPattern::Q>()"), range(0, 64, 4)),
        (mask_bits("m = CreateMask<float, MaskPattern::ALLF>()"), []),
        (mask_bits("uint32_t left = 66; UpdateMask<float>(left); m = UpdateMask<float>(left)"), [0, 4]),
        (mask_bits("uint32_t left = 3; UpdateMask<half>(left); m = UpdateMask<half>(left)"), []),
        (mask_bits("n = First<uint8_t>(250); Not(m, n, all)"), range(250, 256)),
        (mask_bits("m = First<uint8_t>(4); n = First<half>(3); Xor(m, m, n, all)"), [1, 3, 4]),
        (mask_bits("n = First<float>(3); Pack(m, n)"), [0, 2, 4]),
        (mask_bits("n = First<half>(3); UnPack(m, n)"), [0, 4, 8]),
    ],
)
def test_masks_have_one_bit_for_each_byte(bench, text, bits):
    assert np.flatnonzero(bench(text)[0, :256]).tolist() == list(bits)


def division(algo, ctype="float", precise="false"):
    mode = f"static constexpr DivSpecificMode kMode = {{kZeroing, {precise}, DivAlgo::{algo}}}"
    return snippet(ctype, f"{mode}; Div<T, &kMode>(c, a, b, all)")


DEFAULT_DIV, HALF_DIV = snippet("float", "Div(c, a, b, all)"), snippet("half", "Div(c, a, b, all)")
EXACT_DIV = division("PRECISION_0ULP_FTZ_FALSE")


@pytest.mark.parametrize(
    ("text", "dtype", "rounds_correctly", "keeps_subnormals"),
    [
        (DEFAULT_DIV, np.float32, False, False),
        (HALF_DIV, np.float16, False, False),
        (division("PRECISION_1ULP_FTZ_FALSE"), np.float32, False, True),
        (division("PRECISION_0ULP_FTZ_TRUE"), np.float32, True, False),
        (division("INTRINSIC", precise="true"), np.float32, True, False),
        (EXACT_DIV, np.float32, True, True),
    ],
)
def test_div_is_only_as_good_as_asked_for(bench, text, dtype, rounds_correctly, keeps_subnormals):
    tiny = np.finfo(dtype).smallest_normal
    a, b = np.array([1, 2, 10, 6, tiny, tiny / 2], dtype), np.array([3, 7, 11, 3, 2, 0.25], dtype)
    quotients = run(bench, text, dtype, a, b)
    assert_same(
        abs(quotients - np.resize(a / b, len(quotients)))[:3],
        0 if rounds_correctly else np.spacing(a / b)[:3],
    )
    assert_same(quotients[3:6], [2, tiny / 2, tiny * 2] if keeps_subnormals else [2, 0, 0])


EXP = snippet("float", "Exp(c, a, all)")


def test_exp_is_within_one_ulp_and_flushes_subnormals(bench):
    a = np.linspace(-87, 88, 64, dtype=np.float32)
    np.testing.assert_array_max_ulp(run(bench, EXP, np.float32, a), np.exp(wide(a)).astype(np.float32), 1)
    assert_same(run(bench, EXP, np.float32, [-88]), 0)


HALF_ADD, HALF_MUL = snippet("half", "Add(c, a, b, all)"), snippet("half", "Mul(c, a, b, all)")
INT8_ADD, FLOAT_MAX = snippet("int8_t", "Add(c, a, b, all)"), snippet("float", "Max(c, a, b, all)")
LARGEST = snippet("float", "Reduce<ReduceType::MAX>(c, a, ten)")


def test_saturation_follows_the_control_register(bench):
    halves = np.float16, [60000, np.nan], [60000, 1]
    assert_same(run(bench, HALF_ADD, *halves)[:2], [65504, 0])
    assert_same(run(bench, HALF_ADD, *halves, overflow=1)[:2], [np.inf, np.nan])
    assert_same(run(bench, HALF_MUL, *halves)[:2], [np.inf, np.nan])
    assert run(bench, INT8_ADD, np.int8, [100], [100])[0] == -56
    assert run(bench, INT8_ADD, np.int8, [100], [100], saturate_sums=1)[0] == 127


def test_maxima_keep_nan_and_put_zero_above_minus_zero(bench):
    maxima = run(bench, FLOAT_MAX, np.float32, [np.nan, 1, -0.0], [1, np.nan, 0.0])
    assert np.isnan(maxima[:2]).all() and not np.signbit(maxima[2])
    for values, index in (([1, np.nan, 5, np.nan], 1), ([-0.0, -1, 0.0, 0.0], 2)):
        reduced = run(bench, LARGEST, np.float32, values)
        assert_same(reduced[:1], values[index])
        assert reduced.view(np.uint32)[1] == index
