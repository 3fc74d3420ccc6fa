// Reads and writes given amounts and computes nothing: the limit that an operator is held against.
// Each tile is a share of the input, written out as often as it takes to fill the same share of the output.
#include "common.h"

struct PlainCopyTiling {
  uint32_t input_lines, output_lines;
  uint32_t tiles;  // At most input_lines.
  uint32_t bypass_l2;
};

constexpr uint32_t kLineBytes = 512;
constexpr uint32_t kSlots = 4;  // Enough reads under way to hide the latency.

extern "C" __global__ __aicore__ void plain_copy(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(PlainCopyTiling);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  const uint32_t slot_bytes = (plan.input_lines + plan.tiles - 1) / plan.tiles * kLineBytes;
  Ub ub(pipe, kSlots * slot_bytes);
  const GlobalTensor<uint8_t> input = Global<uint8_t>(x, plan.bypass_l2), output = Global<uint8_t>(y);
  Flags<HardEvent::MTE2_MTE3, kSlots> loaded(pipe);
  Flags<HardEvent::MTE3_MTE2, kSlots> stored(pipe);

  const uint32_t cores = GetBlockNum();
  for (uint32_t tile = GetBlockIdx(), turn = 0; tile < plan.tiles; tile += cores, ++turn) {
    const uint32_t slot = turn % kSlots;
    const LocalTensor<uint8_t> buffer = ub.At<uint8_t>(slot * slot_bytes);
    const Share from(plan.input_lines, plan.tiles, tile), to(plan.output_lines, plan.tiles, tile);
    const uint64_t lines = from.end - from.begin;
    if (turn >= kSlots) stored.Wait(slot);
    DataCopy(buffer, input[from.begin * kLineBytes], lines * kLineBytes);
    loaded.Pass(slot);
    for (uint64_t line = to.begin; line < to.end; line += lines) {
      DataCopy(output[line * kLineBytes], buffer, Smaller(lines, to.end - line) * kLineBytes);
    }
    if (tile + kSlots * cores < plan.tiles) stored.Set(slot);
  }
}
