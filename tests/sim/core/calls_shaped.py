"""The calls that take a shape: layouts, reductions of an axis, and sorting."""

import numpy as np
import scipy.special

from tests.sim.core.calls import FLOATS, NEWER, define, lanes, put
from tests.sim.core.calls_formulas import ONLY_950, TMP
from tests.sim.core.calls_framework import whole_numbers
from tests.sim.core.calls_moving_data import CLEAR_WORKSPACE, READ_WORKSPACE, WORKSPACE
from tests.sim.core.cases import CHIPS

BARRIER = "PipeBarrier<PIPE_V>();"


def shaped(name, code, shape, function, types=FLOATS, chips=CHIPS, prepare=None):
    """c starts with what `function` makes of the start of a, in that shape."""

    def expect(a, b, c):
        result = np.ravel(function(a[: np.prod(shape)].reshape(shape)))
        c[: result.size] = result

    return define(name, types, code, expect, chips, prepare)


def listed(numbers):
    return "{" + ", ".join(map(str, numbers)) + "}"


def broadcast(name, call, source, target, chips=CHIPS):
    code = f"const uint32_t from[] = {listed(source)}, to[] = {listed(target)}; {call}"
    return shaped(name, code, source, lambda x: np.broadcast_to(x, target), "float half int8_t", chips)


def permuted(kind, words, shape, axes, chips=CHIPS):
    code = f"Transpose(c, a, TransposeType::TRANSPOSE_{kind}, ConfusionTransposeTiling{listed(words)})"
    return shaped(kind.lower(), code, shape, lambda x: x.transpose(axes), "half int32_t", chips)


def image(kind, shape):
    code = f"Transpose(c, a, {TMP}, {{2, 3, 4, 8, TransposeType::TRANSPOSE_{kind}}})"
    return shaped(kind.lower(), code, shape, lambda x: x.transpose(0, 2, 1))


def reduced(name, function, prepare=whole_numbers):
    return [
        call
        for pattern, axis, scratch in (("AR", 1, f"{TMP},"), ("RA", 0, ""))
        for call in shaped(
            f"{name}_{pattern}",
            f"const uint32_t shape[] = {{5, 70}}; "
            f"{name}<T, Pattern::Reduce::{pattern}>(c, a, {scratch} shape, true)",
            (5, 72),
            lambda x, axis=axis: function(x[:, :70].astype(np.float64), axis),
            "float",
            NEWER,
            prepare,
        )
    ]


