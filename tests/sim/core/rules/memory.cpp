// The rules for what UB and global memory hold, and for copies between them.
#include "../bench.h"

constexpr uint32_t kUbBytes = (__NPU_ARCH__ == 2201 ? 192 : __NPU_ARCH__ == 2002 ? 256 : 248) * 1024;
constexpr uint32_t kScratchArea = (__NPU_ARCH__ == 2201 ? 184 : 248) * 1024;

// Gives the kernel all of UB up to `end`.
static void FillUb(Bench& k, uint32_t end) { k.Reserve((end - 3 * kBytes) / sizeof(float)); }

RULE(ub_full, "ub-capacity", "all") {
  Bench k(memory);
  TBuf<> rest;
  k.pipe.InitBuffer(rest, kUbBytes - 3 * kBytes + faulty);  // Blamed.
  Duplicate(rest.Get<float>(), 1.0f, (kUbBytes - 3 * kBytes) / sizeof(float));
}

RULE(static_tensor_past_ub, "ub-capacity", "all") {
  const LocalTensor<float> last(TPosition::VECCALC, kUbBytes - 32, faulty ? 9 : 8);  // Blamed.
  Duplicate(last, 1.0f, 8);
}

RULE(select_needs_the_scratch_area, "ub-capacity", "strict 310p 910b") {
  Bench k(memory);
  FillUb(k, kScratchArea + 4 * faulty);
  Select(k.b, As<uint8_t>(k.c), k.a, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);  // Blamed.
}

RULE(select_in_mode_0_needs_no_scratch, "ub-capacity", "strict 310p 910b") {
  Bench k(memory);
  FillUb(k, kUbBytes);
  const SELMODE mode = faulty ? SELMODE::VSEL_TENSOR_TENSOR_MODE : SELMODE::VSEL_CMPMASK_SPR;
  Select(k.b, As<uint8_t>(k.c), k.a, k.b, mode, 64);  // Blamed.
}

RULE(brcb_needs_the_scratch_area, "ub-capacity", "strict 310p") {
  const LocalTensor<float> source(TPosition::VECCALC, 0, 8),
      last(TPosition::VECCALC, kScratchArea - 256, 64 + faulty);
  Duplicate(source, 1.0f, 8);
  PipeBarrier<PIPE_V>();
  Brcb(last, source, 1, {1, 8});  // Blamed.
}

RULE(reset_frees_the_scratch_area, "ub-capacity", "strict 310p 910b") {
  Bench k(memory);
  FillUb(k, faulty ? 3 * kBytes + 32 : kUbBytes);
  k.pipe.Reset();
  const LocalTensor<float> values = k.Reserve((faulty ? kUbBytes : kScratchArea) / sizeof(float));
  Select(values, As<uint8_t>(values[64]), values, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);  // Blamed.
}

RULE(select_overwrites_the_scratch_area, "ub-capacity", "310p 910b") {
  Bench k(memory);
  FillUb(k, kScratchArea);
  const LocalTensor<float> last = k.Reserve(kFloats);
  DataCopy(last, k.x, kFloats);
  Sync<HardEvent::MTE2_V>();
  Select(k.a, As<uint8_t>(k.c), k.a, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
  Select(k.b, As<uint8_t>(k.c), k.b, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
  Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, last[faulty ? 24 : 32], 64);  // Blamed.
}

RULE(select_overtakes_a_copy_from_the_scratch_area, "missing-sync", "310p 910b") {
  Bench k(memory);
  FillUb(k, kScratchArea);
  DataCopy(k.workspace, k.Reserve(8), 8);
  if (!faulty) Sync<HardEvent::MTE3_V>();
  Select(k.a, As<uint8_t>(k.c), k.a, 1.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);  // Blamed.
}

RULE(sum_by_count_needs_no_scratch, "unwritten-read", "910b") {
  Bench k(memory);
  faulty ? ReduceSum(k.c, k.a, k.a, 64, 2, 8) : ReduceSum(k.c, k.a, k.a, 128);
  PipeBarrier<PIPE_ALL>();
  k.a.GetValue(0);  // Blamed.
}

RULE(vector_past_its_tensor, "ub-bounds", "all") {
  Bench k(memory);
  Abs(k.a, k.c, kFloats + faulty);  // Blamed.
}

RULE(stride_past_its_tensor, "ub-bounds", "all") {
  Bench k(memory);
  Abs(k.c, k.a, 64, 2, {1, 1, 8, faulty ? 249 : 248});  // Blamed.
}

RULE(scalar_past_its_tensor, "ub-bounds", "all") {
  Bench k(memory);
  k.a.SetValue(kFloats - 1 + faulty, 1.0f);  // Blamed.
}

RULE(past_a_shortened_tensor, "ub-bounds", "all") {
  Bench k(memory);
  k.c.SetSize(8);
  Duplicate(k.c, 1.0f, 8 + faulty);  // Blamed.
}

RULE(gather_past_its_tensor, "ub-bounds", "all") {
  Bench k(memory);
  Gather(k.b, k.a, As<uint32_t>(k.c), faulty ? kBytes : kBytes - 4, 8);  // Blamed.
}

RULE(reduction_scratch_too_small, "ub-bounds", "310p 910b") {
  Bench k(memory);
  ReduceMax(k.c, k.a, k.b[kFloats - (faulty ? 56 : 64)], kFloats);  // Blamed.
}

RULE(tensor_without_memory, "ub-bounds", "all") {
  Bench k(memory);
  Duplicate(faulty ? LocalTensor<float>() : k.c, 1.0f, 8);  // Blamed.
}

RULE(copy_reads_unwritten, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.y, faulty ? k.Reserve(8) : k.a, 8);  // Blamed.
}

