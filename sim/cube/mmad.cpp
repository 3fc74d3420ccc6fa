// Mmad.
#include <cmath>
#include <limits>
#include <utility>

#include "core/numeric.h"
#include "unit.h"

namespace sim::runtime {
namespace {

constexpr uint32_t kSumRowBytes = kFractalRows * sizeof(float);

void RequireMmadTypes(const Chip& chip, const MmadCall& call) {
  const Type a = call.a.type, b = call.b.type;
  const Set floats = kF16 | kBf16 | kF32;
  RequireIn(PerChip{kI8 | kU8 | kI4 | kF16, kI8 | kI4 | floats, kI8 | floats | kFp8 | kHif8}.On(chip), chip,
            a);
  RequireIn(Has(kFp8, a) ? kFp8 : a == Type::kUint8 ? kI8 | kU8 : SetOf(a), chip, b);
  RequireIn(IsFloat(a) ? kF32 : kI32, chip, call.c.type);
}

// An operand's rows along K, without their padding.
template <typename Value>
struct Lines {
  // offset_of(line, block) is where 32 bytes of a line lie.
  template <typename OffsetOf>
  Lines(Core& core, const Operand& operand, uint32_t count, uint32_t depth, OffsetOf offset_of)
      : values(size_t{count} * depth), causes(count) {
    const uint32_t bits = BitsOf(operand.type), bytes = CeilDiv(depth * bits, 8);
    std::vector<uint8_t> codes(bytes);
    for (uint32_t line = 0; line < count; ++line) {
      Shadows shadows;
      for (uint32_t done = 0; done < bytes; done += kBlockBytes) {
        const uint32_t part = std::min(kBlockBytes, bytes - done);
        std::memcpy(&codes[done],
                    core.Read(operand.ref, offset_of(line, done / kBlockBytes), part, shadows, done), part);
      }
      causes[line] = shadows.Of(0, bytes);
      Decode(operand.type, codes.data(), depth, &values[size_t{line} * depth]);
    }
  }

  static void Decode(Type type, const uint8_t* codes, uint32_t depth, float* line) {
    DecodeFloats(type, codes, depth, line);
  }
  static void Decode(Type type, const uint8_t* codes, uint32_t depth, int16_t* line) {
    if (type == Type::kUint8) std::copy_n(codes, depth, line);
    if (type == Type::kInt8) std::copy_n(reinterpret_cast<const int8_t*>(codes), depth, line);
    for (uint32_t i = 0; type == Type::kInt4 && i < depth; ++i)
      line[i] = ((codes[i / 2] >> i % 2 * 4 & 15) ^ 8) - 8;
  }

  std::vector<Value> values;
  std::vector<Cause> causes;
};

int32_t AddProducts(const Core&, int32_t start, const int16_t* a, const int16_t* b, uint32_t depth) {
  int32_t sum = 0;  // 4095 products of bytes fit.
  for (uint32_t k = 0; k < depth; ++k) sum += a[k] * b[k];
  return ClampInteger(Type::kInt32, int64_t{start} + sum);
}

// CANN does not give the order of the sum. Here it rounds to float32 after every 16 products.
float AddProducts(const Core& core, float sum, const float* a, const float* b, uint32_t depth) {
  constexpr uint32_t kRun = 16, kWays = 4;
  uint32_t k = 0;
  for (; k + kRun <= depth; k += kRun) {
    double parts[kWays] = {};
    for (uint32_t i = 0; i < kRun; ++i) parts[i % kWays] += double{a[k + i]} * b[k + i];
    sum = static_cast<float>(sum + ((parts[0] + parts[1]) + (parts[2] + parts[3])));
  }
  double rest = 0;
  for (; k < depth; ++k) rest += double{a[k]} * b[k];
  sum = static_cast<float>(sum + rest);
  if (std::isfinite(sum) || core.modes.control & control::kKeepInfAndNan) return sum;
  return std::isnan(sum) ? 0 : std::copysign(std::numeric_limits<float>::max(), sum);
}

// Where a block of an operand's line lies.
struct Fractals {
  Fractals(const Core& core, const MmadCall& call) {
    const AscendC::MmadParams& params = call.params;
    const uint32_t c0 = C0Of(call.a.type);
    is_vector = params.m == 1 && !params.disableGemv;
    a_is_nz = core.chip.arch == Arch::k950;
    rows = AlignUp(params.m, kFractalRows);
    columns = AlignUp(params.n, kFractalRows);
    blocks = (params.kDirectionAlign && c0 == 8 ? AlignUp(params.k, 16) : AlignUp(params.k, c0)) / c0;
  }

  uint64_t InA(uint32_t row, uint32_t block) const {
    if (is_vector) return block * kBlockBytes;
    if (a_is_nz) return (block * rows + row) * kBlockBytes;
    return ((row / kFractalRows * blocks + block) * kFractalRows + row % kFractalRows) * kBlockBytes;
  }
  uint64_t InB(uint32_t column, uint32_t block) const { return (block * columns + column) * kBlockBytes; }
  uint64_t InC(uint32_t row, uint32_t column) const {
    return (column / kFractalRows * rows + row) * kSumRowBytes;
  }

