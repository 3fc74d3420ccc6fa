// Launches a kernel, by hand or from an operator's plan, and says what happened.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/launch.h"
#include "plan.h"

namespace sim::host {

struct LaunchOptions {
  Mode mode = Mode::kChecked;
  std::optional<std::string> timing;  // The timing model's options. Without them the launch is not timed.
  bool keep_trace = false;
  std::optional<Buffer> workspace;  // The caller's, in place of one of the size that tiling asked for.
};

struct Record {
  std::string op;
  uint64_t tiling_key = 0;
  uint32_t block_dim = 0;
  double modelled_us = 0;
  Row row;                       // Empty for a kernel launched by hand.
  std::unique_ptr<Trace> trace;  // Null unless it was to be kept.
};

// Both throw BrokenRule for a report.
Record LaunchKernel(const std::string& name, Launch launch, const LaunchOptions& options);
Record LaunchOperator(const Operator& op, const Chip& chip, const Plan& plan, const LaunchOptions& options);

}  // namespace sim::host
