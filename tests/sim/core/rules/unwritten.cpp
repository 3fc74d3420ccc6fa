// How undefined values travel. In each pair the same calls run, and only what is used of their result
// differs.
#include "../bench.h"

// A tensor of which only the first `count` elements are written, with ones.
template <typename T = float>
static LocalTensor<T> Partial(Bench& k, uint32_t count) {
  const LocalTensor<T> tensor = As<T>(k.Reserve(256));
  Duplicate(tensor, T(1), count);
  PipeBarrier<PIPE_ALL>();
  return tensor;
}

template <typename T>
static void Use(const LocalTensor<T>& tensor, uint32_t index) {
  PipeBarrier<PIPE_ALL>();
  tensor.GetValue(index);
}

RULE(full_mask_division_of_a_short_row, "unwritten-read", "all") {
  Bench k(memory);
  Div(k.b, k.a, Partial(k, 40), 64, 1, {});
  PipeBarrier<PIPE_V>();
  Abs(k.c, k.b, 64);
  Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, k.c, faulty ? 48 : 40);  // Blamed.
}

RULE(undefined_lanes_overwritten, "unwritten-read", "all") {
  Bench k(memory);
  Abs(k.c, Partial(k, 56), 64);
  PipeBarrier<PIPE_V>();
  Duplicate(k.c[56], 0.0f, faulty ? 7 : 8);
  k.StoreC();
}

RULE(axpy_adds_to_unwritten, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<float> sums = Partial(k, 5);
  Axpy(sums, k.a, 2.0f, 8);
  Use(sums, 4 + faulty);
}

RULE(accumulated_through_repeats, "unwritten-read", "all") {
  Bench k(memory);
  Add(k.c, Partial(k, 64 + 10), k.c, 64, 2, {1, 1, 1, 0, 8, 0});
  Use(k.c, 9 + faulty);
}

RULE(strided_source, "unwritten-read", "all") {
  Bench k(memory);
  Abs(k.c, Partial(k, 19), 64, 1, {1, 2, 8, 8});
  Use(k.c, 10 + faulty);
}

RULE(widened, "unwritten-read", "all") {
  Bench k(memory);
  Cast(k.c, Partial<half>(k, 5), RoundMode::CAST_NONE, 64);
  Use(k.c, 4 + faulty);
}

RULE(half_of_a_byte_of_int4, "unwritten-read", "910b") {
  Bench k(memory);
  Cast(As<int4b_t>(k.b), Partial<half>(k, 5), RoundMode::CAST_NONE, 64);
  PipeBarrier<PIPE_V>();
  Cast(As<half>(k.c), As<int4b_t>(k.b), RoundMode::CAST_NONE, 64);
  Use(As<half>(k.c), 4 + faulty);
}

RULE(float_times_zero, "unwritten-read", "all") {
  Bench k(memory);
  if (faulty) Muls(k.c, k.Reserve(8), 0.0f, 8);
  if (!faulty) Muls(As<int32_t>(k.c), As<int32_t>(k.Reserve(8)), 0, 8);
  Use(k.c, 0);
}

RULE(bits_decided_by_the_other_operand, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<uint16_t> blank = As<uint16_t>(k.Reserve(8)), zeros = As<uint16_t>(k.c);
  faulty ? Or(zeros, blank, zeros, 16) : And(zeros, blank, zeros, 16);
  Use(zeros, 0);
}

RULE(undefined_bits_shifted_out, "unwritten-read", "910b 950") {
  Bench k(memory);
  ShiftLeft<uint32_t>(As<uint32_t>(k.c), As<uint32_t>(Partial<uint16_t>(k, 1)), 16 - faulty, 1);
  Use(k.c, 0);
}

