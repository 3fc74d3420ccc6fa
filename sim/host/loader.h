// Gets an operator's host code and kernels compiled, and loads them for the life of the process.
#pragma once

#include <string>
#include <vector>

#include "core/chip.h"

namespace ops {
class OpDef;
}

namespace sim::host {

// A kernel as compiled for each kind of core. `cube` is empty unless it declares cube cores.
struct Sides {
  Kernel vector, cube;
};

// The start of the command line of ms_ops/sim/_build_command.py. A separate process does the building,
// since a launch runs on a thread that may not take the GIL.
void SetBuildCommand(std::vector<std::string> command);

// `project` is a folder that holds op_host/ and op_kernel/.
const ops::OpDef& LoadOpDef(const std::string& project, const std::string& op_type);
Sides LoadOperatorKernel(const std::string& project, const std::string& op_type,
                         const std::vector<std::string>& macros);
Sides LoadKernel(const std::string& name, const std::string& library);

}  // namespace sim::host
