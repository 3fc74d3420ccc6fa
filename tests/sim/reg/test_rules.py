"""Each rule of a vector function: a faulty kernel is rejected for that reason, and its twin passes."""

import re
from pathlib import Path

import numpy as np
import pytest

from ms_ops.sim import Kernel, SimulationError

SNIPPETS = []


def twins(rule, message, statements):
    """In `statements`, [faulty|correct] marks where the two differ."""
    for choice in (r"\1", r"\2"):
        SNIPPETS.append(
            "using T = float; auto a = Get<T>(0); RegTensor<T> b, c; RegTensor<half> h; "
            "RegTensor<uint32_t> index; MaskReg m, all = CreateMask<T>(), ten = First<T>(10); "
            "UnalignReg stream; "
            "auto *in = In<T>(), *out = Out<T>(), *blank = (T*)unwritten; "
            + re.sub(r"\[(.*?)\|(.*?)\]", choice, statements)
            + ";"
        )
    return pytest.param(rule, message, *SNIPPETS[-2:], id=f"{rule}: {statements}")


def barrier(earlier, later):
    return f"LocalMemBar<MemType::VEC_{earlier}, MemType::VEC_{later}>();"


def cast(layout="ZERO", sat="SAT", merge="ZEROING", rounding="CAST_RINT", target="half"):
    trait = f"RegLayout::{layout}, SatMode::{sat}, MaskMergeMode::{merge}, RoundMode::{rounding}"
    return (
        f"static constexpr CastTrait kTrait = {{{trait}}}; "
        f"RegTensor<{target}> y; Cast<{target}, T, kTrait>(y, a, all)"
    )