RULE(one_bit_of_a_comparison, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<uint16_t> bits = As<uint16_t>(k.Reserve(8));
  Compare(As<uint8_t>(bits), k.a, Partial(k, 35), CMPMODE::LT, 64);
  PipeBarrier<PIPE_V>();
  Not(bits, bits, 4);
  PipeBarrier<PIPE_V>();
  Select(k.c, bits, k.a, k.b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
  Use(k.c, 34 + faulty);
}

RULE(selected_or_passed_over, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<uint16_t> first_bit = Partial<uint16_t>(k, 4);
  Select(k.c, first_bit, k.a, k.Reserve(64), SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);
  Use(k.c, faulty);
}

RULE(scalar_in_the_compare_mask, "unwritten-read", "all") {
  Bench k(memory);
  SetCmpMask(Partial<uint16_t>(k, faulty ? 1 : 2));
  Select(k.b, As<uint8_t>(k.c), k.a, 1, {});  // Blamed.
}

RULE(brcb_of_a_short_row, "unwritten-read", "all") {
  Bench k(memory);
  Brcb(k.c, Partial(k, 3), 1, {1, 8});
  Use(k.c, 23 + faulty);
}

RULE(gathered_value, "unwritten-read", "all") {
  Bench k(memory);
  Gather(k.b, Partial(k, 3), As<uint32_t>(k.c), faulty ? 12 : 8, 8);
  Use(k.b, 7);
}

RULE(gather_offset, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<float> offsets = k.Reserve(8);
  Duplicate(offsets, 0.0f, 7);
  PipeBarrier<PIPE_V>();
  Gather(k.b, k.a, As<uint32_t>(offsets), 0, 7 + faulty);  // Blamed.
}

RULE(kept_by_gather_mask, "unwritten-read", "all") {
  Bench k(memory);
  uint64_t kept;
  GatherMask(k.c, Partial(k, 9), uint8_t{1}, false, 0, {1, 1, 8, 8}, kept);
  Use(k.c, 4 + faulty);
}

RULE(pattern_of_gather_mask, "unwritten-read", "all") {
  Bench k(memory);
  uint64_t kept;
  const LocalTensor<uint32_t> pattern = As<uint32_t>(Partial<uint16_t>(k, 1));
  GatherMask(k.c, k.a, pattern, true, 16 + faulty, {1, 1, 8, 8}, kept);  // Blamed.
}

RULE(transposed, "unwritten-read", "all") {
  Bench k(memory);
  Transpose(As<half>(k.c), Partial<half>(k, 3 * 16));
  Use(As<half>(k.c), 5 * 16 + 2 + faulty);
}

RULE(copied_within_ub, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.c, Partial(k, 19), {2, 1, 1, 0});
  Use(k.c, 10 + faulty);
}

RULE(lane_of_a_reduction, "unwritten-read", "all") {
  Bench k(memory);
  ReduceMax(k.c, Partial(k, 100), k.b, 100 + faulty);  // Blamed.
}

RULE(lane_of_every_row_of_a_reduction, "unwritten-read", "all") {
  Bench k(memory);
  WholeReduceSum(k.c, Partial(k, 40), 40 + faulty, 2, 1, 1, 8);  // Blamed.
}

RULE(unused_rows_of_a_reduction, "unwritten-read", "all") {
  Bench k(memory);
  BlockReduceMax(k.c, Partial(k, 20), 1, 64, 1, 1, 8);
  Use(k.c, 1 + faulty);
}

RULE(through_the_workspace, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.workspace, Partial(k, 19), {2, 1, 1, 1});
  Sync<HardEvent::MTE3_MTE2>();
  DataCopy(k.c, k.workspace, 32);
  Use(k.c, 18 + faulty);
}

RULE(scalar_from_the_workspace, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.workspace, Partial(k, 3), 8);
  Sync<HardEvent::MTE3_S>();
  k.workspace.GetValue(2 + faulty);  // Blamed.
}

RULE(atomic_add_to_unwritten, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.workspace, k.a, 8);
  PipeBarrier<PIPE_MTE3>();
  SetAtomicAdd<float>();
  DataCopy(k.workspace, k.a, 16);
  SetAtomicNone();
  Sync<HardEvent::MTE3_S>();
  k.workspace.GetValue(7 + faulty);  // Blamed.
}

RULE(tail_of_a_row_replaced_by_the_next, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.y, Partial(k, 5), 8);  // Blamed.
  PipeBarrier<PIPE_MTE3>();
  DataCopy(k.y[5 + faulty], k.a, 8);
}