RULE(scalar_reads_a_masked_lane, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<float> fresh = k.Reserve(8);
  uint64_t even[2] = {0x55, 0};
  Duplicate(fresh, 1.0f, even, 1, 1, 8);
  Sync<HardEvent::V_S>();
  fresh.GetValue(faulty ? 3 : 2);  // Blamed.
}

RULE(padding_left_to_chance, "unwritten-read", "910b 950") {
  Bench k(memory);
  DataCopyPad(k.c, k.x, {1, 12, 0, 0, 0}, {!faulty, 0, 1, 0.0f});
  Sync<HardEvent::MTE2_MTE3>();
  DataCopy(k.y, k.c, 8);  // Blamed.
}

RULE(padding_of_no_elements, "unwritten-read", "910b") {
  Bench k(memory);
  DataCopyPad(k.c, k.x, {1, 12, 0, 0, 0}, {true, 0, faulty ? 0 : 5, 0.0f});
  Sync<HardEvent::MTE2_MTE3>();
  DataCopy(k.y, k.c, 8);  // Blamed.
}

RULE(padding_of_no_elements_on_950, "unwritten-read", "strict 950") {
  Bench k(memory);
  DataCopyPad(k.c, k.x, {1, 12, 0, 0, 0}, {true, 0, faulty ? 0 : 5, 0.0f});
  Sync<HardEvent::MTE2_MTE3>();
  DataCopy(k.y, k.c, 8);  // Blamed.
}

RULE(reduction_scratch_is_spent, "unwritten-read", "310p 910b") {
  Bench k(memory);
  ReduceMax(k.c, k.a, k.b, 128);
  Sync<HardEvent::V_S>();
  k.b.GetValue(faulty ? 0 : 8);  // Blamed.
}

RULE(workspace_read_first, "unwritten-read", "all") {
  Bench k(memory);
  DataCopy(k.workspace, k.a, 8);
  Sync<HardEvent::MTE3_MTE2>();
  DataCopy(k.c, k.workspace, 16);
  Sync<HardEvent::MTE2_MTE3>();
  DataCopy(k.y, k.c, faulty ? 16 : 8);  // Blamed.
}

RULE(copy_of_part_of_a_block, "alignment", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x, faulty ? 12 : 16);  // Blamed.
}

RULE(copy_to_the_middle_of_a_block, "alignment", "all") {
  Bench k(memory);
  DataCopy(k.c[faulty ? 1 : 0], k.x[1], 8);  // Blamed.
}

RULE(copy_from_the_middle_of_an_element, "alignment", "all") {
  Bench k(memory);
  DataCopy(k.c, Global<float>(memory.x + (faulty ? 2 : 4)), 8);  // Blamed.
}

RULE(too_many_bursts, "copy-limit", "all") {
  Bench k(memory);
  const LocalTensor<float> large = k.Reserve(4096 * 8);
  Duplicate(large, 1.0f, 4096 * 8);
  Sync<HardEvent::V_MTE3>();
  DataCopy(k.workspace, large, {faulty ? 4096 : 4095, 1, 0, 0});  // Blamed.
}

