// The type-erased calls of the cube unit. As elsewhere, fields are wider than CANN's.
#pragma once

#include "../runtime.h"

// What Fixpipe does to each sum. A leading V takes a scale for each column.
// clang-format off
enum QuantMode_t {
  NoQuant, F322F16, F322BF16,
  DEQF16, VDEQF16, REQ8, VREQ8, QF322B8_PRE, VQF322B8_PRE,
  QS322BF16_PRE, VQS322BF16_PRE, QF322F16_PRE, VQF322F16_PRE,
  QF322BF16_PRE, VQF322BF16_PRE, QF322F32_PRE, VQF322F32_PRE
};
// clang-format on

namespace AscendC {

// Strides in global memory and between matrices count elements. The others count blocks.
struct Nd2NzParams {
  int64_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
  int64_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;

  Nd2NzParams() {}
  Nd2NzParams(int64_t matrices, int64_t rows, int64_t columns, int64_t src_matrix, int64_t src_row,
              int64_t dst_block, int64_t dst_row, int64_t dst_matrix)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(src_matrix),
        srcDValue(src_row),
        dstNzC0Stride(dst_block),
        dstNzNStride(dst_row),
        dstNzMatrixStride(dst_matrix) {}
};

// These count fractals.
struct LoadData2DParams {
  int64_t startIndex = 0, repeatTimes = 0, srcStride = 0, sid = 0, dstGap = 0;
  bool ifTranspose = false;
  int64_t addrMode = 0;
};

struct LoadData2DParamsV2 {
  int64_t mStartPosition = 0, kStartPosition = 0, mStep = 0, kStep = 0, srcStride = 0, dstStride = 0;
  bool ifTranspose = false;
  int64_t sid = 0;
};

// `startIndex` and `srcStride` count squares.
struct LoadData2dTransposeParams {
  int64_t startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0, addrMode = 0;
};

struct LoadData2dTransposeParamsV2 {
  int64_t startIndex = 0, repeatTimes = 0, srcStride = 0, dstGap = 0, dstFracGap = 0, srcFracGap = 0,
          addrMode = 0;
};

struct MmadParams {
  MmadParams() {}
  MmadParams(int64_t rows, int64_t columns, int64_t depth, uint8_t unit_flag, bool from_bias, bool from_zero)
      : m(rows),
        n(columns),
        k(depth),
        unitFlag(unit_flag),
        cmatrixSource(from_bias),
        cmatrixInitVal(from_zero) {}
  MmadParams(int64_t rows, int64_t columns, int64_t depth, bool adds, int32_t, bool, bool, bool)
      : m(rows), n(columns), k(depth), isBias(adds) {}

  int64_t m = 0, n = 0, k = 0;
  uint8_t unitFlag = 0;
  bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false;
  bool disableGemv = false;
};

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

}  // namespace AscendC

namespace sim {

constexpr uint32_t kFractalRows = 16, kFractalBytes = kFractalRows * kBlockBytes;

// A LoadData3DParamsV2 without its padding value.
struct Window {
  uint8_t padList[4] = {};
  int64_t l1H = 0, l1W = 0, channelSize = 0, kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
  int64_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

struct MmadCall {
  Operand c, a, b, bias;  // Without a bias, its type is kNone.
  AscendC::MmadParams params;
};

// What the forms of Fixpipe's parameters share.
struct Drain {
  int64_t nSize = 0, mSize = 0, srcStride = 0, dstStride = 0;
  bool reluEn = false;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint8_t unitFlag = 0;
  bool isChannelSplit = false;
};

struct FixpipeCall {
  Operand src;
  Type dst_type;
  UbRef scales;
  Drain drain;
  AscendC::CO2Layout layout;
  bool nz_stride_counts_blocks;
  int64_t matrices, src_matrix_rows, dst_matrix_elements;
  int64_t src_row_stride = 1;
};

namespace runtime {

void CopyNdToNz(UbRef dst, GmRef src, Type type, const AscendC::Nd2NzParams& params, Site site);
void Fill(UbRef dst, Type type, int64_t repeats, int64_t blocks, int64_t gap, uint64_t bits, Site site);
void LoadData(UbRef dst, GmRef src, Type type, const AscendC::LoadData2DParams& params, Site site);
void LoadData(UbRef dst, UbRef src, Type type, const AscendC::LoadData2DParams& params, Site site);
void LoadData(UbRef dst, UbRef src, Type type, const AscendC::LoadData2DParamsV2& params, Site site);
void LoadData(UbRef dst, UbRef src, Type type, const Window& params, Site site);
void LoadTransposed(UbRef dst, UbRef src, Type type, const AscendC::LoadData2dTransposeParams& params,
                    Site site);
void LoadTransposed(UbRef dst, UbRef src, Type type, const AscendC::LoadData2dTransposeParamsV2& params,
                    Site site);
void Mmad(const MmadCall& call, Site site);
void Fixpipe(GmRef dst, const FixpipeCall& call, Site site);
void Fixpipe(UbRef dst, const FixpipeCall& call, Site site);
// 310P's way out of L0C.
void CopyFractalsToUb(UbRef dst, UbRef src, const Bursts& bursts, bool as_matrix, Site site);

}  // namespace runtime
}  // namespace sim
