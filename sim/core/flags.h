// A core's hardware flags, and TPipe's pool of their ids.
#pragma once

#include <array>

#include "../include/ascendc/runtime.h"
#include "ordering.h"

namespace sim {

class Core;

class Flags {
 public:
  static constexpr int kIds = 8;

  explicit Flags(Core& core) : core_(core) {}

  void Set(Event event, int id);
  void Wait(Event event, int id);

  // The lowest id that is not reserved.
  int Fetch(Event event);
  int Reserve(Event event);
  void Release(Event event, int id);
  bool WasHandedOut(Event event, int id) { return At(event, id).handed_out; }
  void HandOut(Event event, int id) { At(event, id).handed_out = true; }

  void RequireAllWaitedFor();
  void RequireAllReleased();

 private:
  struct State {
    bool set = false, reserved = false, handed_out = false;
    Clock clock{};
    uint32_t trace_index = 0;
    Origin setter, reserver;
  };

  State& At(Event event, int id);
  template <typename Visit>
  void ForEach(Visit visit);

  Core& core_;
  std::array<State, kPipeCount * kPipeCount * kIds> states_;
};

// "MTE2_V"
std::string NameOf(Event event);

}  // namespace sim
