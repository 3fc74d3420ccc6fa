"""Comparisons, reductions and the calls that move elements between lanes."""

import operator

import numpy as np

from tests.sim.core.calls import FLOATS, NEWER, bits_of, define, lanes, put
from tests.sim.core.calls_arithmetic import MASK, MASK_BITS, OLDER

COMPARISONS = {name: getattr(operator, name.lower()) for name in ("LT", "GT", "EQ", "LE", "GE", "NE")}
BYTES = "As<uint8_t>(c)"


def put_bits(c, bits):
    c.view(np.uint8)[: bits.size // 8] = np.packbits(bits, bitorder="little")


def put_index(c, where, index):
    c.view(f"u{c.itemsize}")[where] = index


def per_repeat(array):
    return 256 // array.itemsize


def tree_sum(rows):
    """In pairs, rounding at each step. A lane that is left out adds nothing."""
    rows = np.pad(rows, [(0, 0), (0, (1 << (rows.shape[1] - 1).bit_length()) - rows.shape[1])])
    while rows.shape[1] > 1:
        rows = rows[:, 0::2] + rows[:, 1::2]
    return rows[:, 0]


def whole_extreme(find, value_at):
    def expect(a, b, c):
        rows = a[lanes(a, 50, 6, 2, 20)]
        c[value_at:36:6] = rows[np.arange(6), find(rows, axis=1)]
        put_index(c, np.s_[1 - value_at : 36 : 6], find(rows, axis=1))

    return expect


def blocks(reduce):
    def expect(a, b, c):
        rows = a[lanes(a, per_repeat(a), 3, 1, 9)].reshape(24, -1)
        c[:48].reshape(3, 16)[:, :8] = reduce(rows).reshape(3, 8)

    return expect


def overall(find):
    def expect(a, b, c):
        c[2] = a[find(a[:1999])]
        put_index(c, 3, find(a[:1999]))

    return expect


def overall_sum(a, b, c):
    rows = np.pad(a[:1999], (0, 49)).reshape(-1, per_repeat(a))
    c[1] = tree_sum(tree_sum(rows)[None])[0]


def offsets(unit):
    def prepare(a, b):
        b.view(np.uint32)[:] = np.random.default_rng(0).integers(0, 100, b.nbytes // 4) * (unit or a.itemsize)

    return prepare


def gathered(a, b, base=0):
    return a[(b.view(np.uint32) + base) // a.itemsize]


def select_with_the_same_bits(a, b, c):
    c[:300] = np.where(np.resize(bits_of(b)[: per_repeat(a)], 300), a[:300], b[:300])


def select_with_strides(a, b, c):
    bits = bits_of(b)[lanes(a, 30, 3)]
    c[lanes(c, 30, 3, 2, 16)] = np.where(bits, a[lanes(a, 30, 3, 1, 4)], 9)


def select_two_repeats(a, b, c):
    c[:128] = np.where(bits_of(b)[:128], a[:128], b[:128])


def gather_mask(name, pattern, arguments, choose, **options):
    def expect(a, b, c):
        kept = choose(a, b)
        c[: kept.size], c[-1] = kept.ravel(), kept.size

    code = (
        f"uint64_t kept; GatherMask(c, a, {pattern}, {arguments}, kept);"
        "c.SetValue(c.GetSize() - 1, static_cast<int32_t>(kept))"
    )
    return define(f"GatherMask_{name}", options.pop("types", FLOATS), code, expect, **options)


def lists(dst_step, src_step, parameters):
    return (
        "uint64_t to[16], from[16];"
        f"for (int i = 0; i < 16; ++i) to[i] = c[{dst_step} * i].GetPhyAddr();"
        f"for (int i = 0; i < 16; ++i) from[i] = a[{src_step} * i].GetPhyAddr();"
        f"TransDataTo5HD<T>(to, from, {parameters})"
    )


CALLS = [
    *(
        call
        for mode, holds in COMPARISONS.items()
        for call in define(
            f"Compare_{mode}",
            FLOATS,
            f"Compare({BYTES}, a, b, CMPMODE::{mode}, 384)",
            lambda a, b, c, holds=holds: put_bits(c, holds(a[:384], b[:384])),
            prepare=lambda a, b: put(a, 7, np.nan),
        )
    ),
    *define(
        "Compare_integers",
        "int32_t",
        f"Compare({BYTES}, a, b, CMPMODE::EQ, 64)",
        lambda a, b, c: put_bits(c, (a == b)[:64]),
        NEWER,
    ),
    *define(
        "Compare_ignores_its_mask",
        "float",
        f"Compare({BYTES}, a, b, CMPMODE::LT, 5, 2, {{1, 1, 1, 8, 16, 0}})",
        lambda a, b, c: put_bits(c, a[lanes(a, 64, 2, 1, 16)] < b[:64]),
        OLDER,
    ),
    *define(
        "Compare_heeds_its_mask",
        "float",
        f"{MASK} Compare({BYTES}, a, b, CMPMODE::LT, mask, 1, {{}})",
        lambda a, b, c: put_bits(c, (a < b)[:64] & MASK_BITS[:64]),
        ("950",),
    ),
    *define(
        "CompareScalar",
        FLOATS,
        f"CompareScalar({BYTES}, a, T(1), CMPMODE::GE, 256)",
        lambda a, b, c: put_bits(c, a[:256] >= 1),
    ),
    *define("operator_less", "float", f"{BYTES} = a < b", lambda a, b, c: put_bits(c, a < b)),
    *define(
        "Select_tensors",
        FLOATS,
        "Select(c, As<uint8_t>(b), a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 300)",
        lambda a, b, c: put(c, np.s_[:300], np.where(bits_of(b)[:300], a[:300], b[:300])),
    ),
    *define(
        "Select_with_the_same_bits",
        FLOATS,
        "Select(c, As<uint32_t>(b), a, b, SELMODE::VSEL_CMPMASK_SPR, 300)",
        select_with_the_same_bits,
    ),
    *define(
        "Select_scalar",
        FLOATS,
        "Select(c, As<uint8_t>(b), a, T(9), SELMODE::VSEL_TENSOR_SCALAR_MODE, 30, 3, {2, 1, 1, 16, 4, 8})",
        select_with_strides,
    ),
    *define(
        "Select_scalar_in_the_compare_mask",
        "float",
        "SetCmpMask(b); Select(c, As<uint8_t>(b), a, 2, {})",
        lambda a, b, c: put(c, np.s_[:128], np.where(bits_of(b)[:128], a[:128], b[0])),
    ),
    *define(
        "Select_bits_in_the_compare_mask",
        "half",
        "SetCmpMask(b); Select<T, SELMODE::VSEL_CMPMASK_SPR>(c, a, b, 1, {})",
        select_two_repeats,
    ),
    *define(
        "Select_address_in_the_compare_mask",
        "float",
        "const auto address = As<uint32_t>(k.Reserve(8)); Duplicate<uint32_t>(address, b.GetPhyAddr(), 8);"
        "PipeBarrier<PIPE_V>(); SetCmpMask(address);"
        "Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(c, a, b, 2, {})",
        select_two_repeats,
    ),
    *define("WholeReduceMax", FLOATS, "WholeReduceMax(c, a, 50, 6, 3, 2, 20)", whole_extreme(np.argmax, 0)),
    *define(
        "WholeReduceMin_index_first",
        FLOATS,
        "WholeReduceMin(c, a, 50, 6, 3, 2, 20, ReduceOrder::ORDER_INDEX_VALUE)",
        whole_extreme(np.argmin, 1),
    ),
    *define(
        "WholeReduceMax_values",
        FLOATS,
        f"{MASK} ReduceRepeat<ReduceType::MAX>(c[1], a, mask, 5, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)",
        lambda a, b, c: put(c, np.s_[1:6], a[lanes(a, MASK_BITS, 5)].max(axis=1)),
        NEWER,
    ),
    *define(
        "WholeReduceMax_first_of_equals",
        "half",
        "WholeReduceMax(c, a, 128, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_INDEX)",
        lambda a, b, c: put(c.view(np.uint32), np.s_[:2], [33, 5]),
        NEWER,
        lambda a, b: put(a, [33, 90, 133, 134], 99),
    ),
    *define(
        "WholeReduceSum",
        FLOATS,
        "WholeReduceSum(c, a, 50, 6, 2, 1, 8)",
        lambda a, b, c: put(c, np.s_[:12:2], tree_sum(a[lanes(a, 50, 6)])),
    ),
    *define(
        "BlockReduceMax",
        FLOATS,
        "BlockReduceMax(c, a, 3, 256 / sizeof(T), 2, 1, 9)",
        blocks(lambda x: x.max(1)),
    ),
    *define(
        "BlockReduceMin",
        FLOATS,
        "BlockReduceMin(c, a, 3, 256 / sizeof(T), 2, 1, 9)",
        blocks(lambda x: x.min(1)),
    ),
    *define(
        "BlockReduceSum",
        FLOATS,
        "ReduceDataBlock<ReduceType::SUM>(c, a, 256 / sizeof(T), 3, 2, 1, 9)",
        blocks(tree_sum),
    ),
    *define(
        "BlockReduceMax_skips_blocks",
        "float",
        "BlockReduceMax(c, a, 1, 9, 1, 1, 8)",
        lambda a, b, c: put(c, np.s_[:2], [a[:8].max(), a[8]]),
        ("910b",),
    ),
    *define(
        "BlockReduceMax_fills_blocks",
        "float",
        "BlockReduceMax(c, a, 1, 9, 1, 1, 8)",
        lambda a, b, c: put(c, np.s_[:8], [a[:8].max(), a[8], *[-np.inf] * 6]),
        ("950",),
    ),
    *define(
        "BlockReduceSum_saturates_each_step",
        "half",
        "BlockReduceSum(c, a, 1, 128, 1, 1, 8)",
        lambda a, b, c: put(c, 0, 65504 - np.float16(-100 + 30000)),
        prepare=lambda a, b: put(a, np.s_[:128], [60000, 60000, -30000, 100, *[0] * 124]),
    ),
    *define(
        "PairReduceSum",
        FLOATS,
        "ReducePairElem<ReduceType::SUM>(c, a, 256 / sizeof(T), 2, 1, 1, 8)",
        lambda a, b, c: put(c, np.s_[: per_repeat(a)], (a[0::2] + a[1::2])[: per_repeat(a)]),
    ),
    *define("ReduceMax", FLOATS, "ReduceMax(c[2], a, b, 1999, true)", overall(np.argmax)),
    *define("ReduceMin", FLOATS, "ReduceMin(c[2], a, a, 1999, true)", overall(np.argmin)),
    *define(
        "ReduceMin_by_mask",
        FLOATS,
        "ReduceMin(c[1], a, b, 20, 9, 3)",
        lambda a, b, c: put(c, 1, a[lanes(a, 20, 9, 1, 3)].min()),
    ),
    *define(
        "ReduceMax_beyond_255_repeats",
        "float",
        "ReduceMax(c, a, b, 8, 256, 1)",
        lambda a, b, c: put(c, 0, np.nan),
        prepare=lambda a, b: put(a, -1, np.nan),
    ),
    *define("ReduceSum", FLOATS, "ReduceSum(c[1], a, b, 1999)", overall_sum),
    *define(
        "Brcb",
        "float half int16_t",
        "Brcb(c, a, 3, {2, 17})",
        lambda a, b, c: put(c, lanes(c, per_repeat(c), 3, 2, 17).ravel(), a[:24].repeat(32 // a.itemsize)),
    ),
    *define(
        "CreateVecIndex",
        "float half int32_t",
        "CreateVecIndex(c, T(-5), 300)",
        lambda a, b, c: put(c, np.s_[:300], np.arange(-5, 295)),
    ),
    *define(
        "Gather_by_count",
        FLOATS,
        "Gather(c, a, As<uint32_t>(b), 8, 301)",
        lambda a, b, c: put(c, np.s_[:301], gathered(a, b, 8)[:301]),
        prepare=offsets(None),
    ),
    *define(
        "Gather_by_mask",
        FLOATS,
        f"{MASK} Gather(c, a, As<uint32_t>(b), 0, mask, 3, 11)",
        lambda a, b, c: put(c, lanes(c, MASK_BITS, 3, 1, 11), gathered(a, b)[lanes(a, MASK_BITS, 3)]),
        prepare=offsets(None),
    ),
    *define(
        "Gatherb",
        "uint32_t",
        "Gatherb(c, a, b, 2, {1, 8})",
        lambda a, b, c: put(c, np.s_[:128], a.reshape(-1, 8)[b[:16] // 32].ravel()),
        NEWER,
        offsets(32),
    ),
    *(
        call
        for pattern, (first, step) in enumerate([(0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4)], 1)
        for call in gather_mask(
            pattern,
            pattern,
            "false, 0, {2, 3, 20, 0}",
            lambda a, b, lane=np.s_[first::step]: a[lanes(a, per_repeat(a), 3, 2, 20)][:, lane],
        )
    ),
    *gather_mask(
        "counted_rows", 7, "true, 70, {1, 3, 10, 0}", lambda a, b: a[lanes(a, 70, 3, 1, 10)], chips=NEWER
    ),
    *gather_mask("counted_in_all", 1, "true, 150, {1, 9, 8, 0}", lambda a, b: a[:150:2], chips=("310p",)),
    *gather_mask(
        "own_pattern",
        "As<uint32_t>(b)",
        "false, 0, {1, 2, 8, 1}",
        lambda a, b: a[:128][np.r_[bits_of(b)[:64], bits_of(b)[256:320]]],
        types="float",
    ),
    *define(
        "Transpose",
        "half",
        "Transpose(c, a)",
        lambda a, b, c: put(c, np.s_[:256], a[:256].reshape(16, 16).T.ravel()),
    ),
    *define(
        "TransDataTo5HD",
        "half",
        lists(16, 48, "{false, false, 3, 16, 1}"),
        lambda a, b, c: put(c, np.s_[:768], a[:768].reshape(16, 48).T.ravel()),
    ),
    *define(
        "TransDataTo5HD",
        "float",
        lists(8, 8, "{}"),
        lambda a, b, c: put(c, np.s_[:128], a[:128].reshape(16, 8).T.ravel()),
    ),
    *define(
        "TransDataTo5HD_displaced_once",
        "int8_t",
        lists(32, 32, "{false, true, 1, 2, 0}"),
        lambda a, b, c: put(c[64:576].reshape(16, 32), np.s_[:, :16], a[:512].reshape(16, 32)[:, 16:].T),
    ),
]
