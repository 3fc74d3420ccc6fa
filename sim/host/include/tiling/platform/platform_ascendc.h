// Stand-in for CANN's platform_ascendc::PlatformAscendC. It has what CANN 8.1 and 9.x have in common.
#pragma once

#include <cstdint>

namespace fe {

// Opaque in CANN. Here the launcher fills it from chips.inc.
class PlatFormInfos {
 public:
  int32_t soc_version;
  uint32_t vector_cores;
  uint32_t cube_cores;
  uint32_t system_workspace_bytes;
  uint64_t ub_bytes;
  uint64_t l2_bytes;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L2 = 4, UB = 5 };

// 910_93 reports ASCEND910B. 950 reports 4, which has no name that every CANN version shares.
enum class SocVersion { ASCEND910 = 0, ASCEND910B, ASCEND310P, ASCEND310B, RESERVED_VERSION = 99999 };

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* platform) : platform_(platform) {}

  SocVersion GetSocVersion() const { return static_cast<SocVersion>(platform_->soc_version); }
  uint32_t GetCoreNum() const { return platform_->vector_cores; }
  uint32_t GetCoreNumAiv() const { return platform_->vector_cores; }
  uint32_t GetCoreNumAic() const { return platform_->cube_cores; }
  uint32_t GetLibApiWorkSpaceSize() const { return platform_->system_workspace_bytes; }
  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
    bytes = memory == CoreMemType::UB ? platform_->ub_bytes : platform_->l2_bytes;
  }

 private:
  fe::PlatFormInfos* platform_;
};

}  // namespace platform_ascendc
