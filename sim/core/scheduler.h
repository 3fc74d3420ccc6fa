// Runs a launch's blocks one at a time, so that results and reports are the same on every run.
//
// Blocks run one after another on the caller's thread. Only when block 0 reaches a SyncAll do the others that
// take part get threads, and then they take turns from one SyncAll to the next.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>

namespace sim {

class Core;
struct Device;

class Scheduler {
 public:
  explicit Scheduler(Device& device) : device_(device) {}

  void RunBlocks();
  // Returns once blocks 0 to `cores` - 1 have all arrived.
  void Rendezvous(Core& core, uint32_t cores);

 private:
  struct Participant {
    std::thread thread;
    std::condition_variable woken;
    uint32_t arrivals = 0;
    bool running = false;
  };

  void RunBlock(uint32_t index);
  void RunParticipant(uint32_t index);
  void PassTurn(uint32_t from);
  void AwaitTurn(uint32_t index);

  Device& device_;
  std::deque<Participant> participants_;
  std::mutex mutex_;
  uint32_t turn_ = 0;
};

}  // namespace sim
