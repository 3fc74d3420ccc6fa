// Cast between registers. The wider type fills the register, and RegLayout places the narrower beside it.
#include "core/numeric.h"
#include "lanes.h"
#include "support.h"

namespace sim::reg {
namespace {

bool Saturates(Form form) {
  if (form.type == Type::kFloat) return false;
  const bool to_float = IsFloat(form.type);
  if (to_float && !IsFloat(form.source_type)) return true;
  const bool has_sat_mode = HasSatMode(form.source_type, form.type);
  if (!to_float && !has_sat_mode) return true;  // int16 to uint32 turns negatives into 0.
  if (!ControlHas(control::kGlobalSaturation)) return has_sat_mode && form.saturation == Saturation::SAT;
  return Core::running->Saturates(form.type);
}

// A group is one value of the wider type, or two beside a byte of int4. From and To are a group's share.
template <typename From, typename To>
void CastGroups(Form form, Vector& result, const Vector& source, const Vector& mask) {
  constexpr uint32_t kGroupBytes = std::max(sizeof(From), sizeof(To)), kGroups = kBytes / kGroupBytes;
  const auto place = [&](uint32_t group, uint32_t width) {
    return group * (kGroupBytes / width) + (width < kGroupBytes ? static_cast<uint32_t>(form.layout) : 0);
  };
  From inputs[kGroups];
  To outputs[kGroups];
  for (uint32_t i = 0; i < kGroups; ++i) inputs[i] = Lanes<From>(source.bytes)[place(i, sizeof(From))];

  const bool saturates = Saturates(form);
  const uint32_t count = kGroups * sizeof(From) * 8 / BitsOf(form.source_type);
  Convert(form.source_type, reinterpret_cast<uint8_t*>(inputs), count, form.type,
          static_cast<Round>(form.mode), saturates, reinterpret_cast<uint8_t*>(outputs));
  if ((form.type == Type::kFloat8E4M3 || form.type == Type::kFloat8E5M2) && saturates &&
      ControlHas(control::kKeepFloat8Nan)) {
    for (uint32_t i = 0; i < kGroups; ++i) {
      if (std::isnan(DecodeFloat(form.source_type, inputs[i]))) outputs[i] = FormatOf(form.type).nan;
    }
  }

  // The mask bit that counts is the source value's.
  for (uint32_t i = 0; i < kGroups; ++i) {
    const uint32_t from = place(i, sizeof(From)), to = place(i, sizeof(To));
    const To on = -To(Lanes<From>(mask.bytes)[from] & 1);
    Lanes<To>(result.bytes)[to] = outputs[i] & on;
  }
  if (!Any(source.undefined, kBytes) && !Any(mask.undefined, kBytes)) return;
  for (uint32_t i = 0; i < kGroups; ++i) {
    const uint32_t from = place(i, sizeof(From));
    Cause cause = mask.undefined[from * sizeof(From)];
    if (!cause && mask.bytes[from * sizeof(From)] & 1) cause = Spread(Lanes<From>(source.undefined)[from]);
    Lanes<To>(result.undefined)[place(i, sizeof(To))] = Spread<To>(cause);
  }
}

}  // namespace

void Cast(Form form, Vector& dst, const Vector& source, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  const uint32_t values = form.type == Type::kInt4 || form.source_type == Type::kInt4 ? 2 : 1;
  Vector result = Zeros(ValueOf(source).ancestry | ValueOf(mask).ancestry);
  WithWidth(values * BitsOf(form.source_type) / 8, [&](auto from) {
    WithWidth(values * BitsOf(form.type) / 8, [&](auto to) {
      CastGroups<decltype(from), decltype(to)>(form, result, ValueOf(source), ValueOf(mask));
    });
  });
  Assign(dst, result);
}

}  // namespace sim::reg
