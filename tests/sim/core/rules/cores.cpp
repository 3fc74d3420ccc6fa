// The rules between cores, and for the scalar unit's cache.
#include "../bench.h"

static void SoftSyncAll(Bench& k, const Memory& memory, int32_t cores = 0) {
  DataCopy(k.workspace, k.c, 8 * GetBlockNum());
  SyncAll(Global<int32_t>(memory.workspace), As<int32_t>(k.b), cores);
}

static void Clean(const GlobalTensor<float>& line) {
  DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(line);
}

RULE(cores_write_one_element, "core-race", "all", 3) {
  Bench k(memory);
  DataCopy(k.y[GetBlockIdx() * (faulty ? 7 : 8)], k.a, 8);  // Blamed.
}

RULE(read_of_an_earlier_cores_result, "core-race", "all", 4) {
  Bench k(memory);
  if (GetBlockIdx() == 0) DataCopy(k.y, k.a, 8);
  if (!faulty) SoftSyncAll(k, memory);
  if (GetBlockIdx() == 3) DataCopy(k.c, k.y, 8);  // Blamed.
}

RULE(write_over_what_another_core_reads, "core-race", "910b 950", 3) {
  Bench k(memory);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  DataCopy(k.c, k.y, 8);
  faulty ? PipeBarrier<PIPE_ALL>() : SyncAll();
  if (GetBlockIdx() == 2) DataCopy(k.y, k.a, 8);  // Blamed.
}

RULE(race_after_a_sync_all, "core-race", "910b 950", 2) {
  Bench k(memory);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  SyncAll();
  if (GetBlockIdx() == 0) DataCopy(k.y, k.a, 8);
  if (!faulty) SyncAll();
  if (GetBlockIdx() == 1) DataCopy(k.y, k.b, 8);  // Blamed.
}

RULE(plain_store_among_atomic_ones, "core-race", "all", 3) {
  Bench k(memory);
  if (!faulty || GetBlockIdx() < 2) SetAtomicAdd<float>();
  DataCopy(k.y, k.a, 8);  // Blamed.
  SetAtomicNone();
}

RULE(core_left_out_of_a_sync_all, "core-race", "all", 3) {
  Bench k(memory);
  if (GetBlockIdx() == 0) DataCopy(k.y, k.a, 8);
  if (GetBlockIdx() < 2) SoftSyncAll(k, memory, 2);
  if (GetBlockIdx() == (faulty ? 2 : 1)) DataCopy(k.c, k.y, 8);  // Blamed.
}

RULE(scalars_share_a_cache_line, "data-cache", "all", 2) {
  Bench k(memory);
  k.y.SetValue(GetBlockIdx() * (faulty ? 15 : 16), 1.0f);  // Blamed.
  Clean(k.y[GetBlockIdx() * 16]);
}

RULE(copy_into_another_cores_line, "data-cache", "all", 2) {
  Bench k(memory);
  if (GetBlockIdx() == 0) k.y.SetValue(0, 1.0f);
  if (GetBlockIdx() == 1) DataCopy(k.y[faulty ? 8 : 16], k.a, 8);  // Blamed.
}

RULE(scalar_into_another_cores_line, "data-cache", "all", 2) {
  Bench k(memory);
  if (GetBlockIdx() == 0) DataCopy(k.y, k.a, 8);
  if (GetBlockIdx() == 1) k.y.SetValue(faulty ? 8 : 16, 1.0f);  // Blamed.
}

RULE(copy_of_a_scalar_still_in_the_cache, "data-cache", "all") {
  Bench k(memory);
  k.y.SetValue(0, 1.0f);
  if (!faulty) Clean(k.y);
  Sync<HardEvent::S_MTE2>();
  DataCopy(k.c, k.y, 8);  // Blamed.
}

RULE(clean_from_past_the_scalar, "data-cache", "all") {
  Bench k(memory);
  k.y.SetValue(1, 1.0f);
  Clean(k.y[faulty ? 2 : 1]);
  Sync<HardEvent::S_MTE2>();
  DataCopy(k.c, k.y, 8);  // Blamed.
}

RULE(scalar_read_of_a_stale_line, "data-cache", "all") {
  Bench k(memory);
  k.y.GetValue(8);
  DataCopy(k.y, k.a, 8);
  Sync<HardEvent::MTE3_S>();
  if (!faulty) Clean(k.y);
  k.y.GetValue(0);  // Blamed.
}

RULE(sync_all_does_not_clean_the_cache, "data-cache", "all", 2) {
  Bench k(memory);
  if (GetBlockIdx() == 0) k.y.SetValue(0, 1.0f);
  if (!faulty) Clean(k.y);
  SoftSyncAll(k, memory);
  if (GetBlockIdx() == 1) k.y.GetValue(0);  // Blamed.
}

RULE(first_core_skips_a_sync_all, "deadlock", "910b 950", 3) {
  Bench k(memory);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  if (!faulty || GetBlockIdx() != 0) SyncAll();  // Blamed.
}

RULE(last_core_skips_a_second_sync_all, "deadlock", "910b 950", 3) {
  Bench k(memory);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  SyncAll();
  if (!faulty || GetBlockIdx() != 2) SyncAll();  // Blamed.
}

RULE(more_blocks_than_cores, "deadlock", "910b 950", 65) {
  Bench k(memory);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  if (faulty) SyncAll();  // Blamed.
}

RULE(sync_all_in_a_vector_only_kernel, "deadlock", "910b 950", 2) {
  Bench k(memory);
  KERNEL_TASK_TYPE(faulty ? 1 : 0, KERNEL_TYPE_MIX_AIV_1_0);
  KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
  SyncAll();  // Blamed.
}

RULE(sync_all_without_a_kernel_type, "deadlock", "strict 910b 950", 2) {
  if (!faulty) KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
  SyncAll();  // Blamed.
}

RULE(counters_zeroed_by_one_core, "deadlock", "all", 2) {
  Bench k(memory);
  if (!faulty || GetBlockIdx() == 0) DataCopy(k.workspace, k.c, 16);
  SyncAll(Global<int32_t>(memory.workspace), As<int32_t>(k.b));  // Blamed.
}

RULE(counters_not_zero, "deadlock", "all") {
  Bench k(memory);
  k.c.SetValue(5, faulty ? 1.0f : 0.0f);
  Sync<HardEvent::S_MTE3>();
  DataCopy(k.workspace, k.c, 8);
  SyncAll(Global<int32_t>(memory.workspace), As<int32_t>(k.b));  // Blamed.
}

RULE(polling_for_ever, "deadlock", "all") {
  Bench k(memory);
  if (!faulty) k.y.SetValue(0, 1.0f);
  for (bool done = false; !done;) done = k.y.GetValue(0) != 0.0f;  // Blamed.
}

CASE(endless_loop) {
  for (;;) PipeBarrier<PIPE_V>();
}
