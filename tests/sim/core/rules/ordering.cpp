// Accesses that program order alone does not order.
#include "../bench.h"

// Each touches the first block of c.
static void SetValue(Bench& k) { k.c.SetValue(3, 1.0f); }
static void GetValue(Bench& k) { k.c.GetValue(3); }
static void FillUp(Bench& k) { Duplicate(k.c, 1.0f, 8); }
static void Compute(Bench& k) { Abs(k.a, k.c, 8); }
static void Load(Bench& k) { DataCopy(k.c, k.x, 8); }
static void Store(Bench& k) { DataCopy(k.y, k.c, 8); }

template <pipe_t pipe>
static void Barrier() {
  PipeBarrier<pipe>();
}

template <auto first, auto step, auto second>
static void Conflict(const Memory& memory, bool faulty) {
  Bench k(memory);
  first(k);
  if (!faulty) step();
  second(k);
}

RULE(vector_read_after_load_write, "missing-sync", "all") {
  Conflict<Load, Sync<HardEvent::MTE2_V>, Compute>(memory, faulty);
}

RULE(store_read_after_vector_write, "missing-sync", "all") {
  Conflict<FillUp, Sync<HardEvent::V_MTE3>, Store>(memory, faulty);
}

RULE(load_write_after_vector_read, "missing-sync", "all") {
  Conflict<Compute, Sync<HardEvent::V_MTE2>, Load>(memory, faulty);
}

RULE(vector_write_after_store_read, "missing-sync", "all") {
  Conflict<Store, Sync<HardEvent::MTE3_V>, FillUp>(memory, faulty);
}

RULE(store_read_after_load_write, "missing-sync", "all") {
  Conflict<Load, Sync<HardEvent::MTE2_MTE3>, Store>(memory, faulty);
}

RULE(load_write_after_store_read, "missing-sync", "all") {
  Conflict<Store, Sync<HardEvent::MTE3_MTE2>, Load>(memory, faulty);
}

RULE(scalar_read_after_vector_write, "missing-sync", "all") {
  Conflict<FillUp, Sync<HardEvent::V_S>, GetValue>(memory, faulty);
}

RULE(vector_read_after_scalar_write, "missing-sync", "all") {
  Conflict<SetValue, Sync<HardEvent::S_V>, Compute>(memory, faulty);
}

// A scalar read has ended before any later call starts, and a scalar write has not.
RULE(vector_write_after_scalar_access, "missing-sync", "all") {
  Bench k(memory);
  faulty ? SetValue(k) : GetValue(k);
  FillUp(k);
}

RULE(vector_write_after_scalar_read, "missing-sync", "strict all") {
  Conflict<GetValue, Sync<HardEvent::S_V>, FillUp>(memory, faulty);
}

RULE(load_write_after_scalar_read, "missing-sync", "strict all") {
  Conflict<GetValue, Sync<HardEvent::S_MTE2>, Load>(memory, faulty);
}

RULE(flags_inside_a_reduction, "missing-sync", "strict 310p 910b") {
  Bench k(memory);
  ReduceSum(k.c, k.a, k.b, 200);
  if (!faulty) Sync<HardEvent::V_MTE3>();
  Store(k);
}

RULE(reduction_with_an_index_in_one_repeat_has_no_flags, "missing-sync", "310p 910b") {
  Bench k(memory);
  ReduceMax(k.c, k.a, k.b, 64 + !faulty, true);
  k.c.GetValue(0);  // Blamed.
}

RULE(long_sum_has_no_flags, "missing-sync", "310p 910b") {
  Bench k(memory);
  ReduceSum(k.c, k.a, k.b, 64, 64 + faulty, 0);
  k.c.GetValue(0);  // Blamed.
}

RULE(reduction_on_950_has_no_flags, "missing-sync", "950") {
  Bench k(memory);
  ReduceSum(k.c, k.a, k.b, 64);
  if (!faulty) Sync<HardEvent::V_S>();
  k.c.GetValue(0);  // Blamed.
}

RULE(scalar_read_after_load_write, "missing-sync", "all") {
  Conflict<Load, Sync<HardEvent::MTE2_S>, GetValue>(memory, faulty);
}

RULE(load_write_after_scalar_access, "missing-sync", "all") {
  Bench k(memory);
  faulty ? SetValue(k) : GetValue(k);
  Load(k);
}

