// What Probe's tiling function saw, so that a test can read it back.
#pragma once

#include <cstdint>

struct ProbeTiling {
  uint64_t count;
  uint64_t ub_bytes;
  uint32_t cores;
  int32_t soc_version;
  float gain;
  uint32_t flag;
};

enum ProbeFault : int64_t {
  kNoFault,
  kTilingRefuses,
  kInferenceRefuses,
  kNoBlocks,
  kNoOutputDType,
  kOutputDTypeOffTheRows,
  kKernelReadsWorkspace,
  kMixedKernel,
  kMixedKernelWithoutWorkspace,
  kPlainKeyWithoutWorkspace,
  kKernelOverwritesWhatItRead,
};
