// The thread pool, the float mode and the settings.
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstring>
#include <thread>

#include "harness.h"
#include "op_cpu/runtime/processor.h"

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
  for (int i = 0; i < 300; ++i) CHECK(CoversEachItemOnce(Between(1, 6), AnyLength(3000), Pick({1, 3, 64})));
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

#if defined(__x86_64__) || defined(__aarch64__)
TEST(ACallersFloatModeIsIgnoredAndKept) {
#if defined(__x86_64__)
  constexpr cpu::FloatMode kFlushAndTruncate = 0x8040 | 0x6000;
#else
  constexpr cpu::FloatMode kFlushAndTruncate = 1 << 24 | 3 << 22;
#endif
  constexpr int64_t kCount = 1 << 20;  // Enough to start workers, which inherit their creator's mode.
  const std::vector<float> x(kCount, 1e-39f), mask(kCount, 0.7f), expected(kCount, 1e-39f * 0.7f * 1.3f);
  std::vector<float> y(kCount);
  CHECK(cpu::MsOpsCpuSetThreads("8") == nullptr);
  cpu::FloatMode before, after;
  {
    const cpu::IeeeFloatScope restores;
    cpu::SetFloatMode(before = cpu::GetFloatMode() | kFlushAndTruncate);
    cpu::MaskedScale({DType::kFloat32, DType::kFloat32, kCount, 1.3f}, x.data(), mask.data(), y.data());
    after = cpu::GetFloatMode();
  }
  CHECK(after == before && expected[0] > 0 && y == expected);
  std::atomic<int> flushing{0};
  CHECK(Meet(8, [&] { flushing += (cpu::GetFloatMode() & kFlushAndTruncate) != 0; }) && flushing == 0);
}
#endif

TEST(SettingsRefuseBadValuesAndKeepTheOld) {
  CHECK(cpu::MsOpsCpuSetThreads("3") == nullptr && cpu::MsOpsCpuSetIsa("Portable") == nullptr);
  for (const char* bad : {"0", "-1", "2.5", "two", "2 ", "1025", "99999999999999999999"}) {
    const char* const error = cpu::MsOpsCpuSetThreads(bad);
    CHECK(error != nullptr && std::strstr(error, "MS_OPS_NUM_THREADS") && std::strstr(error, bad));
  }
  const char* const error = cpu::MsOpsCpuSetIsa("sve");
  CHECK(error != nullptr && std::strstr(error, "MS_OPS_ISA is 'sve'") && std::strstr(error, "portable"));
  CHECK(cpu::MsOpsCpuThreads() == 3 && cpu::MsOpsCpuIsa() == std::string("portable"));
  CHECK(cpu::MsOpsCpuSetIsa(nullptr) == nullptr &&
        cpu::MsOpsCpuIsa() == std::string(cpu::SupportedInstructionSets()[0].name));
}

}  // namespace ms_ops::testing