STORE_LOAD, LOAD_STORE, STORE_STORE = (
    barrier("STORE", "LOAD"),
    barrier("LOAD", "STORE"),
    barrier("STORE", "STORE"),
)
PARTLY_WRITTEN = f"StoreAlign(blank, a, ten); {STORE_LOAD} LoadAlign(b, blank);"
RULES = [
    twins("missing-sync", "<VEC_STORE, VEC_LOAD>", f"Put(a); [|{STORE_LOAD}] LoadAlign(b, out)"),
    twins(
        "missing-sync",
        "<VEC_STORE, VEC_LOAD>",
        f"Put(a); [{LOAD_STORE}|{barrier('ALL', 'ALL')}] LoadAlign(b, out)",
    ),
    twins("missing-sync", "<VEC_STORE, VEC_LOAD>", "StoreAlign(out, a, ten); Load(b, out + [9|10])"),
    twins("missing-sync", "<VEC_LOAD, VEC_STORE>", f"b = Get<T>(1); [|{LOAD_STORE}] StoreAlign(in, b, all)"),
    twins(
        "missing-sync",
        "<VEC_LOAD, VEC_STORE>",
        "b = Get<T>(1); Add(c, b, [b|a], all); StoreAlign(in, c, all)",
    ),
    twins("missing-sync", "<VEC_STORE, VEC_STORE>", f"Put(a); [|{STORE_STORE}] Put(a)"),
    twins("missing-sync", "<VEC_STORE, VEC_STORE>", f"Put(a); {STORE_LOAD} LoadAlign(b, out); Put([a|b])"),
    twins("unwritten-read", "began at LoadAlign", f"{PARTLY_WRITTEN} StoreAlign(out, b, [all|ten])"),
    twins("unwritten-read", "began at LoadAlign", f"{PARTLY_WRITTEN} Add(c, a, b, [all|ten]); Put(c)"),
    twins(
        "unwritten-read",
        "reduces an enabled lane",
        f"{PARTLY_WRITTEN} Reduce<ReduceType::MAX>(c, b, [all|ten]); Put(c)",
    ),
    twins(
        "unwritten-read",
        "began at LoadAlign",
        f"{PARTLY_WRITTEN} ReduceDataBlock<ReduceType::MAX>(c, b, all); Store(out, c, [2|1])",
    ),
    twins("unwritten-read", "began at LoadAlign", f"LoadAlign(b, blank); Put(b); [|{STORE_STORE} Put(a)]"),
    twins(
        "unwritten-read",
        "began at LoadAlign",
        "Duplicate(index, [1|0]); RegTensor<uint32_t> u; LoadAlign(u, (uint32_t*)blank); "
        "And(u, u, index, all); Put(u)",
    ),
    twins(
        "unwritten-read",
        "negative amount",
        "RegTensor<int32_t> by; Duplicate(by, [-1|1]); ShiftLeft(by, by, by, all); Put(by)",
    ),
    twins("unwritten-read", "began at LoadAlign", f"{PARTLY_WRITTEN} Select(c, b, a, [all|ten]); Put(c)"),
    twins(
        "unwritten-read",
        "began at LoadAlign",
        f"{PARTLY_WRITTEN} a = b; {cast().replace('all', '[all|ten]')}; Put(y)",
    ),
    twins(
        "unwritten-read",
        "of the mask",
        f"{PARTLY_WRITTEN} Compare(m, a, b, [all|ten]); StoreAlign(out, a, m)",
    ),
    twins(
        "unwritten-read",
        "past the end of the buffer",
        "LoadAlign(b, in + 176); StoreAlign(out, b, [all|ten])",
    ),
    twins(
        "unwritten-read", "began in a register", "[|Duplicate(c, 0);] Max<T, kMerging>(c, a, a, ten); Put(c)"
    ),
    twins("unwritten-read", "began in a register", "[|Duplicate(c, 0);] MulAddDst(c, a, a, all); Put(c)"),
    twins("unwritten-read", "of the mask", "StoreAlign(out, a, [m|all])"),
    twins("unwritten-read", "index 0", "[|Duplicate(index, 0);] Gather(b, in, index, all)"),
    twins("alignment", "on 32 bytes", "LoadAlign(b, in + [4|8])"),
    twins("alignment", "on 32 bytes", "StoreAlign<T, StoreDist::DIST_PACK4_B32>(out + [4|8], a, all)"),
    twins("alignment", "on 4 bytes", "LoadAlign<half, LoadDist::DIST_BRC_B32>(h, In<half>([1|2]))"),
    twins("ub-bounds", "the tensor ends", "StoreAlign(out + 72, a, [all|ten])"),
    twins("ub-bounds", "the tensor ends", "Duplicate(index, [192|191]); Gather(b, in, index, all)"),
    twins("ub-bounds", "no buffer", "LoadAlign(b, blank + [64|0])"),
    twins("ub-bounds", "no buffer", "alignas(32) T local(0); LoadAlign(b, [&local|in])"),
    twins(
        "vector-function",
        "LoadUnAlignPre",
        "[|LoadUnAlignPre(stream, in + 1);] LoadUnAlign(b, stream, in + 1)",
    ),
    twins(
        "vector-function",
        "LoadUnAlignPre",
        "LoadUnAlignPre(stream, in + [20|1]); LoadUnAlign(b, stream, in + 1)",
    ),
    twins(
        "vector-function",
        "never gets",
        "StoreUnAlign(out, a, stream, 3); [|StoreUnAlignPost(out, stream, 0)]",
    ),
    twins(
        "vector-function",
        "jumps",
        "StoreUnAlign(out, a, stream, 3); [++out;|] "
        "StoreUnAlign(out, a, stream, 3); StoreUnAlignPost(out, stream, 0)",
    ),
    twins(
        "vector-function",
        "ended",
        "StoreUnAlign(out, a, stream, 3); [++out;|] StoreUnAlignPost(out, stream, 0)",
    ),
    twins("argument", "does not hold", "Store(out, a, [65|64])"),
    twins("overlap", "one register", "Interleave(b, [b|c], a, a)"),
    twins("argument", "negative", "Duplicate(index, 1); ShiftLefts(index, index, int16_t{[-1|1]}, all)"),
    twins(
        "overlap",
        "two lanes",
        "[Duplicate(index, 1)|Arange((RegTensor<int32_t>&)index, 0)]; Scatter(out, a, index, ten)",
    ),
    twins("unsupported", "Div<bfloat16_t>", "auto x = Get<[bfloat16_t|half]>(1); Div(x, x, x, all)"),
    twins("unsupported", "Muls<bfloat16_t>", "auto x = Get<[bfloat16_t|half]>(1); Muls(x, x, 2, all)"),
    twins("unsupported", "And<float>", "auto x = Get<[float|uint32_t]>(1); And(x, x, x, all)"),
    twins("unsupported", "Reduce<bfloat16_t>", "auto x = Get<[bfloat16_t|half]>(1); Reduce(x, x, all)"),
    twins(
        "unsupported",
        "UnPack<int32_t, uint16_t>",
        "RegTensor<[|u]int32_t> x; auto y = Get<uint16_t>(1); UnPack(x, y)",
    ),
    twins("unsupported", "MaskMergeMode", "[Mul|Add]<T, kMerging>(a, a, a, ten)"),
    twins("unsupported", "RoundMode", "Truncate<T, RoundMode::CAST_[NONE|RINT]>(a, a, all)"),
    twins("unsupported", "Cast<int8_t, float>", cast(target="[int8_t|int16_t]")),
    twins("unsupported", "RoundMode", cast(rounding="CAST_[RINT|ROUND]", target="hifloat8_t")),
    twins("unsupported", "RoundMode", cast(rounding="CAST_[ROUND|RINT]", target="fp8_e5m2_t")),
    twins("unsupported", "RegLayout", cast(layout="[TWO|ONE]")),
    twins("unsupported", "SatMode", cast(sat="[UNKNOWN|NO_SAT]")),
    twins("unsupported", "MaskMergeMode", cast(merge="[MERGING|ZEROING]")),
    twins("unsupported", "LocalMemBar", barrier("LOAD", "[LOAD|STORE]")),
]


