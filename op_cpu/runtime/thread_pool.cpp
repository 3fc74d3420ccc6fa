// The workers behind ParallelFor. The caller works too, and never waits for a worker to wake: whoever is
// running takes the next range, so a core that something else holds costs no more than its share.
#include <pthread.h>
#include <signal.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "op_cpu/runtime/affinity.h"
#include "op_cpu/runtime/forecast.h"
#include "op_cpu/runtime/processor.h"
#include "op_cpu/runtime/schedule.h"

namespace ms_ops::cpu {
namespace {

// Bridges the few small nodes that lie between a graph's large ones.
constexpr std::chrono::microseconds kSpinTime{250};
// A range is this fraction of what is left of a share: long streams first, an even finish last.
constexpr int kRangesPerShare = 4;
constexpr int kMostShares = 64;

template <typename Condition>
bool SpinUntil(Condition is_met) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!is_met()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    RelaxWhileSpinning();
  }
  return true;
}

// Each thread starts on a share of its own, so that its ranges follow each other and what it prefetches is
// its own. Then it helps with the others.
struct Job {
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  RangeFunction function;
  const void* context;
  Work work;
  int64_t least;  // Items in a range.
  int threads;
  int share_count = std::min(threads, kMostShares);
  int callers_core = sched_getcpu();
  Weights next_weights = {};
  std::atomic<int> joined{1};
  Share shares[kMostShares];

  Job(RangeFunction function, const void* context, const Work& work, int64_t chunks, int threads)
      : function(function),
        context(context),
        work(work),
        least(std::max<int64_t>(1, work.count / chunks / kRangesPerShare)),
        threads(threads) {
    const int64_t steps = RoundUp(work.count) / work.multiple;
    for (int i = 0; i < share_count; ++i) {
      shares[i].next.store(steps * i / share_count * work.multiple, std::memory_order_relaxed);
      shares[i].end = std::min(work.count, steps * (i + 1) / share_count * work.multiple);
    }
  }

  int64_t RoundUp(int64_t items) const { return (items + work.multiple - 1) / work.multiple * work.multiple; }

  void Drain(int thread) {
    for (int i = 0; i < share_count; ++i) {
      Share& share = shares[(thread + i) % share_count];
      for (int64_t begin = share.next; begin < share.end;) {
        const int64_t size = std::max(least, (share.end - begin) / kRangesPerShare);
        const int64_t end = std::min(share.end, begin + RoundUp(size));
        if (!share.next.compare_exchange_weak(begin, end)) continue;
        function(context, begin, end);
        begin = share.next;
      }
    }
    FinishStreamingStores();
  }
};

class Pool {
 public:
  // Never destroyed, so that exiting neither joins a worker nor takes the pool from under one.
  static Pool& Get() {
    [[maybe_unused]] static const int registered = [] {
      instance_ = new Pool;
      // A child has none of the workers, and perhaps a locked mutex: it starts afresh in the same place.
      return pthread_atfork(nullptr, nullptr, [] { new (instance_) Pool; });
    }();
    return *instance_;
  }

  // Returns false if another caller has the workers. They then fill the cores already.
  bool TryRun(Job* job) {
    if (is_taken_.exchange(true)) return false;
    while (workers_ < job->threads - 1 && StartWorker()) ++workers_;
    job->next_weights = forecast_.After(job->work.weights);
    job_ = job;
    ++generation_;
    if (sleepers_ > 0) {
      Synchronize();
      for (int i = 1; i < job->threads; ++i) job_posted_.notify_one();
    }
    job->Drain(0);
    job_ = nullptr;
    const auto all_left = [&] { return visitors_ == 0; };
    if (!SpinUntil(all_left)) {
      std::unique_lock<std::mutex> lock(mutex_);
      is_waiting_ = true;
      job_left_.wait(lock, all_left);
      is_waiting_ = false;
    }
    is_taken_ = false;
    return true;
  }

 private:
  // After this, a thread that was about to sleep is either asleep or has seen the news.
  void Synchronize() { const std::lock_guard<std::mutex> lock(mutex_); }

  bool StartWorker() {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);  // Signals are for the application's threads.
    pthread_t thread;
    const auto serve = [](void* pool) -> void* { static_cast<Pool*>(pool)->Serve(); };
    const bool started = pthread_create(&thread, nullptr, serve, this) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, nullptr);
    if (!started) return false;

    cpu_set_t cores;
    if (GetProcessCores(&cores)) pthread_setaffinity_np(thread, sizeof cores, &cores);
    pthread_setname_np(thread, "ms_ops");
    pthread_detach(thread);
    return true;
  }

  [[noreturn]] void Serve() {
    SetIeeeFloatMode();
    for (;;) {
      const uint64_t seen = generation_;
      ++visitors_;
      Job* const job = job_;
      const int thread = job == nullptr ? 0 : job->joined++, threads = job == nullptr ? 1 : job->threads;
      Weights next_weights = {};
      if (thread > 0 && thread < threads) {
        // Linux wakes a worker on its caller's core when the others look busy, as with MindSpore's spinning.
        LeaveCore(job->callers_core);
        next_weights = job->next_weights;
        job->Drain(thread);
      }
      if (--visitors_ == 0 && is_waiting_) {
        Synchronize();
        job_left_.notify_one();
      }
      const auto has_news = [&] { return generation_ != seen; };
      RequestShare(next_weights, thread, threads, has_news);
      if (SpinUntil(has_news)) continue;
      std::unique_lock<std::mutex> lock(mutex_);
      ++sleepers_;
      job_posted_.wait(lock, has_news);
      --sleepers_;
    }
  }

  static inline Pool* instance_ = nullptr;

  std::atomic<bool> is_taken_{false};
  int workers_ = 0;
  Forecast forecast_;
  std::atomic<Job*> job_{nullptr};
  std::atomic<uint64_t> generation_{0};
  std::atomic<int> visitors_{0};  // Workers that may be reading job_, which lives on the caller's stack.
  std::atomic<int> sleepers_{0};
  std::atomic<bool> is_waiting_{false};
  std::mutex mutex_;
  std::condition_variable job_posted_, job_left_;
};

}  // namespace

void RunInParallel(const Schedule& schedule, const Work& work, RangeFunction function, const void* context) {
  if (work.count == 0) return;
  if (schedule.threads > 1 && work.bytes >= 2 * schedule.chunk_bytes && work.count > work.multiple) {
    const int64_t chunks = std::min(work.bytes / schedule.chunk_bytes, (work.count - 1) / work.multiple + 1);
    Job job(function, context, work, chunks, std::min<int64_t>(schedule.threads, chunks));
    if (Pool::Get().TryRun(&job)) return;
  }
  function(context, 0, work.count);
  FinishStreamingStores();
}

}  // namespace ms_ops::cpu
