"""Pools, stacks, modes, scalar helpers and intrinsics."""

import ml_dtypes
import numpy as np

from tests.sim.core.calls import FLOATS, NEWER, bits_of, define, put
from tests.sim.core.calls_moving_data import CLEAR_WORKSPACE, READ_WORKSPACE, WORKSPACE, X, bursts

ALL = "PipeBarrier<PIPE_ALL>();"


def scalars(name, type_, cases, chips=("310p", "910b", "950")):
    """Each of `cases` is an expression and its value."""
    code = "".join(f"c.SetValue({index}, {expression});" for index, expression in enumerate(cases))
    return define(name, type_, code, lambda a, b, c: put(c, slice(len(cases)), list(cases.values())), chips)


def limits(type_, dtype):
    facts = ml_dtypes.finfo(dtype)
    names = {"Max": facts.max, "Lowest": facts.min, "Min": facts.tiny, "DeNormMin": facts.smallest_subnormal}
    names |= {"Infinity": np.inf, "NegativeInfinity": -np.inf, "QuietNaN": np.nan}
    return scalars("limits", type_, {f"NumericLimits<T>::{name}()": value for name, value in names.items()})


# Ties, the ends of the subnormal and normal ranges, and overflow.
CONSTANTS = (
    0.1,
    -2.5,
    2049,
    2051,
    65519,
    65520,
    1e30,
    2.0**-25,
    1.5 * 2.0**-24,
    6.1e-5,
    1e-40,
    3.4e38,
    257,
    259,
)


def constants(type_, dtype):
    with np.errstate(over="ignore"):
        rounded = np.array(CONSTANTS, np.float32).astype(dtype)
    code = f"constexpr T kValues[] = {{{', '.join(f'{float(value)}f' for value in CONSTANTS)}}};"
    code += f"for (int i = 0; i < {len(CONSTANTS)}; ++i) c.SetValue(i, kValues[i])"
    return define("constants", type_, code, lambda a, b, c: put(c, slice(len(rounded)), rounded))


THROUGH_POOLS = f"""
  TBufPool<TPosition::VECCALC> outer, first, second;
  k.pipe.InitBufPool(outer, 1024);
  outer.InitBufPool(first, 512);
  outer.InitBufPool(second, 512, first);
  TQue<TPosition::VECIN, 1> in[2];
  TBuf<> sum;
  outer.InitBuffer(sum, 256);
  first.InitBuffer(in[0], 2, 256);
  second.InitBuffer(in[1], 1, 256);
  Duplicate(sum.Get<T>(), T(0), 64);
  uint64_t places[4];
  for (int round = 0; round < 4; ++round) {{
    LocalTensor<T> tile = in[round % 2].AllocTensor<T>();
    places[round] = tile.GetPhyAddr() - a.GetPhyAddr();
    DataCopy(tile, k.x[64 * round], 64);
    in[round % 2].EnQue(tile);
    tile = in[round % 2].DeQue<T>();
    PipeBarrier<PIPE_V>();
    Max(sum.Get<T>(), sum.Get<T>(), tile, 64);
    in[round % 2].FreeTensor(tile);
    (round % 2 ? second : first).Reset();
  }}
  {ALL} DataCopy(c, sum.Get<T>(), 64);
  for (int round = 0; round < 4; ++round) c.SetValue(64 + round, places[round] - 3 * kBytes)"""


def through_pools(a, b, c):
    c[:64] = np.maximum(a[:256].reshape(4, 64).max(0), 0)
    c[64:68] = 0, 0, 256, 0


def in_rounds(a, b, c):
    for outer in range(2):
        for inner in range(3):
            c[outer * 128 + inner * 16 :][:8] = a[outer * 50 + inner * 9 :][:8]


def accumulated(a, b, c):
    c[0] = a[:100].sum()


def whole_numbers(a, b):
    a[:], b[:] = np.round(a), np.round(b)


def atomically(name, combine):
    return define(
        f"atomic_{name.lower()}",
        "float half int32_t",
        f"DataCopy(k.workspace, k.a, kFloats); {ALL} SetAtomic{name}<int16_t>(); SetAtomicType<T>();"
        f"DataCopy({WORKSPACE}, b, kBytes / sizeof(T)); set_atomic_none(){READ_WORKSPACE}",
        lambda a, b, c: put(c, ..., combine(a, b)),
        NEWER,
    )


def scalar_atomics(a, b, c):
    c[:6] = 0, 5, 9, 7, 3, 4


