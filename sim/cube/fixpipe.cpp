// Fixpipe: sums on their way from L0C to global memory or L1, scaled, narrowed and laid out anew.
#include <cmath>

#include "core/numeric.h"
#include "unit.h"

namespace sim::runtime {
namespace {

using AscendC::CO2Layout;

struct Conversion {
  QuantMode_t by_scalar, by_column;
  Set from, to;
  bool needs_950;
};

constexpr Conversion kConversions[] = {
    {F322F16, F322F16, kF32, kF16, false},
    {F322BF16, F322BF16, kF32, kBf16, false},
    {DEQF16, VDEQF16, kI32, kF16, false},
    {REQ8, VREQ8, kI32, kI8 | kU8, false},
    {QF322B8_PRE, VQF322B8_PRE, kF32, kI8 | kU8, false},
    {QS322BF16_PRE, VQS322BF16_PRE, kI32, kBf16, true},
    {QF322F16_PRE, VQF322F16_PRE, kF32, kF16, true},
    {QF322BF16_PRE, VQF322BF16_PRE, kF32, kBf16, true},
    {QF322F32_PRE, VQF322F32_PRE, kF32, kF32, true},
};

// A run of consecutive elements in the destination.
struct Run {
  uint64_t offset;  // In elements.
  uint32_t row, column, count;
  bool goes_down;
};

class Drainer {
 public:
  Drainer(const FixpipeCall& call, Site site)
      : core(Enter("Fixpipe", site)), width(BitsOf(call.dst_type) / 8), call_(call), drain_(call.drain) {
    Require(core.chip.arch != Arch::k310P, "Fixpipe", site);
    core.RequireOperand(call.src.ref, "src", 2 * kBlockBytes, kInL0C);
    RequireSizes();
    RequireConversion();
    RequireUnitFlag(core, drain_.unitFlag);
    matrices_ = call.layout == CO2Layout::NZ ? 1 : call.matrices;
  }

  bool empty() const { return !drain_.mSize || !drain_.nSize || !matrices_; }

  // The bytes from the destination's start to the end of its last run.
  uint64_t Reach() const {
    const Run last = RunAt(runs() - 1);
    return ((matrices_ - 1) * call_.dst_matrix_elements + last.offset + last.count) * width;
  }

  // Calls issue(offset, pitch, bytes, bursts) for each matrix, and write(offset, data, bytes, shadows) for
  // each run.
  template <typename Issue, typename Write>
  void Execute(Issue issue, Write write) {
    core.Locate(call_.src.ref, SourceOf(matrices_ - 1, drain_.mSize - 1, drain_.nSize - 1), sizeof(float));
    if (drain_.unitFlag) {
      if (!core.l0c_filled) Fail(rule::kDeadlock, "its unitFlag waits for an Mmad with a unitFlag of 3");
      WaitUnitFlag(core, *core.l0c_filled);
    }
    for (int64_t matrix = 0; matrix < matrices_; ++matrix) {
      const uint64_t start = matrix * call_.dst_matrix_elements * width;
      const bool is_nz = call_.layout == CO2Layout::NZ;
      const int64_t joined = is_nz ? drain_.mSize : 1;  // In NZ, the rows of a strip are consecutive.
      issue(start, Pitch() * width, RunAt(0).count * joined * width, runs() / joined);
      if (core.checked && by_column_) ReadScales();
      for (int64_t i = 0; core.checked && i < runs(); ++i) {
        const Run run = RunAt(i);
        Shadows shadows;
        const std::vector<uint8_t> data = Convert(matrix, run, shadows);
        write(start + run.offset * width, data.data(), data.size(), shadows);
      }
    }
    if (drain_.unitFlag == kPassesL0C) core.l0c_drained = SetUnitFlag(core, Pipe::kFix, Pipe::kMatrix);
  }

  Core& core;
  const uint32_t width;

