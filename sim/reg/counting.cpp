// The calls that count lanes, or make a mask of a register's bits.
#include "lanes.h"

namespace sim::reg {
namespace {

// Where these calls put a lane depends on every bit before it, so each must be defined.
bool Selects(const Vector& mask, uint32_t at) {
  if (mask.undefined[at]) {
    Core::running->causes.Complain("uses bit " + std::to_string(at) + " of the mask", mask.undefined[at]);
  }
  return mask.bytes[at];
}

}  // namespace

uint32_t Squeeze(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site) {
  if (!Issue(form, site)) return 0;
  const uint32_t width = WidthOf(form.type);
  uint32_t kept[kBytes], count = 0;
  for (uint32_t lane = 0; lane < kBytes / width; ++lane) {
    if (Selects(ValueOf(mask), lane * width)) kept[count++] = lane;
  }
  Vector result;
  Shuffle(width, result, ValueOf(source), [&](uint32_t i) { return i < count ? kept[i] : kZeroLane; });
  result.ancestry = ValueOf(source).ancestry | ValueOf(mask).ancestry;
  Assign(dst, result);
  return count * width;
}

Squeezed& SqueezedBytes() { return Core::running->squeezed; }

void Unsqueeze(Form form, Vector& dst, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  const uint32_t width = WidthOf(form.type);
  Vector result = Zeros(ValueOf(mask).ancestry);
  for (uint32_t at = width, count = 0; at < kBytes; at += width) {
    count += Selects(ValueOf(mask), at - width);
    std::memcpy(result.bytes + at, &count, width);
  }
  Assign(dst, result);
}

void Histograms(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  constexpr uint32_t kBins = kBytes / sizeof(uint16_t);
  const uint32_t first = form.mode & kUpperBins ? kBins : 0;
  const Vector& values = ValueOf(source);
  Vector result = ValueOf(dst);
  for (uint32_t at = 0; at < kBytes; ++at) {
    if (!Selects(ValueOf(mask), at)) continue;
    if (values.undefined[at]) Core::running->causes.Complain("counts an enabled lane", values.undefined[at]);
    for (uint32_t bin = 0; bin < kBins; ++bin) {
      const uint32_t value = values.bytes[at];
      Lanes<uint16_t>(result.bytes)[bin] +=
          form.mode & kCumulative ? value <= first + bin : value == first + bin;
    }
  }
  result.ancestry = result.ancestry | values.ancestry | ValueOf(mask).ancestry;
  Assign(dst, result);
}

void MaskFromBits(Form form, Vector& dst, const Vector& source, Site site) {
  if (!Issue(form, site)) return;
  const uint32_t width = WidthOf(form.type), first = form.mode * kBytes / width;
  const Vector& bits = ValueOf(source);
  Vector result = SpreadBits(bits.bytes, bits.undefined, [=](uint32_t i) { return first + i / width; });
  result.ancestry = bits.ancestry;
  Assign(dst, result);
}

}  // namespace sim::reg