RULE(store_over_what_was_read, "missing-sync", "all") {
  Bench k(memory);
  faulty ? DataCopy(k.a, k.y, 8) : void(k.y.GetValue(0));
  Store(k);
}

RULE(store_read_after_scalar_write, "missing-sync", "all") {
  Conflict<SetValue, Sync<HardEvent::S_MTE3>, Store>(memory, faulty);
}

RULE(scalar_write_after_store_read, "missing-sync", "all") {
  Conflict<Store, Sync<HardEvent::MTE3_S>, SetValue>(memory, faulty);
}

RULE(vector_read_after_vector_write, "missing-sync", "all") {
  Conflict<FillUp, Barrier<PIPE_V>, Compute>(memory, faulty);
}

RULE(vector_write_after_vector_read, "missing-sync", "all") {
  Conflict<Compute, Barrier<PIPE_V>, FillUp>(memory, faulty);
}

RULE(vector_write_after_vector_write, "missing-sync", "all") {
  Conflict<FillUp, Barrier<PIPE_V>, FillUp>(memory, faulty);
}

RULE(load_write_after_load_write, "missing-sync", "all") {
  Conflict<Load, Barrier<PIPE_MTE2>, Load>(memory, faulty);
}

RULE(flag_in_the_wrong_direction, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x, 8);
  faulty ? Sync<HardEvent::V_MTE2>() : Sync<HardEvent::MTE2_V>();
  Abs(k.a, k.c, 8);  // Blamed.
}

RULE(barrier_in_place_of_a_flag, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x, 8);
  PipeBarrier<PIPE_MTE2>();
  PipeBarrier<PIPE_V>();
  if (!faulty) PipeBarrier<PIPE_ALL>();
  Abs(k.a, k.c, 8);  // Blamed.
}

RULE(flag_set_too_early, "missing-sync", "all") {
  Bench k(memory);
  const TEventID id = k.pipe.FetchEventID(HardEvent::MTE2_V);
  if (faulty) SetFlag<HardEvent::MTE2_V>(id);
  DataCopy(k.c, k.x, 8);
  if (!faulty) SetFlag<HardEvent::MTE2_V>(id);
  WaitFlag<HardEvent::MTE2_V>(id);
  Abs(k.a, k.c, 8);  // Blamed.
}

RULE(flag_does_not_hold_its_own_pipe, "missing-sync", "all") {
  Bench k(memory);
  Duplicate(k.c, 1.0f, 8);
  Sync<HardEvent::V_MTE3>();
  if (!faulty) Sync<HardEvent::MTE3_V>();
  Abs(k.a, k.c, 8);  // Blamed.
}

RULE(chain_of_flags_out_of_order, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x, 8);
  if (faulty) Sync<HardEvent::V_MTE3>();
  Sync<HardEvent::MTE2_V>();
  if (!faulty) Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, k.c, 8);  // Blamed.
}

RULE(scalar_wait_holds_every_later_call, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.c, k.x, 8);
  faulty ? Sync<HardEvent::MTE2_MTE3>() : Sync<HardEvent::MTE2_S>();
  Abs(k.a, k.c, 8);  // Blamed.
}

RULE(scalar_wait_does_not_publish_stores, "missing-sync", "all") {
  Bench k(memory);
  k.c.SetValue(0, 1.0f);
  faulty ? Sync<HardEvent::V_S>() : Sync<HardEvent::S_V>();
  Abs(k.a, k.c, 8);  // Blamed.
}

RULE(one_element_of_a_shared_block, "missing-sync", "all") {
  Bench k(memory);
  WholeReduceSum(k.c[2], k.a, 64, 1, 1, 1, 8);
  WholeReduceSum(k.c[faulty ? 2 : 3], k.b, 64, 1, 1, 1, 8);  // Blamed.
}

RULE(one_of_many_strided_blocks, "missing-sync", "all") {
  Bench k(memory);
  Duplicate(k.c, 1.0f, 64, 4, 2, 16);
  Abs(k.a, k.c[faulty ? 496 : 504], 8);  // Blamed.
}

RULE(gathered_element, "missing-sync", "all") {
  Bench k(memory);
  Duplicate(k.a[8], 1.0f, 1);
  Gather(k.b, k.a, As<uint32_t>(k.c), faulty ? 32 : 36, 8);  // Blamed.
}

