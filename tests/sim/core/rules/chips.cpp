// What one chip has and another lacks, and the modes that a kernel must restore.
#include "../bench.h"

RULE(padded_copy, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) DataCopyPad(k.c, k.x, {1, 32, 0, 0, 0}, {});  // Blamed.
  DataCopy(k.c, k.x, 8);
}

RULE(compact_copy, "unsupported", "910b") {
  Bench k(memory);
  if (faulty) DataCopyPad<float, PaddingMode::Compact>(k.y, k.a, {1, 4, 0, 0, 0});  // Blamed.
  DataCopyPad(k.y, k.a, {1, 4, 0, 0, 0});
}

RULE(shift, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) ShiftRight<int16_t>(As<int16_t>(k.c), As<int16_t>(k.a), 1, 8);  // Blamed.
  Muls<int16_t>(As<int16_t>(k.c), As<int16_t>(k.a), 2, 8);
}

RULE(vector_copy, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) Copy(k.c, k.a, 8, 1, {1, 1, 8, 8});  // Blamed.
  DataCopy(k.c, k.a, 8);
}

RULE(vector_copy_by_count, "unsupported", "910b") {
  Bench k(memory);
  if (faulty) Copy(k.c, k.a, 8);  // Blamed.
  Copy(k.c, k.a, 8, 1, {1, 1, 8, 8});
}

RULE(l2_hint, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) k.x.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);  // Blamed.
}

RULE(hardware_sync_all, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) SyncAll();  // Blamed.
}

RULE(saturation_mode, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) SetCtrlSpr<48, 48>(0);  // Blamed.
}

RULE(control_bit, "unsupported", "910b") {
  Bench k(memory);
  if (faulty) SetCtrlSpr<60, 60>(0);  // Blamed.
  SetCtrlSpr<48, 48>(0);
}

RULE(bfloat16_copy, "unsupported", "310p") {
  Bench k(memory);
  if (faulty) DataCopy(As<bfloat16_t>(k.c), Global<bfloat16_t>(memory.x), 16);  // Blamed.
  DataCopy(As<half>(k.c), Global<half>(memory.x), 16);
}

RULE(bfloat16_arithmetic, "unsupported", "310p 910b") {
  Bench k(memory);
  if (faulty) Add(As<bfloat16_t>(k.c), As<bfloat16_t>(k.a), As<bfloat16_t>(k.b), 8);  // Blamed.
  Add(As<half>(k.c), As<half>(k.a), As<half>(k.b), 8);
}

RULE(bfloat16_division, "unsupported", "950") {
  Bench k(memory);
  const LocalTensor<bfloat16_t> a = As<bfloat16_t>(k.a);
  if (faulty) Div(a, a, a, 8);  // Blamed.
  Mul(a, a, a, 8);
}

RULE(bytes_by_mask, "unsupported", "950") {
  Bench k(memory);
  const LocalTensor<int8_t> a = As<int8_t>(k.a);
  if (faulty) Add(a, a, a, 8, 1, {});  // Blamed.
  Add(a, a, a, 8);
}

RULE(wide_and, "unsupported", "310p 910b") {
  Bench k(memory);
  if (faulty) And(As<int32_t>(k.c), As<int32_t>(k.a), As<int32_t>(k.b), 8);  // Blamed.
  And(As<int16_t>(k.c), As<int16_t>(k.a), As<int16_t>(k.b), 16);
}

RULE(integer_ordering, "unsupported", "910b") {
  Bench k(memory);
  const CMPMODE mode = faulty ? CMPMODE::LT : CMPMODE::EQ;
  Compare(As<uint8_t>(k.c), As<int32_t>(k.a), As<int32_t>(k.b), mode, 64);  // Blamed.
}

RULE(reduction_without_index, "unsupported", "310p") {
  Bench k(memory);
  const auto order = faulty ? ReduceOrder::ORDER_ONLY_VALUE : ReduceOrder::ORDER_INDEX_VALUE;
  WholeReduceMax(k.c, k.a, 64, 1, 1, 1, 8, order);  // Blamed.
}

RULE(gather_every_lane, "unsupported", "310p") {
  Bench k(memory);
  uint64_t kept = 0;
  GatherMask(k.c, k.a, faulty ? 7 : 6, false, 0, {1, 1, 8, 8}, kept);  // Blamed.
}

RULE(cast_pair, "unsupported", "all") {
  Bench k(memory);
  if (faulty) Cast(As<int8_t>(k.c), k.a, RoundMode::CAST_ROUND, 8);  // Blamed.
  Cast(As<int8_t>(k.c), As<half>(k.a), RoundMode::CAST_ROUND, 8);
}

RULE(rounding_mode, "unsupported", "310p") {
  Bench k(memory);
  const RoundMode mode = faulty ? RoundMode::CAST_RINT : RoundMode::CAST_NONE;
  Cast(As<int8_t>(k.c), As<half>(k.a), mode, 8);  // Blamed.
}

RULE(counter_mode_left_on, "mode-not-restored", "all") {
  Bench k(memory);
  SetMaskCount();  // Blamed.
  if (!faulty) SetMaskNorm();
}

RULE(saturation_left_off, "mode-not-restored", "910b 950") {
  Bench k(memory);
  SetCtrlSpr<48, 48>(1);  // Blamed.
  if (!faulty) SetCtrlSpr<48, 48>(0);
}

RULE(atomics_left_on, "mode-not-restored", "all") {
  Bench k(memory);
  SetAtomicAdd<float>();  // Blamed.
  if (!faulty) SetAtomicNone();
}

RULE(tiling_struct_too_large, "tiling", "all") {
  struct Larger {
    char bytes[sizeof(Request) + 1];
  };
  if (faulty) {
    GET_TILING_DATA_WITH_STRUCT(Larger, larger, memory.tiling);  // Blamed.
    static_cast<void>(larger);
  }
}

RULE(unknown_tiling_key, "tiling", "all") {
  if (TILING_KEY_IS(7)) return;
  if (!faulty && TILING_KEY_IS(0)) return;
}

RULE(trap, "crash", "all") {
  Bench k(memory);
  if (faulty) Trap();  // Blamed.
}

RULE(wild_pointer, "crash", "all") {
  Bench k(memory);
  Abs(k.c, k.a, 8);  // Blamed.
  volatile uintptr_t address = faulty ? 4096 : reinterpret_cast<uintptr_t>(memory.x);
  k.y.SetValue(0, *reinterpret_cast<volatile float*>(address));
}
