// The rules for a vector call's operands, counts and strides.
#include "../bench.h"

RULE(misaligned_destination, "alignment", "all") {
  Bench k(memory);
  Adds(k.c[faulty ? 4 : 8], k.a, 1.0f, 8);  // Blamed.
}

RULE(misaligned_source, "alignment", "all") {
  Bench k(memory);
  Add(k.c, k.a, k.b[faulty ? 1 : 0], 8);  // Blamed.
}

RULE(misaligned_block_reduction, "alignment", "all") {
  Bench k(memory);
  BlockReduceMax(k.c[faulty ? 4 : 8], k.a, 1, 64, 1, 1, 8);  // Blamed.
}

RULE(misaligned_value_and_index, "alignment", "all") {
  Bench k(memory);
  WholeReduceMax(k.c[faulty ? 1 : 2], k.a, 64, 1, 1, 1, 8);  // Blamed.
}

RULE(misaligned_gather_offset, "alignment", "all") {
  Bench k(memory);
  const LocalTensor<uint32_t> zeros = As<uint32_t>(k.c);
  Gather(k.b, k.a, zeros, faulty ? 2 : 4, 8);  // Blamed.
}

RULE(compare_part_of_a_repeat, "alignment", "all") {
  Bench k(memory);
  Compare(As<uint8_t>(k.c), k.a, k.b, CMPMODE::LT, faulty ? 72 : 128);  // Blamed.
}

RULE(partial_overlap, "overlap", "all") {
  Bench k(memory);
  Adds(k.a[faulty ? 8 : 0], k.a, 1.0f, 64);  // Blamed.
}

RULE(partial_overlap_backwards, "overlap", "all") {
  Bench k(memory);
  Add(k.a, k.b, k.a[faulty ? 56 : 64], 64);  // Blamed.
}

RULE(repeat_reads_an_earlier_result, "overlap", "all") {
  Bench k(memory);
  Abs(k.a[faulty ? 64 : 0], k.a[faulty ? 0 : 64], 128);  // Blamed.
}

RULE(accumulate_through_src0, "overlap", "all") {
  Bench k(memory);
  const BinaryRepeatParams strides(1, 1, 1, 0, faulty ? 0 : 8, faulty ? 8 : 0);
  Max(k.c, faulty ? k.c : k.a, faulty ? k.a : k.c, 64, 4, strides);  // Blamed.
}

RULE(accumulate_with_div, "overlap", "all") {
  Bench k(memory);
  if (faulty) Div(k.c, k.a, k.c, 64, 4, {1, 1, 1, 0, 8, 0});  // Blamed.
  if (!faulty) Mul(k.c, k.a, k.c, 64, 4, {1, 1, 1, 0, 8, 0});
}

RULE(accumulate_with_axpy, "overlap", "all") {
  Bench k(memory);
  Axpy(k.c, k.a, 2.0f, 64, 2, {1, 1, faulty ? 0 : 8, 8});  // Blamed.
}

RULE(widening_cast_in_place, "overlap", "all") {
  Bench k(memory);
  if (faulty) Cast(k.a, As<half>(k.a), RoundMode::CAST_NONE, 128);  // Blamed.
  if (!faulty) Cast(As<half>(k.a), k.a, RoundMode::CAST_NONE, 128);
}

RULE(widening_cast_from_the_upper_half, "overlap", "all") {
  Bench k(memory);
  Cast(k.a, As<half>(k.a)[faulty ? 240 : 256], RoundMode::CAST_NONE, 256);  // Blamed.
}

CASE(widened_in_place) {
  Bench k(memory);
  Cast(k.a, As<half>(k.a)[kFloats], RoundMode::CAST_NONE, kFloats);
  Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, k.a, kFloats);
}

RULE(widening_cast_of_a_ragged_count, "overlap", "all") {
  Bench k(memory);
  Cast(k.a, As<half>(k.a)[208], RoundMode::CAST_NONE, 208 + faulty);  // Blamed.
}

RULE(widening_cast_within_one_repeat, "overlap", "all") {
  Bench k(memory);
  Cast(k.a, As<half>(k.a)[faulty ? 48 : 64], RoundMode::CAST_NONE, 64, 1, {1, 1, 8, 4});  // Blamed.
}

RULE(widening_cast_from_the_lower_half, "overlap", "all") {
  Bench k(memory);
  Cast(k.a[faulty ? 24 : 32], As<half>(k.a), RoundMode::CAST_NONE, 64);  // Blamed.
}

RULE(fourfold_cast_from_the_last_quarter, "overlap", "950") {
  Bench k(memory);
  Cast(As<int32_t>(k.a), As<int8_t>(k.a)[faulty ? 256 : 768], RoundMode::CAST_NONE, 256);  // Blamed.
}

RULE(widening_axpy_from_the_upper_half, "overlap", "all") {
  Bench k(memory);
  Axpy(k.a, As<half>(k.a)[faulty ? 64 : 128], half(2), 64);  // Blamed.
}

RULE(brcb_in_place, "overlap", "all") {
  Bench k(memory);
  Brcb(k.a[faulty ? 0 : 8], k.a, 1, {1, 8});  // Blamed.
}

RULE(gather_in_place, "overlap", "all") {
  Bench k(memory);
  Gather(k.a[faulty ? 0 : 8], k.a, As<uint32_t>(k.c), 0, 8);  // Blamed.
}

RULE(reduction_onto_a_later_repeat, "overlap", "all") {
  Bench k(memory);
  WholeReduceSum(k.a[faulty ? 64 : 0], k.a, 64, 2, 1, 1, 8);  // Blamed.
}

