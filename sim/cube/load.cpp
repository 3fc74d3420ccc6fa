// LoadData and LoadDataWithTranspose: fractals on their way to L0A and L0B.
#include "unit.h"

namespace sim::runtime {
namespace {

// The adjacent fractals that make a square. Those of 32-bit types lie side by side, and the others are
// stacked.
struct Square {
  explicit Square(Type type)
      : bits(BitsOf(type)),
        side(std::max(kFractalRows, C0Of(type))),
        fractals(side * side * bits / 8 / kFractalBytes) {}

  // Among the elements of its fractals, one fractal after another.
  uint32_t LaneOf(uint32_t row, uint32_t column) const {
    return bits == 32 ? column / 8 * 128 + row * 8 + column % 8 : row * side + column;
  }

  uint32_t bits, side, fractals;
};

// Where the fractals of a square are: the first one's offset, and the step to the next, in bytes.
struct Places {
  int64_t first, step;
};

class Loader {
 public:
  Loader(const char* call, UbRef dst, UbRef src, Type type, Site site)
      : core(Enter(call, site)), square(type), dst_(dst), src_(src), type_(type) {
    using namespace types;
    const Set narrow = kInts8 | kInts16 | kF16, wide = kBf16 | kInts32 | kF32;
    RequireIn(PerChip{narrow | kI4, narrow | wide | kI4, narrow | wide | kBytes}.On(core.chip), core.chip,
              type);
    core.RequireOperand(src, "src", kBlockBytes, kInL1);
    core.RequireOperand(dst, "dst", kFractalBytes, kInL0AOrB);
  }

  void Issue(int64_t fractals) const {
    if (fractals) IssueMove(core, Pipe::kMte1, type_, dst_, fractals * kFractalBytes);
  }

  void Move(int64_t to, int64_t from, uint32_t bytes = kFractalBytes) const {
    MoveBlocks(core, dst_, to, src_, from, bytes);
  }

  // The source has `bytes` in each fractal, and the rest of the result is undefined.
  void Transpose(Places to, Places from, uint32_t bytes = kFractalBytes) const {
    uint8_t source[4 * kFractalBytes] = {}, result[4 * kFractalBytes] = {};
    Shadows read, written;
    for (uint32_t i = 0; i < square.fractals; ++i) {
      std::memcpy(source + i * kFractalBytes,
                  core.Read(src_, from.first + i * from.step, bytes, read, i * kFractalBytes), bytes);
      if (core.checked && bytes < kFractalBytes)
        read.Spoil(i * kFractalBytes + bytes, kFractalBytes - bytes, core.causes.LeftHere());
    }
    const uint32_t bits = square.bits;
    for (uint32_t row = 0; core.checked && row < square.side; ++row) {
      for (uint32_t column = 0; column < square.side; ++column) {
        const uint32_t in = square.LaneOf(row, column), out = square.LaneOf(column, row);
        if (bits == 4) result[out / 2] |= (source[in / 2] >> in % 2 * 4 & 15) << out % 2 * 4;
        if (bits != 4) std::memcpy(result + out * bits / 8, source + in * bits / 8, bits / 8);
        if (read.any()) written.SpoilLane(out, bits, read.OfLane(in, bits));
      }
    }
    for (uint32_t i = 0; i < square.fractals; ++i) {
      std::memcpy(core.Write(dst_, to.first + i * to.step, kFractalBytes, written, i * kFractalBytes),
                  result + i * kFractalBytes, kFractalBytes);
    }
  }

  Core& core;
  const Square square;

