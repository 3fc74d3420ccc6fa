// The rules for signals between some of the cores, and for the rarer ways to order one core's pipes.
#include "../bench.h"

// Core 1 runs after core 0, so core 0 sees its value only if the wait really waits.
static void StoreSeven(Bench& k) {
  Duplicate(k.b, 7.0f, 8);
  Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, k.b, 8);
}

static void ExpectSeven(Bench& k) { ASSERT(k.y.GetValue(0) == 7); }

// Zeroed by every core, and then left to the signals.
static GlobalTensor<int32_t> Counters(Bench& k, const Memory& memory) {
  DataCopy(k.workspace, k.c, kFloats);
  PipeBarrier<PIPE_ALL>();
  SyncAll(Global<int32_t>(memory.workspace)[1024], As<int32_t>(k.b));
  return Global<int32_t>(memory.workspace);
}

RULE(block_flag_before_the_write, "core-race", "all", 2) {
  Bench k(memory);
  const GlobalTensor<int32_t> counters = Counters(k, memory);
  if (GetBlockIdx() == 1) {
    if (faulty) IBSet(counters, As<int32_t>(k.a), 1, 3);
    StoreSeven(k);
    if (!faulty) IBSet(counters, As<int32_t>(k.a), 1, 3);
  } else {
    IBWait(counters, As<int32_t>(k.a), 1, 3);
    ExpectSeven(k);
  }
}

RULE(block_flag_of_another_event, "deadlock", "all", 2) {
  Bench k(memory);
  const GlobalTensor<int32_t> counters = Counters(k, memory);
  if (GetBlockIdx() == 1) IBSet(counters, As<int32_t>(k.a), 1, faulty);
  if (GetBlockIdx() == 0) IBWait(counters, As<int32_t>(k.a), 1, 0);  // Blamed.
}

RULE(blocks_out_of_order, "core-race", "all", 3) {
  Bench k(memory);
  const GlobalTensor<int32_t> counters = Global<int32_t>(memory.workspace);
  LocalTensor<int32_t> scratch = As<int32_t>(k.b);
  InitDetermineComputeWorkspace(counters, scratch);
  for (int round = 0; round < 2; ++round) {
    if (!faulty) WaitPreBlock(counters, scratch);
    DataCopy(k.a, k.y, 8);  // Blamed.
    Sync<HardEvent::MTE2_S>();
    ASSERT(faulty || k.a(0) == 3 * round + GetBlockIdx());
    k.a(0) += 1;
    PipeBarrier<PIPE_ALL>();
    DataCopy(k.y, k.a, 8);
    NotifyNextBlock(counters, scratch);
    if (faulty) break;
  }
}

RULE(cross_core_flag_on_the_wrong_pipe, "core-race", "910b 950", 3) {
  Bench k(memory);
  if (GetBlockIdx() == 2) StoreSeven(k);
  faulty ? CrossCoreSetFlag<0, PIPE_V>(5) : CrossCoreSetFlag<0, PIPE_MTE3>(5);
  CrossCoreWaitFlag(5);
  if (!faulty || GetBlockIdx() != 2) ExpectSeven(k);
}

RULE(cross_core_flag_that_one_core_skips, "deadlock", "910b 950", 2) {
  if (!faulty || GetBlockIdx() == 0) CrossCoreSetFlag<0, PIPE_MTE3>(5);
  CrossCoreWaitFlag(5);  // Blamed.
}

RULE(group_without_its_wait, "core-race", "910b 950", 3) {
  Bench k(memory);
  Counters(k, memory);
  GroupBarrier<PipeMode::MTE3_MODE> group(memory.workspace, 1, 2);
  ASSERT(group.GetWorkspaceLen() == 1024);
  if (GetBlockIdx() == 1) {
    StoreSeven(k);
    group.Arrive(0);
  } else {
    if (!faulty || GetBlockIdx() == 0) group.Wait(GetBlockIdx() / 2);
    ExpectSeven(k);
  }
}

RULE(atomic_maximum_among_sums, "core-race", "910b 950", 2) {
  Bench k(memory);
  faulty&& GetBlockIdx() ? SetAtomicAdd<float>() : SetAtomicMax<float>();
  DataCopy(k.y, k.a, 8);  // Blamed.
  SetAtomicNone();
}

RULE(cached_store_to_a_shared_line, "data-cache", "910b 950", 2) {
  GlobalTensor<int32_t> y = Global<int32_t>(memory.y);
  faulty ? y.SetValue(GetBlockIdx(), 1) : WriteGmByPassDCache(y.GetPhyAddr(GetBlockIdx()), 1);  // Blamed.
}

RULE(flags_of_the_intrinsics, "missing-sync", "all") {
  Bench k(memory);
  const TEventID id = k.pipe.FetchEventID(HardEvent::V_MTE3);
  Abs(k.c, k.a, 8);
  if (!faulty) set_flag(PIPE_V, PIPE_MTE3, id);
  if (!faulty) TQueSync<PIPE_V, PIPE_MTE3>().WaitFlag(id);
  DataCopy(k.y, k.c, 8);  // Blamed.
  TQueSync<PIPE_V, PIPE_MTE3>().SetFlag(id);
  wait_flag(PIPE_V, PIPE_MTE3, id);
}

RULE(scalar_store_without_its_barrier, "missing-sync", "910b 950") {
  Bench k(memory);
  k.c(0) = 1;
  if (!faulty) DataSyncBarrier<MemDsbT::UB>();
  DataCopy(k.y, k.c, 8);  // Blamed.
}

RULE(accumulator_read_too_soon, "missing-sync", "910b") {
  Bench k(memory);
  vcadd(nullptr, reinterpret_cast<float*>(k.a.GetPhyAddr()), 1, 1, 1, 8, true);
  if (!faulty) Sync<HardEvent::V_S>();
  get_acc_val();  // Blamed.
}

#if __NPU_ARCH__ == 3510
RULE(pipes_under_different_mutexes, "missing-sync", "950") {
  Bench k(memory);
  const MutexID first = AllocMutexID(), other = AllocMutexID(), second = faulty ? other : first;
  Mutex::Lock<PIPE_V>(first);
  Abs(k.c, k.a, 8);
  Mutex::Unlock<PIPE_V>(first);
  Mutex::Lock<PIPE_MTE3>(second);
  DataCopy(k.y, k.c, 8);  // Blamed.
  Mutex::Unlock<PIPE_MTE3>(second);
  ReleaseMutexID(first);
  ASSERT(AllocMutexID() == first);
}

RULE(mutex_left_locked, "unpaired-flag", "950") {
  Mutex::Lock<PIPE_V>(3);  // Blamed.
  if (!faulty) Mutex::Unlock<PIPE_V>(3);
}

RULE(loop_mode_left_on, "mode-not-restored", "950") {
  SetLoopModePara({1, 1, 0, 0, 0, 0}, DataCopyMVType::UB_TO_OUT);  // Blamed.
  if (!faulty) ResetLoopModePara(DataCopyMVType::UB_TO_OUT);
}
#endif
