"""Where each form of load and store puts its bytes."""

import numpy as np
import pytest

UB = np.random.default_rng(0).integers(1, 256, 768, np.uint8)
B8, B16, B32 = UB, UB.view(np.uint16), UB.view(np.uint32)
SNIPPETS = []


def case(bits, statement, *expected):
    SNIPPETS.append(
        f"using T = uint{bits}_t; RegTensor<T> a, b; MaskReg all = CreateMask<T>(), ten = First<T>(10); "
        f"auto *in = In<T>(), *out = Out<T>(); UnalignReg stream; {statement};"
    )
    return pytest.param(SNIPPETS[-1], *expected, id=statement)


def load(bits, dist, offset, expected):
    return case(bits, f"LoadAlign<T, LoadDist::DIST_{dist}>(a, in + {offset}); Put(a)", {0: expected})


def store(bits, dist, offset, expected):
    return case(
        bits, f"a = Get<T>(0); StoreAlign<T, StoreDist::DIST_{dist}>(out + {offset}, a, ten)", expected
    )


def interleaved(values):
    return values[: 512 // values.itemsize].reshape(2, -1).T


ELEMENTS = {8: B8, 16: B16, 32: B32}
BLOCKS = UB.reshape(-1, 32)
COPY = "DataCopyMode::DATA_BLOCK_COPY"
INDICES = "Arange((RegTensor<int32_t>&)b, 0); Muls(b, b, 3, all)"
CASES = [
    load(32, "NORM", 8, B32[8:72]),
    *(load(bits, f"BRC_B{bits}", 5, values[5].repeat(2048 // bits)) for bits, values in ELEMENTS.items()),
    load(8, "US_B8", 0, B8[:128].repeat(2)),
    load(16, "US_B16", 0, B16[:64].repeat(2)),
    load(8, "DS_B8", 0, B8[:512:2]),
    load(16, "DS_B16", 0, B16[:256:2]),
    load(8, "UNPACK_B8", 0, B8[:128].astype(np.uint16)),
    load(16, "UNPACK_B16", 16, B16[16:80].astype(np.uint32)),
    load(32, "UNPACK_B32", 0, B32[:32].astype(np.uint64)),
    load(8, "UNPACK4_B8", 32, B8[32:96].astype(np.uint32)),
    load(8, "BLK", 32, np.tile(B8[32:64], 8)),
    load(16, "E2B_B16", 8, B16[8:16].repeat(16)),
    load(32, "E2B_B32", 8, B32[8:16].repeat(8)),
    *(
        case(
            bits,
            f"LoadAlign<T, LoadDist::DIST_DINTLV_B{bits}>(a, b, in); Put(a); Put(b, 1)",
            {0: values[: 4096 // bits : 2], 256: values[1 : 4096 // bits : 2]},
        )
        for bits, values in ELEMENTS.items()
    ),
    store(16, "NORM", 16, {32: B16[:10]}),
    store(32, "NORM_B8", 0, {at: B8[at : at + 1] for at in range(0, 40, 4)}),
    *(
        store(bits, f"FIRST_ELEMENT_B{bits}", 3, {3 * bits // 8: values[:1]})
        for bits, values in ELEMENTS.items()
    ),
    store(16, "PACK_B16", 0, {0: B8[:20:2]}),
    store(32, "PACK_B32", 8, {32: B16[:20:2]}),
    store(32, "PACK_B64", 0, {0: B32[:10:2]}),
    store(32, "PACK4_B32", 0, {0: B8[:40:4]}),
    *(
        case(
            bits,
            f"a = Get<T>(0), b = Get<T>(1); StoreAlign<T, StoreDist::DIST_INTLV_B{bits}>(out, a, b, ten)",
            {0: interleaved(values)},
        )
        for bits, values in ELEMENTS.items()
    ),
    case(
        32,
        "for (int i = 0; i < 2; ++i) "
        "LoadAlign<T, kUpdate>(a, in, 8), StoreAlign<T, kUpdate>(out, a, 16, ten)",
        {0: B32[:10], 64: B32[8:18]},
    ),
    case(
        16,
        "AddrReg at = CreateAddrReg<T>(2, 16, 1, 32); LoadAlign(a, in, at); StoreAlign(out, a, at, ten)",
        {128: B16[64:74]},
    ),
    case(
        8,
        f"ten = First<T>(65); LoadAlign<T, {COPY}>(a, in, 3, ten); Put(a)",
        {0: BLOCKS[:9:3], 96: np.zeros(160, np.uint8)},
    ),
    case(32, f"a = Get<T>(0); StoreAlign<T, {COPY}>(out, a, 4, ten)", {0: B32[:8], 128: B32[8:10]}),
    case(
        32,
        f"LoadAlign<T, {COPY}, kUpdate>(a, in, 0, 1, all); Put(a); "
        f"LoadAlign<T, {COPY}, PostLiteral::POST_MODE_NORMAL>(a, in, 0, 2, all); Put(a, 1)",
        {0: np.tile(BLOCKS[0], 8), 256: np.tile(BLOCKS[3], 8)},
    ),
    case(16, "Load(a, in + 3); Store(out + 1, a, 100)", {2: B16[3:103]}),
    case(
        32,
        "in += 1, out += 3; LoadUnAlignPre(stream, in); UnalignReg stores; "
        "for (int i = 0; i < 2; ++i) LoadUnAlign(a, stream, in, 50), StoreUnAlign(out, a, stores, 50); "
        "StoreUnAlignPost(out, stores, 0)",
        {12: B32[1:101]},
    ),
    case(32, f"{INDICES}; Gather(a, in, b, ten); Put(a)", {0: B32[:30:3], 40: np.zeros(216, np.uint8)}),
    case(
        16, "Duplicate(b, 7); Gather(a, In<uint8_t>(), b, all); Put(a)", {0: np.full(128, B8[7], np.uint16)}
    ),
    case(
        32, f"{INDICES}; a = Get<T>(0); Scatter(out, a, b, ten)", {12 * i: B32[i : i + 1] for i in range(10)}
    ),
]


@pytest.mark.parametrize(("snippet", "written"), CASES)
def test_exactly_these_bytes_are_written(bench, snippet, written):
    expected = np.full(512, 0xAA, np.uint8)
    for at, values in written.items():
        expected[at : at + values.nbytes] = np.frombuffer(values.tobytes(), np.uint8)
    np.testing.assert_array_equal(bench(snippet, *UB.reshape(3, 256))[0], expected)