RULE(gap_beyond_16_bits, "copy-limit", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x, {1, 1, faulty ? 65536 : 65535, 0});  // Blamed.
}

RULE(plain_padded_gap_beyond_16_bits, "copy-limit", "910b 950") {
  Bench k(memory);
  DataCopyPad(k.y, k.a, DataCopyParams(1, 4, 0, faulty ? 65536 : 65535));  // Blamed.
}

RULE(negative_gap, "copy-limit", "910b") {
  Bench k(memory);
  DataCopyPad(k.c, k.x, {2, 32, faulty ? -32 : 0, 0, 0}, {});  // Blamed.
}

RULE(too_much_padding, "copy-limit", "910b 950") {
  Bench k(memory);
  DataCopyPad(k.c, k.x, {1, 4, 0, 0, 0}, {true, 0, faulty ? 9 : 8, 0.0f});  // Blamed.
}

RULE(part_of_an_element, "copy-limit", "910b 950") {
  Bench k(memory);
  DataCopyPad(k.y, k.a, {1, faulty ? 6 : 4, 0, 0, 0});  // Blamed.
}

RULE(empty_copy, "zero-count", "310p") {
  Bench k(memory);
  DataCopy(k.c, k.x, faulty ? 0 : 8);  // Blamed.
}

RULE(read_past_an_input, "gm-bounds", "strict all") {
  Bench k(memory);
  DataCopy(k.c, k.x[2 * kFloats - 8 + faulty], 8);  // Blamed.
}

RULE(read_of_a_whole_block_past_an_input, "gm-bounds", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x[2 * kFloats - 9 + faulty], 16);  // Blamed.
}

RULE(use_of_what_lay_past_an_input, "gm-bounds", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x[2 * kFloats - 5], 8);
  Sync<HardEvent::MTE2_S>();
  k.c.GetValue(4 + faulty);  // Blamed.
}

RULE(store_rounded_up_past_an_output, "gm-bounds", "all") {
  Bench k(memory);
  DataCopy(k.y[kFloats - 8 + faulty], k.a, 8);  // Blamed.
}

RULE(read_before_an_input, "gm-bounds", "all") {
  Bench k(memory);
  Global<float>(memory.x - 4).GetValue(faulty ? 0 : 1);  // Blamed.
}

RULE(last_burst_past_an_output, "gm-bounds", "all") {
  Bench k(memory);
  DataCopy(k.y, k.a, {2, 1, 0, faulty ? 255 : 254});  // Blamed.
}

RULE(past_the_declared_size, "gm-bounds", "strict all") {
  Bench k(memory);
  k.y.SetGlobalBuffer(reinterpret_cast<float*>(memory.y), 16);
  DataCopy(k.y[8 + faulty], k.a, 8);  // Blamed.
}

RULE(past_the_workspace, "gm-bounds", "all") {
  Bench k(memory);
  DataCopy(k.workspace[4096 * 8 - 8 + faulty], k.a, 8);  // Blamed.
}

RULE(global_tensor_without_memory, "gm-bounds", "all") {
  Bench k(memory);
  DataCopy(k.c, faulty ? GlobalTensor<float>() : k.x, 8);  // Blamed.
}

RULE(copy_to_an_input, "input-written", "all") {
  Bench k(memory);
  DataCopy(faulty ? k.x : k.y, k.a, 8);  // Blamed.
}

RULE(scalar_to_an_input, "input-written", "all") {
  Bench k(memory);
  (faulty ? k.x : k.y).SetValue(0, 1.0f);  // Blamed.
}

RULE(pointer_to_an_input, "input-written", "all") {
  Bench k(memory);
  Abs(k.c, k.a, 8);  // Blamed.
  *static_cast<volatile uint8_t*>(faulty ? memory.x : memory.workspace) = 1;
}

RULE(output_with_a_hole, "output-unwritten", "all") {
  Bench k(memory);
  DataCopy(k.y, k.a, 8);
  DataCopy(k.y[faulty ? 16 : 8], k.a, kFloats - (faulty ? 16 : 8));
}

RULE(block_left_out_of_a_reduction, "unwritten-read", "310p") {
  Bench k(memory);
  BlockReduceMax(k.c, k.a, 1, faulty ? 56 : 57, 1, 1, 8);
  Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, k.c, 8);  // Blamed.
}

RULE(whole_tensor_from_a_shorter_one, "ub-bounds", "all") {
  Bench k(memory);
  k.c = k.a + k.b[faulty ? 8 : 0];  // Blamed.
}
