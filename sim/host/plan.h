// The host's share of a launch: the dtype row, inference and tiling. No kernel is involved.
#pragma once

#include <string>
#include <vector>

#include "core/chip.h"
#include "operator.h"

namespace sim::host {

struct Plan {
  std::vector<Tensor> tensors;  // The inputs, then the outputs.
  // False if every output is empty: CANN then neither tiles nor launches, and the rest is unset.
  bool launches = false;
  uint64_t tiling_key = 0;
  uint32_t block_dim = 0;
  uint64_t workspace_bytes = 0;
  std::string tiling_data;
};

// `arguments` are the inputs, the attributes as scalars, and then the outputs, which may be left out.
Plan PlanLaunch(const Operator& op, const Chip& chip, const std::vector<Tensor>& arguments);

}  // namespace sim::host