def through_the_mask(a, b, c):
    lanes = 256 // a.itemsize
    c.view(np.uint8)[: lanes // 8] = np.packbits(a[:lanes] < b[:lanes], bitorder="little")
    c[lanes : 2 * lanes] = np.where(bits_of(c)[:lanes], a[:lanes], b[:lanes])


CALLS = [
    *scalars(
        "scalar_helpers",
        "int32_t",
        {
            "DivCeil(33, 8)": 5,
            "AscendC::Ceil(32, 8)": 4,
            "ConstCeil(1, 8)": 1,
            "AlignUp(33, 8)": 40,
            "CeilDivision(7, 0)": 0,
            "CeilDivision(7, 2)": 4,
            "GetBitCount<1>(0xF1)": 5,
            "ScalarGetCountOfValue<0>(0xF1)": 59,
            "GetSFFValue<1>(0x100)": 8,
            "ScalarGetSFFValue<0>(~0ull)": -1,
            "CountLeadingZero(0)": 64,
            "ScalarCountLeadingZero(0x0100000000000020)": 7,
            "CountBitsCntSameAsSignBit(0x0100000000000020)": 6,
            "CountBitsCntSameAsSignBit(-1)": -1,
            "(Cast<float, T, RoundMode::CAST_RINT>(2.5f))": 2,
            "(Cast<float, T, RoundMode::CAST_ROUND>(2.5f))": 3,
            "(ScalarCast<float, T, RoundMode::CAST_FLOOR>(-2.5f))": -3,
            "GetScalarBitcodeValue(Cast<float, half, RoundMode::CAST_ODD>(2048.5f))": 0x6801,
            "min(3, 4u) + 10 * Std::max(3, 4)": 43,
            "Std::abs(-3) + 10 * sqrt(16.0f)": 43,
            "NumericLimits<T>::Max()": 2**31 - 1,
            "NumericLimits<int8_t>::Lowest()": -128,
            "NumericLimits<uint16_t>::Max() + NumericLimits<uint16_t>::Min()": 65535,
            "(Std::is_same_v<PrimT<T>, T> + 2 * Std::is_floating_point<half>::value)": 3,
            "AscendCUtils::GetC0Count(2) + AscendCUtils::GetBitSize(1)": 24,
            "AscendCUtils::GetC0Size() + AscendCUtils::GetDefaultBlockNum()": 40,
            "GetScalarBitcodeValue(NumericLimits<half>::SignalingNaN())": 0x7D00,
            "GetDataBlockSizeInBytes()": 32,
            "block_idx + get_block_idx() + get_subblockid()": 0,
            "block_num + get_block_num() + get_subblockdim() + GetTaskRatio()": 4,
            "g_coreType == (__NPU_ARCH__ == 2002 ? MIX : AIV)": 1,
        },
    ),
    *scalars("scalar_bfloat16", "float", {"Cast(Cast(257.0f))": 256}, NEWER),
    *scalars("ub_size", "int32_t", {"GetUBSizeInBytes()": 253952, "GetRuntimeUBSize()": 253952}, ("950",)),
    *limits("float", np.float32),
    *limits("half", np.float16),
    *limits("bfloat16_t", ml_dtypes.bfloat16),
    *constants("half", np.float16),
    *constants("bfloat16_t", ml_dtypes.bfloat16),
    *define(
        "fill_with_a_limit", "half", "NumericLimits<T>::Max(c, 5)", lambda a, b, c: put(c, slice(5), 65504)
    ),
    *define(
        "compound_assignment",
        FLOATS,
        "T x = 3; x += 1; x *= 3; x -= 2; x /= 4; c(0) = x; c(0) *= 2; c(1) -= x",
        lambda a, b, c: put(c, slice(2), (5, -2.5)),
    ),
    *define(
        "tensor_views",
        "int32_t",
        "LocalTensor<T> part; part.SetAddrWithOffset(a, 16); part.SetSize(8); part.SetBufferLen(64);"
        "const uint32_t extents[] = {2, 8}; part.SetShapeInfo(ShapeInfo(2, extents));"
        "const LocalTensor<T> copy = part; c(0) = copy.GetSize(); c(1) = GetShapeSize(copy.GetShapeInfo());"
        "c(2) = copy(15); c(3) = k.x.ReinterpretCast<T>()(5)",
        lambda a, b, c: put(c, slice(4), (16, 16, a[31], a[5])),
    ),
    *define(
        "tiling_member",
        "int32_t",
        "GET_TILING_DATA_MEMBER(Request, faulty, flag, memory.tiling); c(0) = 1 + flag;"
        "GET_TILING_DATA_PTR_WITH_STRUCT(Request, request, memory.tiling); c(1) = request->name[0]",
        lambda a, b, c: put(c, slice(2), (1, ord("t"))),
    ),
    *define("pools", "float", THROUGH_POOLS, through_pools),
    *define(
        "stack",
        "int32_t",
        "LocalTensor<T> rest; PopStackBuffer<T, TPosition::LCM>(rest); "
        "c(0) = rest.GetPhyAddr() - a.GetPhyAddr();"
        "c(1) = TMP_UB_OFFSET - rest.GetLength()",
        lambda a, b, c: put(c, slice(2), 3 * 8192),
    ),
    *define(
        "buffer_as_a_queue",
        "float",
        "TBuf<> buffer; k.pipe.InitBuffer(buffer, 32); LocalTensor<T> tile = buffer.AllocTensor<T>();"
        "Abs(tile, a, 8); buffer.EnQue(tile); buffer.FreeTensor(tile); PipeBarrier<PIPE_V>();"
        "Adds(c, buffer.DeQue<T>(), 1.0f, 8)",
        lambda a, b, c: put(c, slice(8), abs(a[:8]) + 1),
    ),
    *define(
        "allocator",
        "int32_t",
        "k.pipe.DestroyWithoutPipeAll(); InitSocState(); "
        "LocalMemAllocator<Hardware::UB> ub; ub.Alloc<half, 3>();"
        "const auto second = ub.Alloc<TPosition::VECIN, T>(9); "
        "k.c = ub.Alloc<float, kFloats>(); c = As<T>(k.c);"
        f"Duplicate(c, 0, kFloats); {ALL} c(0) = second.GetSize(); c(1) = ub.GetCurAddr()",
        lambda a, b, c: put(c, slice(2), (9, 32 + 64 + 8192)),
    ),
    *define(
        "state_is_reset",
        "float",
        "SetAtomicAdd<T>(); set_mask_count(); set_vector_mask(0, 3); InitSocState();"
        "Abs<T, false>(c, a, MASK_PLACEHOLDER, 1, {})",
        lambda a, b, c: put(c, slice(64), abs(a[:64])),
        NEWER,
    ),
    *define(
        "utility_masks",
        "float",
        "AscendCUtils::SetMask<T>(5); Abs<T, false>(c, a, MASK_PLACEHOLDER, 1, {});"
        "AscendCUtils::SetMaskCount<T>(); AscendCUtils::SetMask<T>(0, 70);"
        "Abs<T, false>(c[64], a, MASK_PLACEHOLDER, 1, {}); AscendCUtils::SetMaskNorm<T>();"
        "AscendCUtils::ResetMask(); Abs<T, false>(c[256], a, MASK_PLACEHOLDER, 1, {})",
        lambda a, b, c: put(c, np.r_[:5, 64:134, 256:320], abs(a[np.r_[:5, :70, :64]])),
    ),
    *define(
        "overflow_mode",
        "half",
        "AscendCUtils::SetOverflow(1); Duplicate(a, T(6e4f), 16); pipe_barrier(PIPE_V); Add(c, a, a, 1);"
        "AscendCUtils::SetOverflow(0); Add(c[16], a, a, 1)",
        lambda a, b, c: put(c, [0, 16], (np.inf, 65504)),
        NEWER,
    ),
    *scalars(
        "control_reset",
        "int32_t",
        {"(SetCtrlSpr<59, 60>(1), ResetCtrlSpr<59, 60>(), GetCtrlSpr<59, 60>())": 2},
        ("950",),
    ),
    *define(
        "accumulator",
        FLOATS,
        "ReduceSum(b, a, b[1024], 100); c(0) = GetAccVal<T>(); ASSERT(c(0) == GetReduceRepeatSumSpr<T>())",
        accumulated,
        NEWER,
        whole_numbers,
    ),
    *define(
        "accumulating_intrinsic",
        "float",
        "set_mask_count(); set_vector_mask(0, 100); vcadd(nullptr, (T*)a.GetPhyAddr(), 1, 1, 1, 8, true);"
        "set_mask_norm(); ResetMask(); Sync<HardEvent::V_S>(); const int64_t bits = get_acc_val();"
        "As<int32_t>(c)(0) = bits",
        accumulated,
        ("910b",),
        whole_numbers,
    ),
    *define(
        "summing_intrinsic",
        "float",
        "vcadd((T*)c.GetPhyAddr(), (T*)a.GetPhyAddr(), 2, 1, 1, 8, false)",
        lambda a, b, c: put(c, slice(2), a[:128].reshape(2, 64).sum(1)),
        prepare=whole_numbers,
    ),
    *define(
        "pad_value",
        "half int32_t",
        f"SetPadValue<T>(7); DataCopyPad(c, {X}, {{1, 3 * sizeof(T), 0, 0, 0}}, {{false, 1, 2, 0}})",
        lambda a, b, c: (put(c, slice(32 // a.itemsize), 7), put(c, slice(1, 4), a[:3])),
        NEWER,
    ),
    *define(
        "padding_without_a_width",
        "int32_t",
        f"DataCopyPad(c, {X}, {{2, 12, 0, 0, 0}}, {{true, 0, 0, 7}})",
        lambda a, b, c: (put(c, slice(16), 7), put(c, bursts(2, 3, 8), a[:6].reshape(2, 3))),
        ("950",),
    ),
    *define(
        "loops_in",
        "float",
        "SetLoopModePara({3, 2, 36, 64, 200, 512}, DataCopyMVType::OUT_TO_UB); DataCopy(c, k.x, 8);"
        "ResetLoopModePara(DataCopyMVType::OUT_TO_UB)",
        in_rounds,
        ("950",),
    ),
    *define(
        "loops_out",
        "float",
        f"{CLEAR_WORKSPACE} SetLoopModePara({{2, 1, 64, 36, 0, 0}}, DataCopyMVType::UB_TO_OUT);"
        f"DataCopy(k.workspace, a, 8); ResetLoopModePara(DataCopyMVType::UB_TO_OUT){READ_WORKSPACE}",
        lambda a, b, c: put(c, bursts(2, 8, 9), a[bursts(2, 8, 16)]),
        ("950",),
    ),
    *atomically("Max", np.maximum),
    *atomically("Min", np.minimum),
    *define(
        "atomic_intrinsics",
        "int32_t",
        f"DataCopy(k.workspace, k.a, kFloats); {ALL} set_atomic_f32(); set_atomic_s32(); set_atomic_add();"
        f"DataCopy({WORKSPACE}, b, kFloats); {ALL} set_atomic_min(); DataCopy({WORKSPACE}, a, kFloats);"
        f"DisableDmaAtomic(){READ_WORKSPACE}",
        lambda a, b, c: put(c, ..., np.minimum(a + b, a)),
        NEWER,
    ),
    *define(
        "calls_as_pointers",
        "float",
        "using Tensor = const LocalTensor<T>&;"
        "void (*by_count)(Tensor, Tensor, Tensor, const int32_t&) = Sub; by_count(c, a, b, 8);"
        "void (*by_mask)(Tensor, Tensor, uint64_t, uint8_t, const UnaryRepeatParams&) = Abs<T, false>;"
        "SetVectorMask<T>(8); by_mask(c[8], a[8], 1, 1, {}); ResetMask();"
        "void (*high_level)(Tensor, Tensor, uint32_t) = Sign<T>; high_level(c[16], a[16], 8)",
        lambda a, b, c: put(c, slice(24), np.r_[a[:8] - b[:8], abs(a[8:16]), np.sign(a[16:24])]),
    ),
    *define(
        "copy_of_doubles",
        "float",
        "DataCopy(As<double>(c), Global<double>(memory.x), 4)",
        lambda a, b, c: put(c, slice(8), a[:8]),
    ),
    *define(
        "past_the_cache",
        "int32_t",
        f"{CLEAR_WORKSPACE} WriteGmByPassDCache((T*)memory.workspace + 1, "
        "ReadGmByPassDCache((T*)memory.x + 3))" + READ_WORKSPACE,
        lambda a, b, c: put(c, 1, a[3]),
        NEWER,
    ),
    *define(
        "scalar_atomics",
        "uint32_t",
        f"{CLEAR_WORKSPACE} T* cell = (T*)memory.workspace; c(0) = AtomicAdd(cell, 5u); "
        "c(1) = AtomicMax(cell, 9u);"
        "c(2) = AtomicMin(cell, 7u); c(3) = AtomicExch(cell, 3u); AtomicCas(cell, 8u, 1u);"
        "c(4) = AtomicCas(cell, 3u, 4u); c(5) = ReadGmByPassDCache(cell)",
        scalar_atomics,
        ("950",),
    ),
    *define(
        "compare_to_the_mask",
        FLOATS,
        "constexpr uint64_t kLanes = 256 / sizeof(T); Compare(a, b, CMPMODE::LT, kLanes, {}); GetCmpMask(c);"
        "Select<T, SELMODE::VSEL_CMPMASK_SPR>(c[kLanes], a, b, 1, {})",
        through_the_mask,
    ),
    *define(
        "cycles_grow",
        "int32_t",
        "const int64_t before = GetSystemCycle(); Abs(k.b, k.a, 8); c(0) = GetSystemCycle() > before",
        lambda a, b, c: put(c, 0, 1),
        NEWER,
    ),
]
