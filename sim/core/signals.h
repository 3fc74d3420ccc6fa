// What cores tell each other between SyncAlls.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "ordering.h"

namespace sim {

// What is known of each core's progress.
class Tidings {
 public:
  struct News {
    Clock finished{};
    uint32_t waits = 0;  // How many CrossCoreWaitFlags it has passed.
  };

  News Of(uint32_t core) const { return core < news_.size() ? news_[core] : News(); }

  void Add(uint32_t core, const News& news) {
    if (core >= news_.size()) news_.resize(core + 1);
    News& known = news_[core];
    for (int pipe = 0; pipe < kPipeCount; ++pipe) {
      known.finished[pipe] = std::max(known.finished[pipe], news.finished[pipe]);
    }
    known.waits = std::max(known.waits, news.waits);
  }
  void Add(const Tidings& other) {
    for (uint32_t core = other.news_.size(); core-- > 0;) Add(core, other.news_[core]);
  }

 private:
  std::vector<News> news_;
};

// The hardware's flags between cores.
struct CrossCoreFlags {
  // One CrossCoreSetFlag by each of its senders.
  struct Round {
    uint32_t number, senders, arrivals = 0;
    bool spans_blocks;
    Tidings tidings{};
    uint32_t last_core = 0;
    Origin last_setter{};
  };
  // Of one flag on one core.
  struct Counter {
    std::deque<std::shared_ptr<Round>> raised;
    std::vector<uint32_t> waits;  // The place of each among all of the core's.
  };

  uint32_t rounds = 0;
  // By mode, id, and sender. For a round that lacks a sender: by mode, id, first sender and turn.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> turns;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t>, std::shared_ptr<Round>> open;
  std::map<std::pair<uint32_t, uint32_t>, Counter> counters;  // By core and id.
};

// A series of signals from one sender.
struct Channel {
  std::vector<Tidings> sent;
  std::map<uint32_t, uint32_t> taken;  // How many each receiver has had.
};

// By the address of their counters, the flag, and the sender.
using Channels = std::map<std::tuple<uintptr_t, uint32_t, uint32_t>, Channel>;

}  // namespace sim
