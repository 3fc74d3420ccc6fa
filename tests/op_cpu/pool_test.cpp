#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "op_cpu/runtime/affinity.h"
#include "op_cpu/runtime/schedule.h"
#include "runner.h"

namespace ms_ops::testing {

// Runs `body` on exactly `threads` threads at once, or returns false.
template <typename Body>
static bool Meet(int threads, Body body) {
  std::atomic<int> arrived{0};
  std::atomic<bool> met{true};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  cpu::ParallelFor({threads, 1, false}, {threads, threads}, [&](int64_t, int64_t) {
    for (++arrived; arrived < threads && met; std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() > deadline) met = false;
    }
    body();
  });
  return met && arrived == threads;
}

static bool CoversEachItemOnce(int threads, int64_t count, int64_t multiple) {
  std::vector<int> visits(count);
  std::atomic<bool> ranges_are_valid{true};
  cpu::ParallelFor({threads, 3, false}, {count, count, multiple}, [&](int64_t begin, int64_t end) {
    if (begin >= end || begin % multiple != 0) ranges_are_valid = false;
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return ranges_are_valid && visits == std::vector<int>(count, 1);
}

TEST(PoolCoversEachItemOnce) {
  for (int i = 0; i < 300; ++i)
    CHECK(CoversEachItemOnce(Between(1, 6), Between(0, 1 << Between(0, 12)), Pick({1, 3, 64})));
}

TEST(PoolServesSeveralCallers) {
  std::atomic<int> faults{0};
  std::vector<std::thread> callers;
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&] {
      for (int count = 1; count < 1000; ++count) faults += !CoversEachItemOnce(3, count, 1);
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(faults == 0);
}

TEST(PoolWakesSleepingWorkers) {
  for (int threads : {4, 2, 5}) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    CHECK(Meet(threads, [] {}));
  }
}

TEST(PoolLeavesSmallWorkToTheCaller) {
  int calls = 0;
  cpu::ParallelFor({4, 1000, false}, {1000, 1999}, [&](int64_t, int64_t) { ++calls; });
  CHECK(calls == 1);
}

TEST(WorkersOfAPinnedCallerUseAllOfTheProcessCores) {
  cpu_set_t allowed, one;
  CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  constexpr int kThreads = 9;  // More than any other test starts.
  std::atomic<int> unpinned{0};
  std::thread([&] {
    pthread_setaffinity_np(pthread_self(), sizeof one, &one);
    Meet(kThreads, [&] {
      cpu_set_t own;
      unpinned += sched_getaffinity(0, sizeof own, &own) == 0 && CPU_EQUAL(&own, &allowed);
    });
  }).join();
  CHECK(unpinned == (CPU_COUNT(&allowed) > 1 ? kThreads - 1 : kThreads));
}

TEST(LeavingACoreKeepsTheAffinity) {
  cpu_set_t before, after;
  CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
  int moves = 0;
  for (int i = 0; i < 20; ++i) {
    const int core = sched_getcpu();
    cpu::LeaveCore(core);
    moves += sched_getcpu() != core;
  }
  CHECK(CPU_COUNT(&before) > 1 ? moves >= 10 : moves == 0);  // The scheduler may move it back.
  CHECK(sched_getaffinity(0, sizeof after, &after) == 0 && CPU_EQUAL(&before, &after));
}

// Neither qemu-user nor the sanitizers can start threads in the child of a threaded process.
#ifndef MS_OPS_TEST_WITHOUT_FORK
TEST(PoolSurvivesForkAndExit) {
  CHECK(Meet(3, [] {}));
  std::atomic<bool> done{false};
  std::thread busy([&] {
    while (!done) CoversEachItemOnce(3, 100, 1);
  });
  int clean_exits = 0;
  for (int i = 0; i < 5; ++i) {
    const pid_t child = fork();
    if (child == 0) std::exit(Meet(3, [] {}) ? 0 : 1);
    int status = -1;
    clean_exits += waitpid(child, &status, 0) == child && status == 0;
  }
  done = true;
  busy.join();
  CHECK(clean_exits == 5);
}
#endif

}  // namespace ms_ops::testing
