// Runs a launch's blocks one at a time, so that results and reports are the same on every run.
//
// Blocks run one after another on the caller's thread. Only when one has to wait for another do the later
// ones get threads, and then the turn always goes to the first block that can go on.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "device.h"

namespace sim {

class Scheduler {
 public:
  explicit Scheduler(Device& device) : device_(device) {}

  void RunBlocks();
  // Lets other cores run until `ready`. Returns false if none is left that could make it so.
  bool AwaitAnyCore(Core& core, const std::function<bool()>& ready);
  // The same for a wait on other blocks, which the chip must therefore run at the same time.
  bool Await(Core& core, const std::function<bool()>& ready);
  void RequireAllAtOnce() const;
  // Returns once blocks 0 to `cores` - 1 have all arrived.
  void Rendezvous(Core& core, uint32_t cores);

 private:
  struct Block {
    std::thread thread;
    std::condition_variable woken;
    const std::function<bool()>* ready = nullptr;  // While it waits.
    uint32_t arrivals = 0;                         // At SyncAll.
  };

  void RunBlock(uint32_t index);
  void PassTurn();
  void AwaitTurn(uint32_t index);

  static constexpr uint32_t kNobody = ~0u;

  Device& device_;
  std::deque<Block> blocks_;  // Empty until one waits.
  std::mutex mutex_;
  std::condition_variable all_ended_;
  uint32_t turn_ = 0, started_ = 0, rendezvous_cores_ = 0;
};

}  // namespace sim
