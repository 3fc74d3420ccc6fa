// The thread count and the instruction set: from MS_OPS_NUM_THREADS and MS_OPS_ISA, read at first use.
#pragma once

#include <vector>

#include "op_cpu/byte_dots.h"
#include "op_cpu/kernel_table.h"

namespace ms_ops::cpu {

struct InstructionSet {
  const char* name;
  const KernelTable* kernels;
};

// A lasting copy of the kernels, with another quant_matmul.
const KernelTable* WithMatmul(const KernelTable& kernels, QuantMatmulKernel* matmul);

// Those that this processor runs, fastest first.
const std::vector<InstructionSet>& SupportedInstructionSets();

// Both throw std::invalid_argument while their variable holds a bad value.
const InstructionSet& ActiveInstructionSet();
int ThreadCount();

// For Python. A returned error is null if there is none, and lasts until the thread's next call.
#pragma GCC visibility push(default)
extern "C" {
const char* MsOpsCpuSettingsError();
int MsOpsCpuThreads();                // 0 while the setting is bad.
const char* MsOpsCpuIsa();            // Empty while the setting is bad.
const char* MsOpsCpuSupportedIsas();  // Fastest first, with spaces between.
// These take what the variables take; empty or null means the default. A refused value changes nothing.
const char* MsOpsCpuSetThreads(const char* count);
const char* MsOpsCpuSetIsa(const char* name);
}
#pragma GCC visibility pop

}  // namespace ms_ops::cpu
