// Types that tiling passes as data. Off the hot path that costs nothing, and saves compiled variants.
#pragma once

#include "split.h"

namespace ms_ops {

enum class ValueType : uint32_t { kNone, kFloat32, kFloat16, kBFloat16, kInt8 };
enum class GroupType : uint32_t { kNone, kInt32, kInt64 };

MS_OPS_SHARED uint32_t SizeOf(ValueType type) {
  return type == ValueType::kNone ? 0 : type == ValueType::kFloat32 ? 4 : type == ValueType::kInt8 ? 1 : 2;
}

}  // namespace ms_ops
