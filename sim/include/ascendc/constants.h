// The named numbers of CANN's headers that kernels use, with CANN's types.
#pragma once

#include <cstddef>

#include "machine.h"
#include "qualifiers.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t FULL_MASK = ~uint64_t{0};

constexpr uint16_t ONE_BLK_SIZE = sim::kBlockBytes;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = sim::kRepeatBytes;
constexpr int32_t DEFAULT_BLK_NUM = sim::kBlocksPerRepeat;
constexpr int32_t DEFAULT_BLOCK_SIZE = sim::kRepeatBytes;
constexpr int32_t DEFAULT_C0_SIZE = sim::kBlockBytes;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = sim::kBlocksPerRepeat;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint32_t BRCB_BROADCAST_NUMBER = sim::kBlocksPerRepeat;

constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64;

constexpr uint32_t F32_INF = 0x7F800000, F32_NEG_INF = 0xFF800000, F32_NAN = 0x7FC00000;

// The scratch area follows what a kernel can count on.
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TMP_UB_OFFSET = (__NPU_ARCH__ == 2201 ? 184 : 248) * 1024;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr uint32_t TOTAL_UB_SIZE = TMP_UB_OFFSET + (__NPU_ARCH__ == 3510 ? 0 : TMP_UB_SIZE);

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

}  // namespace AscendC

// A core of 310P does both cube and vector work.
constexpr int32_t g_coreType = __NPU_ARCH__ == 2002 ? AscendC::MIX
                               : SIM_ON_CUBE_CORES  ? AscendC::AIC
                                                    : AscendC::AIV;
