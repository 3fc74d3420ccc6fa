// The calls that make masks, choose between lanes, move them or reduce them.
#include "core/numeric.h"
#include "lanes.h"

namespace sim::reg {
namespace {

uint32_t LeadingLanes(Pattern pattern, uint32_t lanes) {
  constexpr uint32_t kFixed[] = {1, 2, 3, 4, 8, 16, 32, 64, 128};
  if (pattern >= Pattern::VL1 && pattern <= Pattern::VL128) return kFixed[static_cast<int>(pattern) - 1];
  return pattern == Pattern::ALLF ? 0 : lanes / (pattern == Pattern::H ? 2 : pattern == Pattern::Q ? 4 : 1);
}

// A double holds any lane that can be reduced.
double ValueAt(Type type, const Vector& source, uint32_t lane) {
  uint32_t code = 0;
  std::memcpy(&code, source.bytes + lane * WidthOf(type), WidthOf(type));
  return IsFloat(type) ? double{DecodeFloat(type, code)} : DecodeInteger(type, code);
}

uint32_t CodeOf(Type type, double value, bool saturates) {
  return IsFloat(type) ? EncodeFloat(type, value, Round::kNearestEven, saturates)
                       : EncodeInteger(type, value, Round::kNearestEven, false);
}

// Adds neighbours, then neighbouring sums, rounding each.
uint32_t TreeSum(Type type, double* values, uint32_t count) {
  const bool saturates = SaturatesArithmetic(type);
  for (; count > 1; count /= 2) {
    for (uint32_t i = 0; i < count / 2; ++i) {
      values[i] = values[2 * i] + values[2 * i + 1];
      if (IsFloat(type)) values[i] = DecodeFloat(type, CodeOf(type, values[i], saturates));
    }
  }
  return CodeOf(type, values[0], false);
}

// The first NaN, or else the first of the best values. -0 is below 0.
uint32_t IndexOfExtreme(const double* values, uint32_t count, double direction) {
  uint32_t best = 0;
  for (uint32_t i = 1; i < count && !std::isnan(values[best]); ++i) {
    const double value = values[i] * direction, record = values[best] * direction;
    if (!(value <= record) || (value == record && std::signbit(record) && !std::signbit(value))) best = i;
  }
  return best;
}

}  // namespace

void MakeMask(Form form, Vector& dst, uint32_t count, Site site) {
  if (!Issue(form, site)) return;
  const uint32_t width = WidthOf(form.type), lanes = kBytes / width;
  const auto pattern = static_cast<Pattern>(form.mode);
  if (form.opcode == Opcode::kCreateMask) count = LeadingLanes(pattern, lanes);
  const uint32_t step = pattern == Pattern::M3 ? 3 : pattern == Pattern::M4 ? 4 : 1;
  Vector mask = Zeros();
  for (uint32_t lane = 0; lane < std::min(count, lanes); lane += step) mask.bytes[lane * width] = 1;
  Assign(dst, mask);
}

void Select(Form form, Vector& dst, const Vector& a, const Vector& b, const Vector& mask, Site site) {
  if (Issue(form, site)) Assign(dst, Blend(WidthOf(form.type), ValueOf(a), ValueOf(b), ValueOf(mask)));
}

void BroadcastLowest(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  Vector result;
  Shuffle(WidthOf(form.type), result, ValueOf(source), [](uint32_t) { return 0; });
  result.ancestry = ValueOf(source).ancestry;
  AssignMasked(form, dst, result, &mask);
}

void Pack(Form form, Vector& dst, const Vector& source, Site site) {
  if (!Issue(form, site)) return;
  const uint32_t width = std::min(WidthOf(form.type), WidthOf(form.source_type)), half = kBytes / width / 2;
  const uint32_t first = static_cast<Half>(form.mode) == Half::HIGHEST ? half : 0;
  Vector result;
  if (form.opcode == Opcode::kPack) {
    Shuffle(width, result, ValueOf(source),
            [=](uint32_t i) { return i - first < half ? 2 * (i - first) : kZeroLane; });
  } else {
    Shuffle(width, result, ValueOf(source), [=](uint32_t i) { return i % 2 ? kZeroLane : first + i / 2; });
    for (uint32_t at = width; IsSigned(form.type) && at < kBytes; at += 2 * width) {
      std::memset(result.bytes + at, result.bytes[at - 1] & 0x80 ? 0xFF : 0, width);
      std::memset(result.undefined + at, result.undefined[at - 1], width);
    }
  }
  result.ancestry = ValueOf(source).ancestry;
  Assign(dst, result);
}

void Interleave(Form form, Vector& dst0, Vector& dst1, const Vector& a, const Vector& b, Site site) {
  if (!Issue(form, site)) return;
  if (&dst0 == &dst1) Fail(rule::kOverlap, "the two destinations are one register");
  Span both;
  both.Put(0, ValueOf(a));
  both.Put(kBytes, ValueOf(b));
  const uint32_t width = WidthOf(form.type), lanes = kBytes / width;
  Vector result;
  result.ancestry = ValueOf(a).ancestry | ValueOf(b).ancestry;
  for (uint32_t part : {0, 1}) {
    if (form.opcode == Opcode::kInterleave) {
      Shuffle(width, result, both, [=](uint32_t i) { return i % 2 * lanes + (part * lanes + i) / 2; });
    } else {
      Shuffle(width, result, both, [=](uint32_t i) { return 2 * i + part; });
    }
    Assign(part ? dst1 : dst0, result);
  }
}

void Gather(Form form, Vector& dst, const Vector& source, const Vector& indices, Site site) {
  if (!Issue(form, site)) return;
  const uint32_t width = WidthOf(form.type), lanes = kBytes / width;
  const Vector& index = ValueOf(indices);
  Vector result;
  // Indices wrap around, so only the lowest byte of each counts.
  Shuffle(width, result, ValueOf(source), [&](uint32_t i) { return index.bytes[i * width] % lanes; });
  for (uint32_t at = 0; at < kBytes; ++at) {
    result.undefined[at] = std::max(result.undefined[at], index.undefined[at - at % width]);
  }
  result.ancestry = ValueOf(source).ancestry | index.ancestry;
  Assign(dst, result);
}

void Reduce(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  const Vector &lanes = ValueOf(source), &selected = ValueOf(mask);
  const auto reduction = static_cast<Reduction>(form.mode);
  const bool whole = form.opcode == Opcode::kReduce;
  const uint32_t width = WidthOf(form.type);
  const uint32_t count = form.opcode == Opcode::kPairReduceElem ? 2 : (whole ? kBytes : kBlockBytes) / width;
  const double direction = reduction == Reduction::MAX ? 1 : -1;
  const double neutral = reduction == Reduction::SUM ? 0 : -direction * INFINITY;

  Vector result = Zeros(lanes.ancestry | selected.ancestry);
  ReductionVerdict verdict;
  for (uint32_t group = 0; group < kBytes / width / count; ++group) {
    double values[kBytes];
    Cause spoilt = kDefined;
    bool live = false;
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t lane = group * count + i, at = lane * width;
      values[i] = selected.bytes[at] ? ValueAt(form.type, lanes, lane) : neutral;
      live |= selected.bytes[at];
      spoilt = std::max(spoilt, selected.undefined[at]);
      for (uint32_t byte = at; selected.bytes[at] && byte < at + width; ++byte)
        spoilt = std::max(spoilt, lanes.undefined[byte]);
    }
    if (live) verdict.Count(spoilt);
    const auto put = [&](uint32_t lane, uint32_t code) {
      std::memcpy(result.bytes + lane * width, &code, width);
      std::memset(result.undefined + lane * width, spoilt, width);
    };
    if (reduction == Reduction::SUM) {
      put(group, TreeSum(form.type, values, count));
      continue;
    }
    const uint32_t index = IndexOfExtreme(values, count, direction);
    put(group, CodeOf(form.type, values[index], false));
    if (whole) put(1, index);
  }
  verdict.Give(Core::running->causes);
  Assign(dst, result);
}

}  // namespace sim::reg