 private:
  void RequireSizes() const {
    constexpr int64_t kMostRowMajor = 8192;
    const bool limits_rows = call_.layout == CO2Layout::ROW_MAJOR && core.chip.arch != Arch::k950;
    RequireRange(rule::kCopyLimit, "nSize", drain_.nSize, 0, kMost12);
    RequireRange(rule::kCopyLimit, "mSize", drain_.mSize, 0, limits_rows ? kMostRowMajor : kMost16);
    RequireRange(rule::kCopyLimit, "srcStride", drain_.srcStride, 0, kMost16);
    RequireRange(rule::kCopyLimit, "dstStride", drain_.dstStride, 1, UINT32_MAX);
    RequireRange(rule::kCopyLimit, "ndNum", call_.matrices, 0, kMost16);
    if (drain_.isChannelSplit && (call_.layout != CO2Layout::NZ || call_.dst_type != Type::kFloat)) {
      Fail(rule::kArgument, "isChannelSplit is for floats in NZ");
    }
    // CANN's own examples pass any width for the other layouts.
    const uint32_t unit = drain_.isChannelSplit ? 8 : kFractalRows;
    if ((core.strict || call_.layout == CO2Layout::NZ) && drain_.nSize % unit) {
      Fail(rule::kAlignment, "nSize is not a multiple of %u", unit);
    }
    if (runs() > 1 && call_.layout != CO2Layout::NZ && Pitch() < RunAt(0).count) {
      Complain(rule::kOverlap, "dstStride is less than the length of a row");
    }
  }

  void RequireConversion() {
    const QuantMode_t mode = drain_.quantPre;
    Conversion found{NoQuant, NoQuant, kF32 | kI32, SetOf(call_.src.type), false};
    for (const Conversion& one : kConversions) {
      if (mode == one.by_scalar || mode == one.by_column) found = one;
    }
    if (!Has(found.from, call_.src.type) || !Has(found.to, call_.dst_type) ||
        (found.needs_950 && core.chip.arch != Arch::k950)) {
      Fail(rule::kUnsupported, "on %s this quantPre does not turn %s into %s", core.chip.family,
           NameOf(call_.src.type), NameOf(call_.dst_type));
    }
    is_scaled_ = found.by_scalar != found.by_column;
    by_column_ = is_scaled_ && mode == found.by_column;
    if (by_column_) core.RequireOperand(call_.scales, "cbufWorkspace", kBlockBytes, kInL1);
  }

  // The columns of a strip in NZ.
  uint32_t StripWidth() const { return drain_.isChannelSplit ? 8 : width == 1 ? 32 : kFractalRows; }

  int64_t Pitch() const {
    const bool in_blocks = call_.layout == CO2Layout::NZ && call_.nz_stride_counts_blocks;
    return in_blocks ? drain_.dstStride * kBlockBytes / width : drain_.dstStride;
  }

  int64_t runs() const {
    if (call_.layout == CO2Layout::NZ) return CeilDiv(drain_.nSize, StripWidth()) * drain_.mSize;
    return call_.layout == CO2Layout::ROW_MAJOR ? drain_.mSize : drain_.nSize;
  }

  Run RunAt(uint32_t i) const {
    const uint32_t rows = drain_.mSize, columns = drain_.nSize;
    if (call_.layout == CO2Layout::ROW_MAJOR) return {uint64_t{i} * Pitch(), i, 0, columns, false};
    if (call_.layout == CO2Layout::COLUMN_MAJOR) return {uint64_t{i} * Pitch(), 0, i, rows, true};
    const uint32_t strip = i / rows, row = i % rows, column = strip * StripWidth();
    const uint32_t count = std::min(StripWidth(), columns - column);
    return {uint64_t{strip} * Pitch() + row * count, row, column, count, false};
  }

  uint64_t SourceOf(int64_t matrix, int64_t row, int64_t column) const {
    const int64_t line = matrix * call_.src_matrix_rows + column / kFractalRows * drain_.srcStride +
                         row * call_.src_row_stride;
    return (line * kFractalRows + column % kFractalRows) * sizeof(float);
  }

  void ReadScales() {
    scales_.resize(drain_.nSize);
    const size_t bytes = scales_.size() * sizeof(uint64_t);
    std::memcpy(scales_.data(), core.Read(call_.scales, 0, bytes), bytes);
  }