@pytest.mark.parametrize(("rule", "message", "faulty", "correct"), RULES)
def test_inside_a_function(bench, rule, message, faulty, correct):
    with pytest.raises(SimulationError, match=re.escape(message)) as caught:
        bench(faulty)
    assert (caught.value.rule, caught.value.core, Path(caught.value.file).stem) == (rule, 0, "bench")
    bench(correct)


SURROUNDINGS = Path(__file__).with_name("surroundings.cpp")
X = np.arange(64, dtype=np.float32)


@pytest.fixture(scope="module")
def surroundings():
    return Kernel(SURROUNDINGS, "ascend950")


def test_the_correct_twin_of_the_faults_around_a_function(surroundings):
    y = np.empty_like(X)
    surroundings.launch([X], [y])
    np.testing.assert_array_equal(y, X * 4)


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        (1, "missing-sync"),
        (2, "missing-sync"),
        (3, "missing-sync"),
        (4, "use-after-free"),
        (5, "vector-function"),
        (6, "vector-function"),
        (7, "vector-function"),
        (8, "unwritten-read"),
    ],
)
def test_around_a_function(surroundings, fault, rule):
    with pytest.raises(SimulationError) as caught:
        surroundings.launch([X], [np.empty_like(X)], tiling_key=fault)
    assert (caught.value.rule, Path(caught.value.file).name) == (rule, SURROUNDINGS.name)


def test_register_calls_are_timed_with_and_without_data(surroundings):
    launch = surroundings.launch([X], [np.empty_like(X)])
    assert surroundings.time([256], [256]) == launch
    inexact, exact = (surroundings.time([256], [256], tiling_key=key).modelled_us for key in (9, 10))
    assert launch.modelled_us < inexact < exact


def test_other_chips_have_no_registers():
    with pytest.raises(SimulationError, match="MicroAPI"):
        Kernel(SURROUNDINGS, "ascend910b")
