"""The elementwise calls, and the masks and strides that they share."""

import numpy as np

from tests.sim.core.calls import CHIPS, FLOATS, NEWER, NUMBERS, bits_of, define, lanes, put

OLDER = ("310p", "910b")
MASK = "uint64_t mask[2] = {0xF0F0F00FFF00A5A5, 0x8000000100FF0003};"
MASK_BITS = bits_of(np.array([0xF0F0F00FFF00A5A5, 0x8000000100FF0003], np.uint64))
KEEP_INF = "SetCtrlSpr<48, 48>(1); {}; SetCtrlSpr<48, 48>(0)"


def positive(a, b):
    a[:] = np.abs(a) + 0.5


def nonzero_divisor(a, b):
    b[:] = np.abs(b) + 0.5


def elementwise(name, types, operands, formula, **options):
    """A call by count, and with bit masks and strides. Its last operand is "b", the scalar "T(3)" or none."""
    binary = operands == "a, b"

    def by_count(a, b, c):
        c[:203] = formula(a[:203], b[:203] if binary else a.dtype.type(3))

    def by_mask(a, b, c):
        right = b[lanes(b, MASK_BITS, 3, 0, 1)] if binary else a.dtype.type(3)
        c[lanes(c, MASK_BITS, 3, 2, 17)] = formula(a[lanes(a, MASK_BITS, 3, 3, 5)], right)

    strides = "{2, 3, 0, 17, 5, 1}" if binary else "{2, 3, 17, 5}"
    return [
        *define(f"{name}_by_count", types, f"{name}(c, {operands}, 203)", by_count, **options),
        *define(
            f"{name}_by_mask", types, f"{MASK} {name}(c, {operands}, mask, 3, {strides})", by_mask, **options
        ),
    ]


def unary(name, types, formula, **options):
    return elementwise(name, types, "a", lambda x, _: formula(x), **options)


def wide(formula):
    return lambda x: formula(x.astype(np.float64))


def accumulate(a, b, c):
    c[:40] = np.maximum(a[lanes(a, 40, 5)].max(axis=0), 0)


def counted_with_strides(a, b, c):
    per_repeat = 256 // a.itemsize
    c[lanes(c, per_repeat, 4, 2, 16).ravel()[:150]] = np.abs(a[:150])


def extremes(a, b):
    a[:4], b[:4] = [np.inf, -np.inf, np.nan, 60000], [1, 1, 1, 60000]


def divisions(a, b):
    a[:3], b[:3] = [1, 6, 1e-30], [3, 3, 1e10]


ONE_THIRD = np.float32(1) / np.float32(3)

