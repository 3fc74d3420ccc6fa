"""The register calls that our own kernels do not use, and the calls' former names."""

import numpy as np
import pytest

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
A, B = RANDOM.uniform(0.5, 9, 64).astype(np.float32), RANDOM.integers(-9, 9, 64).astype(np.float32)
RAW = A.view(np.uint8)
BITS = np.unpackbits(A.view(np.uint8), bitorder="little")
LARGE = A > 4
SNIPPETS = []


def case(statement, expected, result="Put(c)", type_="float"):
    """`statement` sees the registers a, b and c, and the masks `all`, `large` (a > 4) and m."""
    SNIPPETS.append(
        f"using T = {type_}; auto a = Get<T>(0), b = Get<T>(1), c = a; "
        "auto* in = In<T>(); auto* out = Out<T>(); "
        "MaskReg all = CreateMask<T>(), large, m; UnalignReg stream; "
        "Compares<T, CMPMODE::GT>(large, a, 4, all); "
        f"{statement}; {result};"
    )
    return pytest.param(SNIPPETS[-1], np.asarray(expected), id=statement)


def mask(statement, bits):
    return case(statement, np.asarray(bits, np.uint8), "Put(m)")


def lanes_as_bits(lanes):
    return np.kron(lanes, [1, 0, 0, 0])


def histogram(bins, kind, counts):
    call = f"Histograms<T, uint16_t, HistogramsBinType::{bins}, HistogramsType::{kind}>(counts, a, all)"
    return case(
        f"RegTensor<uint16_t> counts; Duplicate(counts, 1); {call}", 1 + counts, "Put(counts)", "uint8_t"
    )


COUNTS = np.bincount(RAW, minlength=256).astype(np.uint16)
CASES = [
    case("Sqrt(c, a, large)", np.sqrt(A) * LARGE),
    case("Ln(c, a, all)", np.log(A)),
    case("Log(c, a, all)", np.log(A)),
    case("Log2(c, a, all)", np.log2(A)),
    case("Log10(c, a, all)", np.log10(A)),
    case("LeakyRelu(c, b, 0.25f, all)", np.where(B > 0, B, B / 4)),
    case("Prelu(c, b, a, all)", np.where(B > 0, B, B * A)),
    case("FusedAbsSub(c, a, b, all)", abs(A - B)),
    case("FusedExpSub(c, a, b, all)", np.exp(A - B)),
    case(
        "RegTensor<half> x, y; MulsCast(x, b, 0.5f, all); MulsCast(y, b, 0.25f, all); ExpSub(c, x, y, all)",
        np.exp(B / 4),
    ),
    case("Squeeze(c, a, large)", np.pad(A[LARGE], (0, (~LARGE).sum()))),
    case(
        "ClearSpr<AscendC::SpecialPurposeReg::AR>(); for (int i = 0; i < 2; ++i) {"
        "Squeeze<T, GatherMaskMode::STORE_REG>(c, i ? b : a, large); StoreUnAlign(out, c, stream); }"
        "StoreUnAlignPost(out, stream); ASSERT(AscendC::GetSpr<AscendC::SpecialPurposeReg::AR>() == "
        f"{8 * LARGE.sum()})",
        np.concatenate([A[LARGE], B[LARGE]]),
        "",
    ),
    case("RegTensor<int32_t> n; Unsqueeze(n, large)", (LARGE.cumsum() - LARGE).astype(np.int32), "Put(n)"),
    histogram("BIN0", "FREQUENCY", COUNTS[:128]),
    histogram("BIN1", "ACCUMULATE", COUNTS.cumsum(dtype=np.uint16)[128:]),
    mask("LoadAlign(m, in + 8)", BITS[256:512]),
    mask("LoadAlign<T, MaskDist::DIST_US>(m, in, CreateAddrReg<T>(1, 4))", BITS[128:256].repeat(2)),
    mask("LoadAlign<T, kUpdate>(m, in, 64); LoadAlign<T, MaskDist::DIST_DS>(m, in)", BITS[512:1024:2]),
    mask("MaskGenWithRegTensor<T, 3>(m, a)", BITS[192:256].repeat(4)),
    mask("Move(m, large)", lanes_as_bits(LARGE)),
    mask("m = First<T>(9); Move(m, large, m)", lanes_as_bits(LARGE & (np.arange(64) < 9))),
    case(
        "LoadAlign(m, in); StoreAlign<T, kUpdate>(out, m, 32); "
        "StoreAlign<T, MaskDist::DIST_PACK>(out, m, AddrReg{})",
        np.concatenate([RAW[:32], np.packbits(BITS[:256:2], bitorder="little")]),
        "",
    ),
    case("DataCopy<T, LoadDist::DIST_BRC_B32>(c, in + 1); DataCopy(out, c, all)", A[1].repeat(64), ""),
    case(
        "DataCopyUnAlignPre(stream, ++in); DataCopyUnAlign(c, stream, in); UnalignReg stores;"
        "DataCopyUnAlign(out, c, stores, 5); DataCopyUnAlignPost(out, stores, 0)",
        A[1:6],
        "",
    ),
    case(
        "RegTensor<int32_t> i; Arange<int32_t, IndexOrder::DECREASE_ORDER>(i, 0); "
        "auto& at = (RegTensor<uint32_t>&)i;"
        "DataCopyGather(c, in, at, all); Add(c, c, b, all); DataCopyScatter(out, c, at, all)",
        A + B[::-1],
        "",
    ),
    *(
        case(f"Reduce{name}(c, b, all)", [fold(B)])
        for name, fold in (("Sum", np.sum), ("Max", max), ("Min", min))
    ),
    *(
        case(f"Reduce{name}WithDataBlock(c, b, all)", fold(B.reshape(8, 8), 1))
        for name, fold in (("Sum", np.sum), ("Max", np.max), ("Min", np.min))
    ),
    case("PairReduceSum(c, b, all)", B[::2] + B[1::2]),
    case("FusedMulDstAdd(c, b, a, all)", A * B + A),
    case("Mula(c, b, b, all)", A + B * B),
    case("Copy(c, b); Copy(c, a, large)", np.where(LARGE, A, B)),
    mask("CompareScalar<T, CMPMODE::LT>(m, b, 0, all)", lanes_as_bits(B < 0)),
    mask("MaskNot(m, large, all); MaskOr(m, m, large, all); MaskAnd(m, m, large, all)", lanes_as_bits(LARGE)),
    mask("MaskXor(m, all, large, all); MaskSel(m, m, all, large)", lanes_as_bits(~LARGE)),
    mask("MaskPack(m, large); MaskUnPack(m, m)", lanes_as_bits(LARGE)),
]


@pytest.mark.parametrize(("snippet", "expected"), CASES)
def test_the_output_starts_with(bench, snippet, expected):
    actual = bench(snippet, A, B)[0].view(expected.dtype)[: expected.size]
    np.testing.assert_allclose(actual, expected, rtol=3e-7)