 private:
  UbRef dst_, src_;
  Type type_;
};

constexpr int64_t kFractal = kFractalBytes;

template <typename Params>
void RequireRepeats(const Params& params) {
  RequireRange(rule::kRepeatLimit, "repeatTimes", params.repeatTimes, 0, kMost8);
  RequireRange(rule::kStrideLimit, "startIndex", params.startIndex, 0, kMost16);
  RequireRange(rule::kStrideLimit, "srcStride", params.srcStride, 0, kMost16);
  RequireRange(rule::kStrideLimit, "dstGap", params.dstGap, 0, kMost16);
  if (params.addrMode) Fail(rule::kUnsupported, "the simulator has no descending addrMode");
}

// The source's steps are in fractals.
template <typename Params>
void LoadSquares(const Loader& load, UbRef dst, const Params& params, int64_t start, int64_t stride,
                 int64_t step) {
  const Chip& chip = load.core.chip;
  if (chip.arch == Arch::k310P) Fail(rule::kUnsupported, "%s lacks it", chip.family);
  if (dst.space() == Space::kL0A && (chip.arch == Arch::k950 || load.square.bits == 4)) {
    Fail(rule::kUnsupported, "on %s it loads this type into L0B only", chip.family);
  }
  RequireRepeats(params);
  RequireRange(rule::kStrideLimit, "dstFracGap", params.dstFracGap, 0, kMost16);
  load.Issue(params.repeatTimes * load.square.fractals);
  for (int64_t i = 0; i < params.repeatTimes; ++i) {
    load.Transpose({i * (1 + params.dstGap) * kFractal, (1 + params.dstFracGap) * kFractal},
                   {(start + i * stride) * kFractal, step * kFractal});
  }
}

}  // namespace

void LoadData(UbRef dst, GmRef src, Type type, const AscendC::LoadData2DParams& params, Site site) {
  Core& core = Enter("LoadData", site);
  core.RequireOperand(dst, "dst", AlignmentOf(dst), kInL1 | (core.chip.arch == Arch::k950 ? 0 : kInL0AOrB));
  RequireRepeats(params);
  if (params.ifTranspose || type == Type::kInt4)
    Fail(rule::kUnsupported, "from global memory it takes neither a transpose nor int4");
  if (!params.repeatTimes) return;
  const int64_t pitch = params.srcStride * kFractal, first = params.startIndex * kFractal;
  const auto [buffer, start] =
      core.device.memory.Locate(src, first + (params.repeatTimes - 1) * pitch + kFractal);
  core.Issue(Op::kCopyIn, Pipe::kMte2, type, type).transfer = {buffer.trace_address() + start + first,
                                                               pitch,
                                                               static_cast<uint32_t>(dst.address),
                                                               0,
                                                               kFractalBytes,
                                                               static_cast<uint16_t>(params.repeatTimes),
                                                               src.bypass_l2,
                                                               false};
  for (int64_t i = 0; i < params.repeatTimes; ++i) {
    Shadows shadows;
    if (core.checked) buffer.Read(core, start + first + i * pitch, kFractal, shadows);
    std::memcpy(core.Write(dst, i * (1 + params.dstGap) * kFractal, kFractal, shadows),
                buffer.data() + start + first + i * pitch, kFractal);
  }
}

void LoadData(UbRef dst, UbRef src, Type type, const AscendC::LoadData2DParams& params, Site site) {
  const Loader load("LoadData", dst, src, type, site);
  RequireRepeats(params);
  if (params.ifTranspose && BitsOf(type) != 16)
    Fail(rule::kUnsupported, "ifTranspose takes 16-bit types only");
  if (params.dstGap && params.repeatTimes > 1 && load.core.chip.arch == Arch::k950) {
    Fail(rule::kUnsupported, "%s ignores dstGap; use LoadData2DParamsV2", load.core.chip.family);
  }
  load.Issue(params.repeatTimes);
  for (int64_t i = 0; i < params.repeatTimes; ++i) {
    const int64_t to = i * (1 + params.dstGap) * kFractal,
                  from = (params.startIndex + i * params.srcStride) * kFractal;
    params.ifTranspose ? load.Transpose({to, 0}, {from, 0}) : load.Move(to, from);
  }
}

void LoadData(UbRef dst, UbRef src, Type type, const AscendC::LoadData2DParamsV2& params, Site site) {
  Require(Core::running->chip.arch == Arch::k950, "LoadData with LoadData2DParamsV2", site);
  const Loader load("LoadData", dst, src, type, site);
  RequireRange(rule::kRepeatLimit, "mStep", params.mStep, 0, kMost8);
  RequireRange(rule::kRepeatLimit, "kStep", params.kStep, 0, kMost8);
  RequireRange(rule::kStrideLimit, "srcStride", params.srcStride, 0, kMost16);
  RequireRange(rule::kStrideLimit, "dstStride", params.dstStride, 0, kMost16);
  const int64_t in_square = params.ifTranspose ? load.square.fractals : 1;
  const int64_t down = load.square.bits == 32 ? 1 : in_square, across = in_square / down;
  if (params.mStep % down || params.kStep % across)
    Fail(rule::kArgument, "mStep and kStep must make whole squares");
  load.Issue(params.mStep * params.kStep);
  for (int64_t k = 0; k < params.kStep; k += across) {
    for (int64_t m = 0; m < params.mStep; m += down) {
      const int64_t from =
          ((params.kStartPosition + k) * params.srcStride + params.mStartPosition + m) * kFractal;
      if (!params.ifTranspose) {
        load.Move((k * params.dstStride + m) * kFractal, from);
        continue;
      }
      const int64_t to = (m * across / down * params.dstStride + k * down / across) * kFractal;
      load.Transpose({to, across > 1 ? params.dstStride * kFractal : kFractal},
                     {from, across > 1 ? params.srcStride * kFractal : kFractal});
    }
  }
}

// A feature map under a window of one pixel is a matrix: a row for each pixel, and a column for each channel.
void LoadData(UbRef dst, UbRef src, Type type, const Window& window, Site site) {
  const Loader load("LoadData", dst, src, type, site);
  const bool is_padded = std::any_of(window.padList, window.padList + 4, [](uint8_t pad) { return pad; });
  if (window.filterW * window.filterH * window.strideW * window.strideH != 1 || is_padded ||
      window.enSmallK || window.filterSizeW || window.filterSizeH || load.core.chip.arch == Arch::k950) {
    Fail(rule::kUnsupported, "the simulator has its 3D form only for a window of one pixel, and not on 950");
  }
  const int64_t c0 = C0Of(type), pixels = window.l1H * window.l1W;
  RequireRange(rule::kArgument, "mExtension", window.mExtension, 0,
               AlignUp(pixels, kFractalRows) - window.mStartPt);
  RequireRange(rule::kArgument, "kExtension", window.kExtension, 0,
               AlignUp(window.channelSize, c0) - window.kStartPt);
  if (window.kStartPt % c0) Fail(rule::kAlignment, "kStartPt is not on a block");
  const bool to_b = dst.space() == Space::kL0B, transposes = to_b || window.enTranspose;
  if (transposes && BitsOf(type) < 16) Fail(rule::kUnsupported, "it transposes 16-bit and 32-bit types only");

  const int64_t down = CeilDiv(window.mExtension, kFractalRows),
                in_square = transposes ? load.square.fractals : 1;
  const int64_t across = CeilDiv(window.kExtension, c0 * in_square);
  load.Issue(down * across * in_square);
  for (int64_t m = 0; m < down; ++m) {
    const int64_t row = window.mStartPt + m * kFractalRows;
    const uint32_t bytes = std::min<int64_t>(kFractalRows, pixels - row) * kBlockBytes;
    for (int64_t k = 0; k < across; ++k) {
      const int64_t block = window.kStartPt / c0 + k * in_square;
      const bool has_second = (block + 1) * c0 < window.channelSize;
      const Places from{(block * pixels + row) * kBlockBytes, has_second ? pixels * kBlockBytes : 0};
      if (!transposes) {
        load.Move((m * across + k) * kFractal, from.first, bytes);
      } else if (to_b) {
        load.Transpose({(m * in_square * across + k) * kFractal, across * kFractal}, from, bytes);
      } else {
        load.Transpose({(k * down + m) * in_square * kFractal, kFractal}, from, bytes);
      }
    }
  }
}

void LoadTransposed(UbRef dst, UbRef src, Type type, const AscendC::LoadData2dTransposeParams& params,
                    Site site) {
  const Loader load("LoadDataWithTranspose", dst, src, type, site);
  const int64_t fractals = load.square.fractals;
  LoadSquares(load, dst, params, params.startIndex * fractals, params.srcStride * fractals, 1);
}

void LoadTransposed(UbRef dst, UbRef src, Type type, const AscendC::LoadData2dTransposeParamsV2& params,
                    Site site) {
  Require(Core::running->chip.arch == Arch::k950, "LoadData2dTransposeParamsV2", site);
  const Loader load("LoadDataWithTranspose", dst, src, type, site);
  if (BitsOf(type) == 32) Fail(rule::kUnsupported, "the simulator lacks this form for 32-bit types");
  LoadSquares(load, dst, params, params.startIndex, params.srcStride, 1 + params.srcFracGap);
}

}  // namespace sim::runtime
