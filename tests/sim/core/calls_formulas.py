"""The high-level calls that follow a formula, the compound instructions and 950's elementwise additions."""

import math

import numpy as np

from tests.sim.core.calls import FLOATS, NEWER, define, lanes, put
from tests.sim.core.cases import CHIPS

COUNT = 200
TMP = "As<uint8_t>(k.Reserve(kFloats))"
ONLY_950 = ("950",)


def within(low, high):
    def prepare(a, b):
        a[:] = np.linspace(low, high, COUNT).astype(a.dtype)[np.arange(a.size) % COUNT]

    return prepare


def formula(name, code, function, types=FLOATS, chips=CHIPS, prepare=None, result=None):
    """`function` sees a and b as float64, or as they are if they are integers. `result` is c's own dtype."""

    def expect(a, b, c):
        x, y = (one[:COUNT] if one.dtype.kind in "iu" else one[:COUNT].astype(np.float64) for one in (a, b))
        with np.errstate(all="ignore"):
            put(c.view(result or c.dtype), slice(COUNT), function(x, y))

    return define(name, types, code, expect, chips, prepare)


def of_one(name, function, low=-4.5, high=5.45, chips=CHIPS):
    code = f"{name}(c, a, {COUNT})"
    return formula(name.lower(), code, lambda x, _: function(x), FLOATS, chips, within(low, high))


def of_two(name, function, types=FLOATS, chips=CHIPS, prepare=None):
    return formula(name.lower(), f"{name}(c, a, b, {COUNT})", function, types, chips, prepare)


def verdict(name, operands, function, types=FLOATS, prepare=None):
    code = f"{name}(As<bool>(c), {operands}, {COUNT})"
    return formula(name.lower(), code, function, types, ONLY_950, prepare or with_zeros, np.bool_)


def with_zeros(a, b):
    a[::3], b[::2] = 0, 0


def with_specials(a, b):
    a[:3] = np.nan, np.inf, -np.inf


def small_powers(a, b):
    a[:], b[:] = np.arange(a.size) % 7 - 3, np.arange(a.size) % 5


def shifts(a, b):
    b[:] = np.arange(b.size) % 15


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x * sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))


def faster_gelu_v2(x):
    return x * (np.sign(x + 1e-12) * (0.5 - 0.1444 * (np.minimum(abs(0.7071 * x), 1.769) - 1.769) ** 2) + 0.5)


def relu(x):
    return np.maximum(x, 0)


def strided_add_relu(a, b, c):
    c[lanes(c, 20, 2, 2, 16)] = relu(a[lanes(a, 20, 2)] + b[lanes(b, 20, 2, 1, 0)])


def sin_and_cos(a, b, c):
    c[:COUNT], c[256 : 256 + COUNT] = (
        np.sin(a[:COUNT].astype(np.float64)),
        np.cos(a[:COUNT].astype(np.float64)),
    )


