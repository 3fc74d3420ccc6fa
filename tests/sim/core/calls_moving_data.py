"""Copies, scalar accesses and queues. x, in global memory, begins with the same data as a."""

import numpy as np

from tests.sim.core.calls import FLOATS, NEWER, define, lanes, put

X = "Global<T>(memory.x)"
WORKSPACE = "Global<T>(memory.workspace)"
CLEAR_WORKSPACE = "DataCopy(k.workspace, k.c, kFloats); PipeBarrier<PIPE_ALL>();"
READ_WORKSPACE = "; PipeBarrier<PIPE_ALL>(); DataCopy(k.c, k.workspace, kFloats)"


def bursts(count, length, pitch, start=0):
    return start + np.arange(count)[:, None] * pitch + np.arange(length)


def strided_blocks(a, b, c):
    per_block = 32 // a.itemsize
    c[bursts(3, 2 * per_block, 7 * per_block)] = a[bursts(3, 2 * per_block, 3 * per_block)]


def padded(a, b, c):
    slot = -(-(2 + 11 + 1) * a.itemsize // 32) * 32 // a.itemsize
    pitch = slot + 32 // a.itemsize
    c[bursts(3, slot, pitch)] = 7
    c[bursts(3, 11, pitch, 2)] = a[bursts(3, 11, 15, 1)]


def unpadded(a, b, c):
    c[bursts(3, 11, 14, 1)] = a[
        bursts(3, 11, -(-11 * a.itemsize // 32) * 32 // a.itemsize + 32 // a.itemsize)
    ]


PIPELINE = """
  TQue<TPosition::VECIN, 2> in;
  TQue<TPosition::VECOUT, 1> out;
  k.pipe.InitBuffer(in, 2, 256);
  k.pipe.InitBuffer(out, 2, 256);
  for (int next = 0, done = 0; done < 7; ++done) {
    for (; next < 7 && in.HasIdleBuffer() && in.VacantInQue(); ++next) {
      const LocalTensor<T> tile = in.AllocTensor<T>();
      DataCopy(tile, k.x[64 * next], 64);
      in.EnQue(tile);
    }
    const T queued = in.GetTensorCountInQue();
    LocalTensor<T> tile = in.DeQue<T>(), result = out.AllocTensor<T>();
    Adds(result, tile, queued, 64);
    in.FreeTensor(tile);
    out.EnQue(result);
    result = out.DeQue<T>();
    DataCopy(k.workspace[64 * done], result, 64);
    out.FreeTensor(result);
  }"""

RELAY = """
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> relay;
  k.pipe.InitBuffer(relay, 1, 256);
  for (int i = 0; i < 3; ++i) {
    LocalTensor<T> tile = relay.AllocTensor<T>();
    DataCopy(tile, k.x[64 * i], 64);
    relay.EnQue(tile);
    tile = relay.DeQue<T>();
    DataCopy(k.workspace[64 * i], tile, 64);
    relay.FreeTensor(tile);
  }"""

CALLS = [
    *define(
        "load_by_count",
        "float half int8_t",
        f"DataCopy(c, {X}[3], 96)",
        lambda a, b, c: put(c, np.s_[:96], a[3:99]),
    ),
    *define("load_bursts", FLOATS, f"DataCopy(c, {X}, {{3, 2, 1, 5}})", strided_blocks),
    *define("move_bursts", FLOATS, "DataCopy(c, a, {3, 2, 1, 5})", strided_blocks),
    *define(
        "store_bursts",
        FLOATS,
        f"{CLEAR_WORKSPACE} DataCopy({WORKSPACE}, a, {{3, 2, 1, 5}}){READ_WORKSPACE}",
        strided_blocks,
    ),
    *define(
        "load_padded",
        "float half uint8_t",
        f"DataCopyPad(c, {X}[1], {{3, 11 * sizeof(T), 4 * sizeof(T), 1, 0}}, {{true, 2, 1, T(7)}})",
        padded,
        NEWER,
    ),
    *define(
        "load_padded_plain",
        "int16_t",
        f"DataCopyPad(c, {X}[1], DataCopyParams(3, 22, 8, 1), DataCopyPadParams(true, 2, 1, 7))",
        padded,
        NEWER,
    ),
    *define(
        "store_unpadded",
        "float half uint8_t",
        f"{CLEAR_WORKSPACE} DataCopyPad({WORKSPACE}[1], a, {{3, 11 * sizeof(T), 1, 3 * sizeof(T), 0}})"
        + READ_WORKSPACE,
        unpadded,
        NEWER,
    ),
    *define(
        "load_compact_and_repeated",
        "float",
        "DataCopyPad<T, PaddingMode::Compact>(c, k.x, {3, 12, -12, 0, 0}, {true, 0, 1, 7.0f})",
        lambda a, b, c: put(c, np.s_[:16], [*np.tile(a[:3], 3), *[7] * 7]),
        ("950",),
    ),
    *define(
        "store_compact",
        "float",
        f"{CLEAR_WORKSPACE} DataCopyPad<T, PaddingMode::Compact>(k.workspace, a, {{3, 12, 0, 8, 0}})"
        + READ_WORKSPACE,
        lambda a, b, c: put(c, bursts(3, 3, 5), a[:9].reshape(3, 3)),
        ("950",),
    ),
    *define(
        "store_adding",
        "float half int16_t",
        f"{CLEAR_WORKSPACE} SetAtomicAdd<T>(); DataCopy({WORKSPACE}, a, 32); DataCopy({WORKSPACE}, b, 32);"
        f"SetAtomicNone(){READ_WORKSPACE}",
        lambda a, b, c: put(c, np.s_[:32], (a + b)[:32]),
    ),
    *define(
        "Copy",
        "float bfloat16_t",
        "Copy(c, a, 30, 3, {2, 0, 16, 1})",
        lambda a, b, c: put(c, lanes(c, 30, 3, 2, 16), a[lanes(a, 30, 3, 0, 1)]),
        NEWER,
    ),
    *define(
        "Copy_counts_each_repeat",
        "float",
        "SetMaskCount(); SetVectorMask<T, MaskMode::COUNTER>(100);"
        "Copy<T, false>(c, a, MASK_PLACEHOLDER, 3, {1, 1, 20, 13}); SetMaskNorm()",
        lambda a, b, c: put(c, bursts(3, 100, 160), a[bursts(3, 100, 104)]),
        NEWER,
    ),
    *define(
        "scalars",
        "float half int8_t",
        f"c.SetValue(1, a.GetValue(9)); c[2](3) = {X}.GetValue(11); c(6) = b(4); c.SetValue(7, 100)",
        lambda a, b, c: put(c, [1, 5, 6, 7], [a[9], a[11], b[4], 100]),
    ),
    *define(
        "scalar_conversions",
        "bfloat16_t",
        "k.c.SetValue(0, ToFloat(a.GetValue(0))); c.SetValue(2, ToBfloat16(1.01171875f))",
        lambda a, b, c: put(c, [1, 2], [a[0], 1.015625]),
        NEWER,
    ),
    *define(
        "sizes",
        "int32_t",
        "TBuf<> buffer; k.pipe.InitBuffer(buffer, 65); c.SetValue(0, buffer.Get<half>().GetSize());"
        "c.SetValue(1, As<int4b_t>(a[8]).GetSize()); c.SetValue(2, b.GetPhyAddr(1) - a.GetPhyAddr());"
        "c.SetValue(3, buffer.GetWithOffset<T>(5, 32).GetLength());"
        "c.SetValue(4, GetBlockNum() - GetBlockIdx())",
        lambda a, b, c: put(c, np.s_[:5], [48, 16320, 8196, 20, 1]),
    ),
    *define(
        "double_buffered_pipeline",
        "float",
        CLEAR_WORKSPACE + PIPELINE + READ_WORKSPACE,
        lambda a, b, c: put(c, np.s_[:448], a[:448] + np.float32([2] * 6 + [1]).repeat(64)),
    ),
    *define(
        "relay_queue",
        "float",
        CLEAR_WORKSPACE + RELAY + READ_WORKSPACE,
        lambda a, b, c: put(c, np.s_[:192], a[:192]),
    ),
]