RULE(select_onto_its_bits, "overlap", "all") {
  Bench k(memory);
  const LocalTensor<uint8_t> bits = As<uint8_t>(k.c[faulty ? 8 : 64]);
  Select(k.c, bits, k.a, k.b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);  // Blamed.
}

RULE(copy_within_ub_onto_itself, "overlap", "all") {
  Bench k(memory);
  DataCopy(k.a[faulty ? 8 : 16], k.a, 16);  // Blamed.
}

RULE(too_many_repeats, "repeat-limit", "all") {
  Bench k(memory);
  Adds(k.c, k.a, 1.0f, 64, faulty ? 256 : 255, {1, 1, 0, 0});  // Blamed.
}

RULE(too_many_reduction_repeats, "repeat-limit", "all") {
  Bench k(memory);
  WholeReduceSum(k.c, k.a, 64, faulty ? 256 : 255, 1, 1, 0);  // Blamed.
}

RULE(negative_count, "repeat-limit", "all") {
  Bench k(memory);
  Abs(k.c, k.a, faulty ? -1 : 1);  // Blamed.
}

RULE(binary_block_stride, "stride-limit", "all") {
  Bench k(memory);
  Add(k.c, k.a, k.b, 8, 1, {1, 1, faulty ? 256 : 255, 8, 8, 8});  // Blamed.
}

RULE(binary_repeat_stride, "stride-limit", "all") {
  Bench k(memory);
  Add(k.c, k.a, k.b, 8, 1, {1, 1, 1, 8, faulty ? 256 : 255, 8});  // Blamed.
}

RULE(unary_repeat_stride, "stride-limit", "all") {
  Bench k(memory);
  Abs(k.c, k.a, 8, 1, {1, 256, faulty ? 256 : 255, 8});  // Blamed.
}

RULE(copy_repeat_stride, "stride-limit", "910b 950") {
  Bench k(memory);
  Copy(k.c, k.a, 8, 1, {1, 1, 8, faulty ? 4096 : 4095});  // Blamed.
}

RULE(zero_destination_block_stride, "stride-limit", "all") {
  Bench k(memory);
  Abs(k.c, k.a, 64, 1, {faulty ? 0 : 1, 0, 8, 8});  // Blamed.
}

RULE(mask_beyond_the_repeat, "mask", "all") {
  Bench k(memory);
  Abs(k.c, k.a, faulty ? 65 : 64, 1, {});  // Blamed.
}

RULE(mask_follows_the_wider_type, "mask", "all") {
  Bench k(memory);
  Cast(As<half>(k.c), k.a, RoundMode::CAST_NONE, faulty ? 128 : 64, 1, {1, 1, 4, 8});  // Blamed.
}

RULE(odd_number_of_int4, "mask", "310p 910b") {
  Bench k(memory);
  Cast(As<int4b_t>(k.c), As<half>(k.a), RoundMode::CAST_NONE, faulty ? 7 : 8);  // Blamed.
}

RULE(mask_length_in_counter_mode, "mask", "all") {
  Bench k(memory);
  uint64_t count[2] = {8, 0};
  SetMaskCount();
  if (faulty) Abs(k.c, k.a, 8, 1, {});  // Blamed.
  Abs(k.c, k.a, count, 1, {});
  SetMaskNorm();
}

RULE(zero_count, "zero-count", "310p 950") {
  Bench k(memory);
  Abs(k.c, k.a, faulty ? 0 : 1);  // Blamed.
}

RULE(zero_repeats, "zero-count", "310p 950") {
  Bench k(memory);
  Abs(k.c, k.a, 64, faulty ? 0 : 1, {});  // Blamed.
}

RULE(shift_beyond_the_width, "argument", "910b") {
  Bench k(memory);
  ShiftRight<int16_t>(As<int16_t>(k.c), As<int16_t>(k.a), faulty ? 17 : 16, 8);  // Blamed.
}

RULE(cast_without_its_scale, "argument", "all") {
  Bench k(memory);
  if (!faulty) SetDeqScale(half(1));
  Cast(As<half>(k.c), As<int32_t>(k.a), RoundMode::CAST_NONE, 8);  // Blamed.
}

RULE(select_mode_without_a_scalar, "argument", "all") {
  Bench k(memory);
  const SELMODE mode = faulty ? SELMODE::VSEL_TENSOR_SCALAR_MODE : SELMODE::VSEL_CMPMASK_SPR;
  Select(k.a, As<uint8_t>(k.c), k.a, k.b, mode, 64);  // Blamed.
}

RULE(gather_by_count_beyond_255_repeats, "repeat-limit", "310p 910b") {
  Bench k(memory);
  const LocalTensor<float> large = k.Reserve(256 * 64), offsets = k.Reserve(256 * 64);
  Duplicate(offsets, 0.0f, 256 * 64);
  PipeBarrier<PIPE_V>();
  Gather(large, k.a, As<uint32_t>(offsets), 0, 256 * 64 - !faulty);  // Blamed.
}

RULE(gather_by_count_in_counter_mode, "mask", "310p 910b") {
  Bench k(memory);
  SetMaskCount();
  if (!faulty) SetMaskNorm();
  Gather(k.b, k.a, As<uint32_t>(k.c), 0, 8);  // Blamed.
}

RULE(select_without_a_compare_mask, "argument", "all") {
  Bench k(memory);
  if (!faulty) SetCmpMask(k.b);
  Select<float, SELMODE::VSEL_CMPMASK_SPR>(k.c, k.a, k.b, 1, {});  // Blamed.
}