  bool is_vector, a_is_nz;
  uint32_t rows, columns, blocks;
};

template <typename Value, typename Sum>
void Multiply(Core& core, const MmadCall& call, const Fractals& fractals, std::optional<UbRef> bias,
              bool adds) {
  const uint32_t m = call.params.m, n = call.params.n, k = call.params.k;
  const Lines<Value> a(core, call.a, m, k,
                       [&](uint32_t row, uint32_t block) { return fractals.InA(row, block); });
  const Lines<Value> b(core, call.b, n, k,
                       [&](uint32_t row, uint32_t block) { return fractals.InB(row, block); });
  for (uint32_t first = 0; first < n; first += kFractalRows) {
    const uint32_t width = std::min(kFractalRows, n - first), bytes = width * sizeof(Sum);
    for (uint32_t row = 0; row < fractals.rows; ++row) {
      const uint64_t offset = fractals.InC(row, first);
      const uint32_t kept = row < m ? bytes : 0;
      Sum sums[kFractalRows] = {};
      Shadows shadows;
      if (kept && bias) std::memcpy(sums, core.Read(*bias, first * sizeof(Sum), bytes, shadows), bytes);
      if (kept && adds) std::memcpy(sums, core.Read(call.c.ref, offset, bytes, shadows), bytes);
      for (uint32_t i = 0; kept && i < width; ++i) {
        sums[i] = AddProducts(core, sums[i], &a.values[size_t{row} * k], &b.values[size_t{first + i} * k], k);
        if (const Cause cause = a.causes[row] ? a.causes[row] : b.causes[first + i])
          shadows.SpoilLane(i, 32, cause);
      }
      std::memcpy(core.Write(call.c.ref, offset, kSumRowBytes, shadows), sums, kSumRowBytes);
      core.Forget(call.c.ref.address + offset + kept, kSumRowBytes - kept);
    }
  }
}

// The row that the sums start from, if they do. Without a tensor, it is at the start of the bias table.
std::optional<UbRef> BiasOf(const Core& core, const MmadCall& call) {
  const bool is_given = call.bias.type != Type::kNone;
  if (call.params.cmatrixInitVal || !(is_given || call.params.cmatrixSource)) return std::nullopt;
  if (!core.chip.BytesOf(Space::kBiasTable) || call.a.type == Type::kInt4) {
    Fail(rule::kUnsupported, "%s has no bias for %s", core.chip.family, NameOf(call.a.type));
  }
  const uint32_t start = StartOf(Space::kBiasTable);
  if (!is_given) return UbRef{start, start + core.chip.BytesOf(Space::kBiasTable)};
  RequireIn(SetOf(call.c.type), core.chip, call.bias.type);
  core.RequireOperand(call.bias.ref, "bias", 2 * kBlockBytes, SetOf(Space::kBiasTable));
  return call.bias.ref;
}

}  // namespace

void Mmad(const MmadCall& call, Site site) {
  Core& core = Enter("Mmad", site);
  const AscendC::MmadParams& params = call.params;
  RequireMmadTypes(core.chip, call);
  core.RequireOperand(call.c.ref, "dst", 2 * kFractalBytes, kInL0C);
  core.RequireOperand(call.a.ref, "fm", kFractalBytes, SetOf(Space::kL0A));
  core.RequireOperand(call.b.ref, "filter", kFractalBytes, SetOf(Space::kL0B));
  RequireRange(rule::kArgument, "m", params.m, 0, kMost12);
  RequireRange(rule::kArgument, "n", params.n, 0, kMost12);
  RequireRange(rule::kArgument, "k", params.k, 0, kMost12);
  RequireUnitFlag(core, params.unitFlag);
  Require(!params.disableGemv || core.chip.arch == Arch::k950, "Mmad with disableGemv", site);
  const std::optional<UbRef> bias = BiasOf(core, call);
  if (!params.m || !params.n || !params.k) return;

  const Fractals fractals(core, call);
  const uint32_t last_block = (params.k - 1) / C0Of(call.a.type);
  core.Locate(call.a.ref, fractals.InA(params.m - 1, last_block), kBlockBytes);
  core.Locate(call.b.ref, fractals.InB(params.n - 1, last_block), kBlockBytes);
  core.Locate(call.c.ref, fractals.InC(fractals.rows - 1, params.n - 1), kSumRowBytes);
  if (params.unitFlag && core.l0c_drained) WaitUnitFlag(core, *std::exchange(core.l0c_drained, std::nullopt));
  core.Issue(Op::kMmad, Pipe::kMatrix, call.c.type, call.a.type).product = {
      static_cast<uint16_t>(params.m), static_cast<uint16_t>(params.n), static_cast<uint16_t>(params.k)};
  if (core.checked) {
    const bool adds = !bias && (!params.cmatrixInitVal || params.isBias);
    (IsFloat(call.a.type) ? Multiply<float, float> : Multiply<int16_t, int32_t>)(core, call, fractals, bias,
                                                                                 adds);
  }
  // By the reference, the pipe itself orders a product of ten fractals or more before the next. CANN's own
  // example relies on that for smaller ones too.
  constexpr int64_t kLeastOrdered = 10;
  if (!core.strict || params.m / kFractalRows * (params.n / kFractalRows) >= kLeastOrdered) {
    core.order.Barrier(Pipe::kMatrix);
  }
  if (params.unitFlag == kPassesL0C) core.l0c_filled = SetUnitFlag(core, Pipe::kMatrix, Pipe::kFix);
}

}  // namespace sim::runtime