CALLS = [
    *elementwise("Add", NUMBERS, "a, b", np.add),
    *elementwise("Sub", NUMBERS, "a, b", np.subtract),
    *elementwise("Mul", NUMBERS, "a, b", np.multiply),
    *elementwise("Mul", "bfloat16_t uint32_t", "a, b", np.multiply, chips=("950",)),
    *elementwise("Div", FLOATS, "a, b", np.divide, chips=OLDER, prepare=nonzero_divisor),
    *elementwise("Max", NUMBERS, "a, b", np.maximum),
    *elementwise("Min", NUMBERS, "a, b", np.minimum),
    *elementwise("And", "int16_t uint16_t", "a, b", np.bitwise_and),
    *elementwise("Or", "uint16_t", "a, b", np.bitwise_or),
    *elementwise("Adds", NUMBERS, "a, T(3)", np.add),
    *elementwise("Muls", NUMBERS, "a, T(3)", np.multiply),
    *elementwise("Maxs", NUMBERS, "a, T(3)", np.maximum),
    *elementwise("Mins", NUMBERS, "a, T(3)", np.minimum),
    *elementwise("LeakyRelu", "float", "a, T(3)", lambda x, slope: np.where(x < 0, x * slope, x)),
    *elementwise("ShiftLeft", "int16_t uint32_t", "a, T(3)", np.left_shift, chips=NEWER),
    *elementwise("ShiftRight", "int16_t uint16_t int32_t", "a, T(3)", np.right_shift, chips=NEWER),
    *unary("Abs", FLOATS, np.abs),
    *unary("Relu", "half int32_t", lambda x: np.maximum(x, 0)),
    *unary("Not", "int16_t", np.invert),
    *unary("Sqrt", "float", np.sqrt, prepare=positive),
    *unary("Exp", "float", wide(np.exp), tolerance=2e-7),
    *unary("Ln", "float", wide(np.log), prepare=positive, tolerance=2e-7),
    *unary("Rsqrt", "float", wide(lambda x: x**-0.5), prepare=positive, tolerance=2**-8),
    *define(
        "Add_bytes",
        "int8_t",
        "Add(c, a, b, 300)",
        lambda a, b, c: put(c, np.s_[:300], (a + b)[:300]),
        ("950",),
    ),
    *define(
        "Reciprocal_is_coarse",
        "float",
        "Duplicate(a, 3.0f, 1); PipeBarrier<PIPE_V>(); Reciprocal(c, a, 1)",
        lambda a, b, c: put(c, 0, 341 / 1024),
    ),
    *define(
        "Div_is_inexact_and_flushes",
        "float",
        "Div(c, a, b, 3)",
        lambda a, b, c: put(c, np.s_[:3], [np.nextafter(ONE_THIRD, np.float32(0)), 2, 0]),
        ("950",),
        divisions,
    ),
    *define(
        "Div_exact",
        "float",
        "static constexpr DivConfig kExact{DivAlgo::PRECISION_0ULP_FTZ_FALSE}; Div<T, kExact>(c, a, b, 99)",
        lambda a, b, c: put(c, np.s_[:99], (a / b)[:99]),
        ("950",),
        divisions,
    ),
    *define(
        "Axpy",
        "float",
        "DataCopy(c, b, 104); PipeBarrier<PIPE_V>(); Axpy(c, a, 0.3f, 104)",
        lambda a, b, c: put(c, np.s_[:104], (a * np.float32(0.3) + b)[:104]),
    ),
    *define(
        "Axpy_widening",
        "half",
        "Axpy(k.c, a, T(3), 64, 2, {1, 1, 8, 4})",
        lambda a, b, c: put(c.view(np.float32), np.s_[:128], a[:128].astype(np.float32) * 3),
    ),
    *define(
        "MulAddDst",
        "float",
        "DataCopy(c, a, 104); PipeBarrier<PIPE_V>(); MulAddDst(c, a, b, 104)",
        lambda a, b, c: put(c, np.s_[:104], (a * b + a)[:104]),
    ),
    *define(
        "FusedMulAdd",
        "float",
        "DataCopy(c, a, 104); PipeBarrier<PIPE_V>(); FusedMulAdd(c, a, b, 104)",
        lambda a, b, c: put(c, np.s_[:104], (a * a + b)[:104]),
    ),
    *define("Duplicate_by_count", NUMBERS, "Duplicate(c, T(7), 77)", lambda a, b, c: put(c, np.s_[:77], 7)),
    *define(
        "Duplicate_by_mask",
        FLOATS,
        f"{MASK} Duplicate(c, T(7), mask, 2, 3, 30)",
        lambda a, b, c: put(c, lanes(c, MASK_BITS, 2, 3, 30), 7),
    ),
    *define(
        "Duplicate_tensor", "half", "Duplicate(c, a, 77)", lambda a, b, c: put(c, np.s_[:77], a[0]), ("950",)
    ),
    *define("operator_minus", "half", "c = a - b", lambda a, b, c: put(c, np.s_[:], a - b)),
    *define("Max_accumulating", "float half int32_t", "Max(c, a, c, 40, 5, {1, 1, 1, 0, 8, 0})", accumulate),
    *define(
        "leading_mask",
        FLOATS,
        "Abs(c, a, 21, 3, {1, 2, 3, 0})",
        lambda a, b, c: put(c, lanes(c, 21, 3, 1, 3), np.abs(a[lanes(a, 21, 3, 2, 0)])),
    ),
    *define(
        "mask_register",
        FLOATS,
        "SetVectorMask<T>(21); Abs<T, false>(c, a, MASK_PLACEHOLDER, 2, {}); ResetMask();"
        "Abs<T, false>(c[512], a, MASK_PLACEHOLDER, 1, {})",
        lambda a, b, c: (
            put(c, lanes(c, 21, 2), np.abs(a[lanes(a, 21, 2)])),
            put(c[512:], np.s_[: 256 // a.itemsize], np.abs(a[: 256 // a.itemsize])),
        ),
    ),
    *define(
        "mask_outlives_its_call",
        "float",
        "Abs(b, a, 5, 1, {}); Abs<T, false>(c, a, MASK_PLACEHOLDER, 1, {})",
        lambda a, b, c: put(c, np.s_[:5], np.abs(a[:5])),
    ),
    *define(
        "counter_mode",
        FLOATS,
        "SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(150);"
        "Abs<T, false>(c, a, MASK_PLACEHOLDER, 1, {2, 1, 16, 8}); SetMaskNorm(); ResetMask()",
        counted_with_strides,
    ),
    *define(
        "zero_count_does_nothing", "float", "Abs(c, a, 0); Abs(c, a, 64, 0, {})", lambda *_: None, ("910b",)
    ),
    *define(
        "Cast_with_strides",
        "float",
        f"{MASK} Cast(As<half>(c), a, RoundMode::CAST_NONE, mask, 3, {{2, 1, 9, 8}})",
        lambda a, b, c: put(
            c.view(np.float16), lanes(c.view(np.float16), MASK_BITS, 3, 2, 9, 64), a[lanes(a, MASK_BITS, 3)]
        ),
    ),
    *define(
        "Cast_with_a_scale",
        "int32_t",
        "SetDeqScale(half(0.125f)); Cast(As<half>(c), a, RoundMode::CAST_NONE, 99)",
        lambda a, b, c: put(c.view(np.float16), np.s_[:99], a[:99] / 8),
    ),
    *define(
        "saturation_is_on_at_first",
        "half",
        "Add(c, a, b, 4)",
        lambda a, b, c: put(c, np.s_[:4], [65504, -65504, 0, 65504]),
        CHIPS,
        extremes,
    ),
    *define(
        "saturation_turned_off",
        "half",
        KEEP_INF.format("Add(c, a, b, 4)"),
        lambda a, b, c: put(c, np.s_[:4], [np.inf, -np.inf, np.nan, np.inf]),
        NEWER,
        extremes,
    ),
    *define(
        "Max_propagates_nan",
        "float",
        "Max(c, a, b, 4); Min(c[8], b, a, 4)",
        lambda a, b, c: put(c, [0, 1, 2, 3, 8, 9, 10, 11], [np.inf, 1, np.nan, 6e4, 1, -np.inf, np.nan, 6e4]),
        CHIPS,
        extremes,
    ),
]