RULE(index_vector_starts_on_the_scalar_pipe, "missing-sync", "310p 910b") {
  Bench k(memory);
  Abs(k.a, k.c, 8);
  faulty ? PipeBarrier<PIPE_V>() : Sync<HardEvent::V_S>();
  CreateVecIndex(k.c, 0.0f, 64);  // Blamed.
}

RULE(overlapping_stores, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.y, k.a, 8);
  if (!faulty) PipeBarrier<PIPE_MTE3>();
  DataCopy(k.y[7], k.b, 8);  // Blamed.
}

RULE(load_of_what_is_being_stored, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.y, k.a, 8);
  if (!faulty) Sync<HardEvent::MTE3_MTE2>();
  DataCopy(k.c, k.y, 8);  // Blamed.
}

RULE(store_over_what_is_being_loaded, "missing-sync", "all") {
  Bench k(memory);
  DataCopy(k.c, k.y, 8);
  if (!faulty) Sync<HardEvent::MTE2_MTE3>();
  DataCopy(k.y, k.a, 8);  // Blamed.
}

RULE(flag_never_waited_for, "unpaired-flag", "all") {
  Bench k(memory);
  const TEventID id = k.pipe.FetchEventID(HardEvent::V_S);
  SetFlag<HardEvent::V_S>(id);  // Blamed.
  if (!faulty) WaitFlag<HardEvent::V_S>(id);
}

RULE(flag_never_waited_for_without_a_pipe, "unpaired-flag", "all") {
  SetFlag<HardEvent::V_S>(EVENT_ID3);  // Blamed.
  if (!faulty) WaitFlag<HardEvent::V_S>(EVENT_ID3);
}

RULE(flag_set_twice, "unpaired-flag", "all") {
  SetFlag<HardEvent::V_S>(0);
  SetFlag<HardEvent::V_S>(faulty ? 0 : 1);  // Blamed.
  WaitFlag<HardEvent::V_S>(0);
  WaitFlag<HardEvent::V_S>(1);
}

RULE(wait_for_another_id, "deadlock", "all") {
  SetFlag<HardEvent::V_S>(0);
  WaitFlag<HardEvent::V_S>(faulty ? 1 : 0);  // Blamed.
}

RULE(id_beyond_seven, "event-id", "all") {
  SetFlag<HardEvent::V_S>(faulty ? 8 : 7);  // Blamed.
  WaitFlag<HardEvent::V_S>(7);
}

RULE(id_not_from_the_pipe, "event-id", "strict all") {
  Bench k(memory);
  const TEventID id = faulty ? 0 : k.pipe.FetchEventID(HardEvent::V_S);
  SetFlag<HardEvent::V_S>(id);  // Blamed.
  WaitFlag<HardEvent::V_S>(id);
}

RULE(made_up_id_that_a_queue_has, "unpaired-flag", "all") {
  Bench k(memory);
  TQue<TPosition::VECIN, 1> queue;
  k.pipe.InitBuffer(queue, 1, 32);
  queue.EnQue(queue.AllocTensor<float>());
  SetFlag<HardEvent::MTE2_V>(faulty ? EVENT_ID0 : EVENT_ID1);  // Blamed.
  WaitFlag<HardEvent::MTE2_V>(faulty ? EVENT_ID0 : EVENT_ID1);
  LocalTensor<float> tile = queue.DeQue<float>();
  queue.FreeTensor(tile);
}

RULE(ids_exhausted, "event-id", "all") {
  Bench k(memory);
  for (int i = 0; i < 8 + faulty; ++i) k.pipe.AllocEventID<HardEvent::V_S>();  // Blamed.
  for (int i = 0; i < 8; ++i) k.pipe.ReleaseEventID<HardEvent::V_S>(i);
}

RULE(id_never_released, "leak", "all") {
  Bench k(memory);
  const TEventID id = k.pipe.AllocEventID<HardEvent::V_S>();  // Blamed.
  if (!faulty) k.pipe.ReleaseEventID<HardEvent::V_S>(id);
}

RULE(brcb_of_halves_rewrites_what_follows, "missing-sync", "310p") {
  Bench k(memory);
  DataCopy(k.c[faulty ? 120 : 128], k.x, 8);
  Brcb(As<half>(k.c), As<half>(k.a), 1, {1, 8});  // Blamed.
}

RULE(element_reference, "missing-sync", "all") {
  Bench k(memory);
  Duplicate(k.c, 1.0f, 8);
  if (!faulty) Sync<HardEvent::V_S>();
  k.a(0) = k.c(0);  // Blamed.
}