def truths(a, b):
    a[:] = np.isin(np.arange(a.size) // 72, (1, 2)) | (np.arange(a.size) % 72 == 3)
    a[3] = 0


def powers_of_two(a, b):
    a[:] = np.where(a > 0, 2, -0.5)


def byte_mask(a, b):
    b.view(np.uint8)[:] = np.arange(b.nbytes) % 3


def chosen(scalar_first):
    def expect(a, b, c):
        mask = b.view(np.uint8)[:192].reshape(3, 64)[:, :32].ravel() != 0
        c[:96] = np.where(mask != scalar_first, 7, a[:96])

    return expect


def offsets(a, b):
    b.view(np.uint32)[:256] = np.arange(256) * 7 % 256 * a.itemsize


def softmax(a, b, c):
    x = a[:96].reshape(3, 32)[:, :20].astype(np.float64)
    weights = np.exp(x - x.max(1, keepdims=True))
    c[:96].reshape(3, 32)[:, :20] = weights / weights.sum(1, keepdims=True)
    return weights.sum(1), x.max(1)


def softmax_with_sums(a, b, c):
    for start, values in zip((128, 256), softmax(a, b, c), strict=True):
        put(c[start:], slice(96 // a.itemsize), values.repeat(32 // a.itemsize))


def log_softmax(a, b, c):
    softmax_with_sums(a, b, c)
    x = a[:96].reshape(3, 32)[:, :20].astype(np.float64)
    c[:96].reshape(3, 32)[:, :20] = np.log10(scipy.special.softmax(x, 1))


def normalized(given_moments):
    def expect(a, b, c):
        x, given = a[:96].reshape(3, 32)[:, :20].astype(np.float64), b.astype(np.float64)
        mean, variance = (given[64:67], given[72:75]) if given_moments else (x.mean(1), x.var(1))
        c[128:131] = rstd = 1 / np.sqrt(variance + 0.5)
        c[256:259] = 0 if given_moments else mean
        c[:96].reshape(3, 32)[:, :20] = (x - mean[:, None]) * rstd[:, None] * given[:20] + given[32:52]

    return expect


def quantized(a, b, c):
    c.view(np.int8)[:64] = np.rint(a[:64].astype(np.float16) * np.float16(20.3) + np.float16(0.9)).clip(
        -128, 127
    )


def copied_along_axes(name, config, mode):
    """The transpose of a 3 x 5 corner of a, padded on each side."""
    code = (
        f"static constexpr NdDmaConfig config{{{config}}}; NdDmaDci(); PipeBarrier<PIPE_ALL>();"
        "DataCopy<T, 2, config>(c, Global<T>(memory.x), {{{16, 1}, {1, 6}, {3, 5}, {1, 2}, {2, 0}}, T(0)})"
    )
    return shaped(
        name, code, (3, 16), lambda x: np.pad(x[:, :5].T, [(2, 0), (1, 2)], mode), "float int8_t", ONLY_950
    )


def blocked(name, sizes, arrange):
    """[2, 3, 1, 4, 4] into that format and back, which ends up after it."""
    code = (
        f"static constexpr TransDataConfig there{{DataFormat::NCDHW, DataFormat::{name}}};"
        "static constexpr TransDataConfig back{there.dstFormat, there.srcFormat};"
        "Layout plain = MakeLayout(MakeShape(2, 3, 1, 4, 4), MakeStride());"
        f"Layout other = MakeLayout(MakeShape({sizes}), MakeStride());"
        "using P = decltype(plain); using O = decltype(other); const auto wide = As<T>(k.Reserve(2048));"
        f"TransData<there>(wide, a, TransDataParams<P, O>{{plain, other}}); {BARRIER}"
        "TransData<back>(c[512], wide, TransDataParams<O, P>{other, plain}); Adds(c, wide, T(0), 512)"
    )

    def function(x):
        return np.concatenate([arrange(np.pad(x, [(0, 14), (0, 13), (0, 0)])).ravel()[:512], x.ravel()])

    return shaped(f"trans_data_{name}", code, (2, 3, 16), function, "half", NEWER)


def pairs(scores, indices):
    words = np.zeros((len(scores), 2), np.uint32)
    words[:, 0], words[:, 1] = scores.view(f"u{scores.itemsize}"), indices
    return words.ravel()


def descending(scores, run):
    order = np.argsort(-scores.reshape(-1, run), kind="stable")
    return (order + np.arange(0, scores.size, run)[:, None]).ravel()


def sorted_pairs(count, run):
    def expect(a, b, c):
        order = descending(a[:count], run)
        c.view(np.uint32)[: 2 * count] = pairs(a[order], order)

    return expect


def numbered(a, b):
    whole_numbers(a, b)  # With many ties.
    b.view(np.uint32)[:] = np.arange(b.nbytes // 4)


def extracted(a, b, c):
    order = descending(a[:96], 96)
    c[:96], c.view(np.uint32)[256:352] = a[order], order


def merged_until_one_ends(a, b, c):
    order = descending(a[:64], 64)
    order = order[: 1 + min(np.flatnonzero(order // 32 == run)[-1] for run in (0, 1))]
    c.view(np.uint32)[: 2 * order.size] = pairs(a[order], order)
    c.view(np.uint32)[256:258] = np.bincount(order // 32)


def sorted_proposals(a, b, c):
    order = descending(a[:32], 32)
    c[:32], c[32:64] = a[order], b[order]


RUNS = f"const auto runs = As<T>(k.Reserve(512)); Sort32(runs, a, As<uint32_t>(b), 8); {BARRIER}"
LISTS = (
    "const MrgSortSrcList<T> lists(runs, runs[GetSortOffset<T>(32)], "
    "runs[GetSortLen<T>(64)], runs[GetSortLen<T>(96)]);"
)
LENGTHS = "const uint16_t lengths[] = {32, 32, 32, 32};"
SELECTION = f"As<uint8_t>(b), {TMP}, {{3, 32, 64}}"

CALLS = [
    *broadcast("broadcast_columns", "Broadcast<T, 2, 1>(c, a, to, from)", (32, 1), (32, 5)),
    *broadcast("broadcast_rows", f"BroadCast<T, 2, 0>(c, a, to, from, {TMP})", (1, 32), (3, 32)),
    *broadcast("broadcast_one", "Broadcast<T, 1, 0>(c, a, to, from)", (1,), (37,)),
    *broadcast(
        "broadcast_any",
        "BroadcastTiling plan; GetBroadcastTilingInfo<T>(3, to, from, false, plan); "
        "Broadcast<T>(c, a, to, from, &plan)",
        (1, 3, 1),
        (2, 3, 5),
        ONLY_950,
    ),
    *shaped(
        "pad",
        "Pad(c, a, {1, 2, 9}, PadTiling{16, 13, 13})",
        (16, 13),
        lambda x: np.pad(x, ((0, 0), (1, 2)), constant_values=9),
    ),
    *shaped(
        "pad_in_whole_blocks",
        f"Pad(c, a, {{0, 2, 9}}, {TMP}, PadTiling{{3, 16, 14}})",
        (3, 16),
        lambda x: np.pad(x[:, :14], ((0, 0), (0, 2)), constant_values=9),
    ),
    *shaped("unpad", "UnPad(c, a, {0, 3}, UnPadTiling{4, 16})", (4, 16), lambda x: x[:, :13]),
    *permuted("NZ2ND_0213", (0, 1, 2, 32, 16), (2, 2, 16, 16), (2, 0, 1, 3)),
    *permuted("ND2ND_ONLY", (0, 16, 48), (16, 48), (1, 0)),
    *permuted("ND2ND_021", (2, 3, 5), (2, 3, 5), (0, 2, 1), ONLY_950),
    *permuted("ND2ND_102", (2, 3, 5), (2, 3, 5), (1, 0, 2), ONLY_950),
    *permuted("ND2ND_210", (2, 3, 5), (2, 3, 5), (2, 1, 0), ONLY_950),
    *shaped(
        "confusion_transpose",
        f"ConfusionTranspose(c, a, {TMP}, TransposeType::TRANSPOSE_ND2ND_ONLY, {{0, 32, 16}})",
        (32, 16),
        np.transpose,
    ),
    *image("NCHW2NHWC", (2, 3, 32)),
    *image("NHWC2NCHW", (2, 32, 3)),
    *shaped("interleave", "Interleave(c, c[32], a, a[32], 32)", (2, 32), np.transpose, chips=ONLY_950),
    *shaped("deinterleave", "DeInterleave(c, c[32], a, a[32], 32)", (32, 2), np.transpose, chips=ONLY_950),
    *shaped("deinterleave_one", "DeInterleave(c, c[32], a, 64)", (32, 2), np.transpose, chips=ONLY_950),
    *define("select_by_bytes", FLOATS, f"Select(c, a, T(7), {SELECTION})", chosen(False), prepare=byte_mask),
    *define(
        "select_scalar_first",
        FLOATS,
        f"SelectWithBytesMask(c, T(7), a, {SELECTION})",
        chosen(True),
        prepare=byte_mask,
    ),
    *define(
        "scatter",
        FLOATS,
        "Scatter(c, a, As<uint32_t>(b), 4 * sizeof(T), 200)",
        lambda a, b, c: put(c, 4 + np.arange(200) * 7 % 256, a[:200]),
        ("310p", "950"),
        offsets,
    ),
    *define(
        "scatter_by_mask",
        "float",
        "Scatter(c, a, As<uint32_t>(b), 0, 20, 2, 16)",
        lambda a, b, c: put(c, lanes(c, 20, 2) * 7 % 256, a[lanes(a, 20, 2, 1, 16)]),
        ("310p", "950"),
        offsets,
    ),
    *shaped("arange", "Arange(c, T(-5), T(3), 100)", 1, lambda _: 3 * np.arange(100) - 5, "half int32_t"),
    *shaped("progression", "ArithProgression(c, 1.0f, 0.5f, 9)", 1, lambda _: 1 + np.arange(9) / 2, "float"),
    *(
        call
        for name, count, chips in (
            ("Fill", 2045, NEWER),
            ("InitOutput", 3, NEWER),
            ("InitGlobalMemory", 16, CHIPS),
        )
        for call in shaped(
            name.lower(),
            f"{CLEAR_WORKSPACE} {name}({WORKSPACE}, {count}, T(7)){READ_WORKSPACE}",
            1,
            lambda _, count=count: [7] * count,
            chips=chips,
        )
    ),
    *reduced("ReduceSum", np.sum),
    *reduced("ReduceMean", np.mean),
    *reduced("ReduceProd", np.prod, powers_of_two),
    *reduced("ReduceMax", np.max),
    *reduced("ReduceMin", np.min),
    *reduced("ReduceAny", np.any, truths),
    *reduced("ReduceAll", np.all, truths),
    *shaped("sum", "Sum(c, a, {3, 32, 20})", (3, 32), lambda x: x[:, :20].sum(1), prepare=whole_numbers),
    *shaped(
        "mean",
        f"Mean(c, a, {TMP}, {{3, 32, 16}})",
        (3, 32),
        lambda x: x[:, :16].mean(1),
        prepare=whole_numbers,
    ),
    *shaped(
        "running_sums",
        "CumSum(c, c[48], a, {3, 16})",
        (3, 16),
        lambda x: x.cumsum(1)[[0, 1, 2, 2]],
        prepare=whole_numbers,
    ),
    *shaped(
        "running_sums_down",
        f"static constexpr CumSumConfig kDown{{false}}; CumSum<T, kDown>(c, b, a, {TMP}, {{3, 16}})",
        (3, 16),
        lambda x: x.cumsum(0),
        prepare=whole_numbers,
    ),
    *define(
        "softmax", FLOATS, f"SoftMax(c, c[128], c[256], a, {TMP}, {{}}, {{3, 32, 3, 20}})", softmax_with_sums
    ),
    *define(
        "softmax_of_a_shaped_tensor",
        FLOATS,
        "const uint32_t padded[] = {3, 32}, real[] = {3, 20};"
        "a.SetShapeInfo({2, padded, 2, real, DataFormat::ND}); SoftMax(c, a, SoftMaxTiling())",
        softmax,
    ),
    *define(
        "log_softmax", FLOATS, f"LogSoftMax(c, c[128], c[256], a, {TMP}, {{}}, {{3, 32, 3, 20}})", log_softmax
    ),
    *define(
        "layer_norm",
        "float",
        "LayerNorm(c, c[256], c[128], a, b, b[32], 0.5f, {3, 20, 32}, {})",
        normalized(False),
    ),
    *define(
        "normalize",
        "float",
        f"Normalize(c, c[128], b[64], b[72], a, b, b[32], {TMP}, 0.5f, {{3, 20, 32}})",
        normalized(True),
        prepare=lambda a, b: np.abs(b, out=b),
    ),
    *define("ascend_quant", FLOATS, "AscendQuant(As<int8_t>(c), a, 20.3f, 0.9f, 64)", quantized),
    *copied_along_axes("nd_copy", "", "constant"),
    *copied_along_axes("nd_copy_nearest", "true", "edge"),
    *blocked("NDC1HWC0", "2, 1, 1, 4, 4, 16", lambda x: x.transpose(0, 2, 1)),
    *blocked("FRACTAL_Z_3D", "1, 1, 4, 4, 1, 16, 16", lambda x: x.transpose(2, 0, 1)),
    *define("sort32", FLOATS, "Sort32(c, a, As<uint32_t>(b), 3)", sorted_pairs(96, 32), NEWER, numbered),
    *define(
        "merge",
        FLOATS,
        f"{RUNS} {LISTS} {LENGTHS} MrgSort(c, lists, {{lengths, false, 15, 2}})",
        sorted_pairs(256, 128),
        NEWER,
        numbered,
    ),
    *define(
        "merge_until_one_ends",
        FLOATS,
        f"{RUNS} {LISTS} {LENGTHS} uint32_t taken[4]; MrgSort<T, true>(c, lists, lengths, taken, 3, 1);"
        "uint16_t again[4]; GetMrgSortResult(again[0], again[1], again[2], again[3]);"
        "As<uint32_t>(c)(256) = taken[0]; As<uint32_t>(c)(257) = again[1]",
        merged_until_one_ends,
        NEWER,
        numbered,
    ),
    *define(
        "sort_and_extract",
        FLOATS,
        "LocalTensor<T> scores, all = As<T>(k.Reserve(192)), spare = As<T>(k.Reserve(192));"
        f"Concat(scores, a, spare, 6); Sort<T, true>(all, scores, As<uint32_t>(b), spare, 3); {BARRIER}"
        "Extract(c, As<uint32_t>(c)[256], all, 3)",
        extracted,
        NEWER,
        numbered,
    ),
    *define(
        "proposals",
        FLOATS,
        "const auto runs = As<T>(k.Reserve(256)), all = As<T>(k.Reserve(256));"
        f"ProposalConcat(runs, a, 2, 4); ProposalConcat(runs, b, 2, 5); "
        f"{BARRIER} RpSort16(runs, runs, 2); {BARRIER}"
        "const uint16_t lengths[] = {16, 16, 0, 0};"
        f"MrgSort4(all, {{runs, runs[128], runs, runs}}, {{lengths, false, 3, 1}}); {BARRIER}"
        "ProposalExtract(c, all, 2, 4); ProposalExtract(c[32], all, 2, 5)",
        sorted_proposals,
        ("310p",),
        whole_numbers,
    ),
]
