#include "cache_attention/plan.h"
#include "common/definition.h"

namespace ops {

class MsOpsCacheAttention : public OpDef {
 public:
  explicit MsOpsCacheAttention(const char* name) : OpDef(name) {
    ms_ops::Define<ms_ops::CacheAttentionCall, ms_ops::cache_attention::Tiling, ms_ops::PlanCacheAttention>(
        *this, ms_ops::Binaries::kOneForAllDTypes);
  }
};

OP_ADD(MsOpsCacheAttention);

}  // namespace ops