CALLS = [
    *of_one("Acos", np.arccos, -1, 1),
    *of_one("Acosh", np.arccosh, 1, 900),
    *of_one("Asin", np.arcsin, -1, 1),
    *of_one("Asinh", np.arcsinh),
    *of_one("Atan", np.arctan),
    *of_one("Atanh", np.arctanh, -0.9, 0.9),
    *of_one("Cos", np.cos),
    *of_one("Cosh", np.cosh),
    *of_one("Sin", np.sin),
    *of_one("Sinh", np.sinh),
    *of_one("Tan", np.tan),
    *of_one("Tanh", np.tanh),
    *of_one("Erf", np.vectorize(math.erf)),
    *of_one("Erfc", np.vectorize(math.erfc)),
    *of_one("Lgamma", np.vectorize(math.lgamma), 0.1, 30),
    *of_one("Log", np.log, 0.1, 900),
    *of_one("Log2", np.log2, 0.1, 900),
    *of_one("Log10", np.log10, 0.1, 900),
    *of_one("Ceil", np.ceil),
    *of_one("Floor", np.floor),
    *of_one("Round", np.rint, -25, 24.75),
    *of_one("Rint", np.rint, -25, 24.75, ONLY_950),
    *of_one("Trunc", np.trunc),
    *of_one("Frac", lambda x: x - np.trunc(x)),
    *of_one("Sign", np.sign, -25, 24.75),
    *of_one("Sigmoid", sigmoid),
    *of_one("Silu", lambda x: x * sigmoid(x)),
    *of_one("Gelu", gelu),
    *of_one("FasterGelu", lambda x: x * sigmoid(1.702 * x)),
    *of_one("FasterGeluV2", faster_gelu_v2),
    *of_one("Neg", np.negative, chips=ONLY_950),
    *formula("with_a_buffer", f"Tanh<T, false>(c, a, {TMP}, {COUNT})", lambda x, y: np.tanh(x)),
    *formula("whole_tensor", f"a.SetSize({COUNT}); Tanh(c, a, {TMP})", lambda x, y: np.tanh(x)),
    *formula("whole_tensor_on_the_stack", f"a.SetSize({COUNT}); Cos(c, a)", lambda x, y: np.cos(x)),
    *formula("taylor_exp", f"Exp<T, 10>(c, a, {COUNT})", lambda x, y: np.exp(x), "float", NEWER),
    *formula("swish", f"Swish(c, a, {COUNT}, T(0.5f))", lambda x, y: x * sigmoid(x / 2)),
    *formula("clamp_min", f"ClampMin(c, a, T(1), {COUNT})", lambda x, y: np.maximum(x, 1)),
    *formula("clamp_max", f"ClampMax(c, a, {TMP}, T(1), {COUNT})", lambda x, y: np.minimum(x, 1)),
    *formula(
        "precise_axpy",
        f"Adds(c, b, T(0), {COUNT}); PipeBarrier<PIPE_V>(); Axpy(c, a, T(3), {TMP}, {COUNT})",
        lambda x, y: 3 * x + y,
    ),
    *of_two("Power", np.power, "float half int32_t", prepare=small_powers),
    *formula("power_of_a_scalar", f"Power(c, T(2), b, {COUNT})", lambda x, y: 2**y, "float"),
    *formula("scalar_power", f"Power(c, a, T(2), {TMP}, {COUNT})", lambda x, y: x**2),
    *of_two("Fmod", np.fmod),
    *of_two("GeGLU", lambda x, y: x * gelu(y)),
    *of_two("ReGlu", lambda x, y: x * relu(y)),
    *of_two("Xor", np.bitwise_xor, "int16_t uint16_t"),
    *of_two("Hypot", np.hypot, chips=ONLY_950),
    *of_two("BitwiseAnd", np.bitwise_and, "int8_t uint32_t", ONLY_950),
    *of_two("BitwiseOr", np.bitwise_or, "int8_t uint32_t", ONLY_950),
    *of_two("BitwiseXor", np.bitwise_xor, "int8_t uint32_t", ONLY_950),
    *formula("bitwise_not", f"BitwiseNot(c, a, {COUNT})", lambda x, y: ~x, "int8_t uint32_t", ONLY_950),
    *verdict("LogicalAnd", "a, b", np.logical_and, "half int32_t"),
    *verdict("LogicalOr", "a, b", np.logical_or, "half int32_t"),
    *verdict("LogicalXor", "a, b", np.logical_xor, "half int32_t"),
    *verdict("LogicalNot", "a", lambda x, y: x == 0, "half int32_t"),
    *verdict("LogicalAnds", "T(2), a", lambda x, y: x != 0),
    *verdict("LogicalOrs", "a, b[2]", lambda x, y: x != 0),
    *verdict("IsNan", "a", lambda x, y: np.isnan(x), prepare=with_specials),
    *verdict("IsInf", "a", lambda x, y: np.isinf(x), prepare=with_specials),
    *verdict("IsFinite", "a", lambda x, y: np.isfinite(x), prepare=with_specials),
    *formula(
        "clamp", f"Clamp(c, a, b, T(3), {COUNT})", lambda x, y: np.clip(x, y, 3), "half int32_t", ONLY_950
    ),
    *formula("fma", f"Fma(c, a, b, a, {COUNT})", lambda x, y: x * y + x, chips=ONLY_950),
    *formula(
        "where",
        f"const auto set = As<bool>(k.Reserve(64)); LogicalNot(set, b, {COUNT}); PipeBarrier<PIPE_V>();"
        f"Where(c, a, T(7), set, {COUNT})",
        lambda x, y: np.where(y == 0, x, 7),
        "half int32_t",
        ONLY_950,
        with_zeros,
    ),
    *define("sin_cos", "float", f"SinCos(c, c[256], a, {TMP}, {COUNT})", sin_and_cos, ONLY_950),
    *of_two("AddRelu", lambda x, y: relu(x + y), "float half int16_t"),
    *of_two("SubRelu", lambda x, y: relu(x - y), "float half int16_t"),
    *define("strided_add_relu", FLOATS, "AddRelu(c, a, b, 20, 2, {2, 1, 1, 16, 8, 0})", strided_add_relu),
    *(
        call
        for name in ("MulAddRelu", "FusedMulAddRelu")
        for call in formula(
            name.lower(),
            f"Duplicate(c, T(3), {COUNT}); PipeBarrier<PIPE_V>(); {name}(c, a, b, {COUNT})",
            lambda x, y: relu(3 * x + y),
        )
    ),
    *formula(
        "add_relu_cast",
        f"AddReluCast(As<half>(c), a, b, {COUNT})",
        lambda x, y: relu(x + y),
        "float",
        result=np.float16,
    ),
    *formula(
        "sub_relu_cast",
        f"SubReluCast(As<int8_t>(c), a, b, {COUNT})",
        lambda x, y: np.clip(x - y, 0, 127),
        "int16_t",
        result=np.int8,
    ),
    *formula(
        "mul_cast",
        f"MulCast(As<int8_t>(c), a, b, {COUNT})",
        lambda x, y: np.clip(np.rint(x * y), -128, 127),
        "half",
        result=np.int8,
    ),
    *(
        call
        for name, function, types in (
            ("Adds", np.add, "float int32_t"),
            ("Subs", np.subtract, "float int32_t"),
            ("Muls", np.multiply, "float int32_t"),
            ("Divs", np.divide, "float"),
            ("Maxs", np.maximum, "float int32_t"),
            ("Mins", np.minimum, "float int32_t"),
            ("Ands", np.bitwise_and, "int16_t"),
            ("Ors", np.bitwise_or, "int16_t"),
        )
        for form, operands, apply in (
            ("left", "T(3), a", lambda x, y, function=function: function(3, x)),
            ("element", "a, b[5]", lambda x, y, function=function: function(x, y[5])),
        )
        for call in formula(f"{name}_{form}", f"{name}(c, {operands}, {COUNT})", apply, types, ONLY_950)
    ),
    *define(
        "strided_subs",
        "float",
        "Subs(c, a, 3, 20, 2, {2, 1, 16, 8})",
        lambda a, b, c: put(c, lanes(c, 20, 2, 2, 16), a[lanes(a, 20, 2)] - 3),
        ONLY_950,
    ),
    *of_two("AbsSub", lambda x, y: abs(x - y), chips=ONLY_950),
    *of_two("ExpSub", lambda x, y: np.exp(x - y), "float", ONLY_950),
    *of_two("Prelu", lambda x, y: np.where(x < 0, x * y, x), chips=ONLY_950),
    *of_two("ShiftLeft", np.left_shift, "int32_t", ONLY_950, shifts),
    *of_two("ShiftRight", np.right_shift, "int32_t", ONLY_950, shifts),
    *formula(
        "truncate",
        f"Truncate<T, RoundMode::CAST_CEIL>(c, a, {COUNT})",
        lambda x, y: np.ceil(x),
        chips=ONLY_950,
    ),
]
