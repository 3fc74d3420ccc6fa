// Turns a kernel's wild pointer or division by zero into a report, so that the process lives on.
#pragma once

#include <csignal>

#include "../include/ascendc/machine.h"

namespace sim {

// Holds the process's fault handlers while a launch runs. A fault outside a kernel goes to the former ones.
class FaultHandlers {
 public:
  FaultHandlers();
  FaultHandlers(const FaultHandlers&) = delete;
  ~FaultHandlers();
};

void RunCatchingFaults(const Kernel& kernel, uint8_t* const* arguments);

}  // namespace sim
