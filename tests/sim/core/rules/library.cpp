// The rules for the high-level calls, for pools and for assertions.
#include "../bench.h"

RULE(assertion, "assertion", "all") {
  ASCENDC_ASSERT(true, { KERNEL_LOG(KERNEL_ERROR, "never %d", 1); });
  ascendc_assert(!faulty, "faulty is %d", faulty);  // Blamed.
}

RULE(formula_in_place, "overlap", "all") {
  Bench k(memory);
  Trunc(k.b, k.b, 64);
  Sin(faulty ? k.a : k.c, k.a, 64);  // Blamed.
}

RULE(temporary_buffer_over_a_source, "overlap", "all") {
  Bench k(memory);
  Tanh(k.c, k.a, As<uint8_t>(faulty ? k.a : k.b), 64);  // Blamed.
}

RULE(temporary_buffer_read_afterwards, "unwritten-read", "all") {
  Bench k(memory);
  Tanh(k.c, k.a, As<uint8_t>(k.b), 64);
  Sync<HardEvent::V_S>();
  (faulty ? k.b : k.c).GetValue(0);  // Blamed.
}

RULE(no_stack_for_a_formula, "ub-capacity", "310p 910b") {
  Bench k(memory);
  k.Reserve((TMP_UB_OFFSET - 3 * kBytes - (faulty ? 0 : 1024)) / sizeof(float));
  Tanh(k.c, k.a, 64);  // Blamed.
}

RULE(formula_of_unwritten_elements, "unwritten-read", "all") {
  Bench k(memory);
  const LocalTensor<float> half_written = k.Reserve(16);
  Duplicate(half_written, 1.0f, 8);
  PipeBarrier<PIPE_V>();
  Tanh(k.c, half_written, 16);
  Sync<HardEvent::V_S>();
  k.c.GetValue(faulty ? 8 : 7);  // Blamed.
}

RULE(formula_without_a_barrier, "missing-sync", "all") {
  Bench k(memory);
  Abs(k.b, k.a, 64);
  if (!faulty) PipeBarrier<PIPE_V>();
  Sigmoid(k.c, k.b, 64);  // Blamed.
}

RULE(formula_of_integers, "unsupported", "all") {
  Bench k(memory);
  faulty ? Sin(As<int32_t>(k.c), As<int32_t>(k.a), 8) : Sin(k.c, k.a, 8);  // Blamed.
}

RULE(broadcast_past_dst, "ub-bounds", "all") {
  Bench k(memory);
  const uint32_t from[] = {8, 1}, to[] = {8, kFloats / 8 + faulty};
  Broadcast<float, 2, 1>(k.c, k.a, to, from);  // Blamed.
}

RULE(broadcast_of_a_ragged_row, "alignment", "310p 910b") {
  Bench k(memory);
  const uint32_t from[] = {1, 8u + faulty}, to[] = {2, from[1]};
  Broadcast<float, 2, 0>(k.c, k.a, to, from);  // Blamed.
}

RULE(sort_of_unwritten_scores, "unwritten-read", "910b 950") {
  Bench k(memory);
  Sort32(k.c, faulty ? k.Reserve(32) : k.a, As<uint32_t>(k.b), 1);  // Blamed.
}

RULE(accumulator_without_a_sum, "argument", "910b 950") {
  Bench k(memory);
  if (!faulty) ReduceSum(k.c, k.a, k.b, 8);
  GetAccVal<float>();  // Blamed.
}

RULE(buffer_past_its_pool, "ub-capacity", "all") {
  Bench k(memory);
  TBufPool<TPosition::VECCALC> pool;
  TBuf<> buffer;
  k.pipe.InitBufPool(pool, 64);
  pool.InitBuffer(buffer, 64 + faulty);  // Blamed.
}

RULE(more_buffers_than_a_pool_names, "buffer-limit", "all") {
  Bench k(memory);
  TBufPool<TPosition::VECCALC, 2> pool;
  TQue<TPosition::VECIN, 1> in;
  k.pipe.InitBufPool(pool, 96);
  pool.InitBuffer(in, 2 + faulty, 32);  // Blamed.
}

RULE(contents_after_a_pool_is_reset, "unwritten-read", "all") {
  Bench k(memory);
  TBufPool<TPosition::VECCALC> pool;
  TBuf<> buffer;
  k.pipe.InitBufPool(pool, 32);
  pool.InitBuffer(buffer, 32);
  buffer.Get<float>().SetValue(0, 1);
  if (faulty) pool.Reset();
  buffer.Get<float>().GetValue(0);  // Blamed.
}

RULE(buffer_after_a_placed_tensor, "queue-misuse", "all") {
  TPipe pipe;
  TBuf<> buffer;
  LocalMemAllocator<>().Alloc<float, 8>();
  if (faulty) pipe.InitBuffer(buffer, 32);  // Blamed.
}

RULE(placed_tensor_beside_an_idle_pipe, "queue-misuse", "strict all") {
  TPipe pipe;
  if (!faulty) pipe.Destroy();
  LocalMemAllocator<>().Alloc<float, 8>();  // Blamed.
}

RULE(scalar_cast_of_bfloat16, "unsupported", "910b") {
  const bfloat16_t one = 1.0f;
  ASSERT((faulty ? static_cast<float>(one) : ToFloat(one)) == 1);
}
