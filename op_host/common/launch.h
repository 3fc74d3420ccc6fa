// The outcome of tiling. Free of CANN.
#ifndef MS_OPS_OP_HOST_COMMON_LAUNCH_H_
#define MS_OPS_OP_HOST_COMMON_LAUNCH_H_

#include <cstdint>

namespace ms_ops {

template <typename Tiling>
struct Plan {
  Tiling tiling = {};
  uint64_t key = 0;
  int64_t blocks = 1;           // An empty tensor still takes one, which finds nothing to do.
  int64_t workspace_bytes = 0;  // Besides CANN's own.
  int64_t ub_bytes = 0;         // All that the kernel will take.
};

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_COMMON_LAUNCH_H_