  std::vector<uint8_t> Convert(int64_t matrix, const Run& run, Shadows& shadows) {
    std::vector<uint32_t> sums(run.count);
    Shadows read;
    for (uint32_t done = 0, part; done < run.count; done += part) {
      const uint32_t row = run.row + (run.goes_down ? done : 0),
                     column = run.column + (run.goes_down ? 0 : done);
      part = run.goes_down ? 1 : std::min(run.count - done, kFractalRows - column % kFractalRows);
      std::memcpy(&sums[done],
                  core.Read(call_.src.ref, SourceOf(matrix, row, column), part * 4, read, done * 4),
                  part * 4);
    }
    read.ForEachLane(32, [&](size_t lane, Cause cause) { shadows.SpoilLane(lane, width * 8, cause); });
    std::vector<uint8_t> data(run.count * width);
    for (uint32_t i = 0; i < run.count; ++i) {
      const uint64_t scale = by_column_ ? scales_[run.column + (run.goes_down ? 0 : i)] : drain_.deqScalar;
      const uint32_t bits = Convert(sums[i], scale);
      std::memcpy(&data[i * width], &bits, width);
    }
    return data;
  }

  uint32_t Convert(uint32_t sum, uint64_t scale) const {
    if (drain_.reluEn && sum >> 31) sum = 0;
    if (drain_.quantPre == NoQuant) return sum;
    const Type to = call_.dst_type;
    float value = call_.src.type == Type::kFloat ? DecodeFloat(Type::kFloat, sum) : Shifted(sum, scale);
    // The scale keeps 10 bits of its mantissa.
    if (is_scaled_) value *= DecodeFloat(Type::kFloat, scale & 0xFFFFE000);
    if (IsFloat(to)) return EncodeFloat(to, value, Round::kNearestEven, core.Saturates(to));
    const int64_t offset = static_cast<int64_t>(scale << 18) >> 55;  // Bits 37 to 45.
    const int64_t whole =
        std::clamp<int64_t>(EncodeInteger(Type::kInt32, value, Round::kNearestEven, true), -256, 255);
    return ClampInteger(scale >> 46 & 1 ? Type::kInt8 : Type::kUint8, whole + offset);
  }

  // On 910B, bit 36 asks for a shift by one more than bits 32 to 35 say, into 16 bits.
  float Shifted(int32_t sum, uint64_t scale) const {
    if (core.chip.arch == Arch::k950 || !(scale >> 36 & 1)) return static_cast<float>(sum);
    return static_cast<float>(ClampInteger(Type::kInt16, sum >> ((scale >> 32 & 15) + 1)));
  }

  const FixpipeCall& call_;
  const Drain& drain_;
  int64_t matrices_;
  bool is_scaled_, by_column_;
  std::vector<uint64_t> scales_;
};

}  // namespace

void Fixpipe(GmRef dst, const FixpipeCall& call, Site site) {
  Drainer drainer(call, site);
  Core& core = drainer.core;
  if (drainer.empty()) return;
  const GlobalMemory::Place place = core.device.memory.Locate(dst, drainer.Reach());
  if (call.layout != CO2Layout::ROW_MAJOR && place.offset % kBlockBytes) {
    Fail(rule::kAlignment, "%s is not on 32 bytes", place.buffer.Describe(place.offset).c_str());
  }
  drainer.Execute(
      [&](uint64_t offset, int64_t pitch, uint32_t bytes, uint16_t bursts) {
        core.Issue(Op::kFixpipe, Pipe::kFix, call.dst_type, call.src.type).transfer = {
            place.buffer.trace_address() + place.offset + offset,
            pitch,
            0,
            0,
            bytes,
            bursts,
            dst.bypass_l2,
            false};
      },
      [&](uint64_t offset, const uint8_t* data, uint32_t bytes, const Shadows& shadows) {
        WriteGlobal(core, {place.buffer, place.offset + offset}, data, bytes, shadows);
      });
}

void Fixpipe(UbRef dst, const FixpipeCall& call, Site site) {
  Drainer drainer(call, site);
  Core& core = drainer.core;
  if (dst.space() == Space::kUb)
    Fail(rule::kUnsupported, "only 950 reaches UB with it, and the simulator lacks that");
  core.RequireOperand(dst, "dst", kBlockBytes, kInL1);
  if (drainer.empty()) return;
  core.Locate(dst, 0, drainer.Reach());
  drainer.Execute(
      [&](uint64_t, int64_t, uint32_t bytes, uint16_t bursts) {
        IssueMove(core, Pipe::kFix, call.dst_type, dst, uint64_t{bytes} * bursts);
      },
      [&](uint64_t offset, const uint8_t* data, uint32_t bytes, const Shadows& shadows) {
        std::memcpy(core.Write(dst, offset, bytes, shadows), data, bytes);
      });
}

}  // namespace sim::runtime
