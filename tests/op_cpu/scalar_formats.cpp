#include "scalar_formats.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>

namespace ms_ops::testing {
namespace {

float DecodeBinary(uint32_t bits, int exponent_bits, int fraction_bits, bool has_infinity) {
  const uint32_t top_exponent = (1u << exponent_bits) - 1, top_fraction = (1u << fraction_bits) - 1;
  const uint32_t exponent = bits >> fraction_bits & top_exponent, fraction = bits & top_fraction;
  const float sign = bits >> (exponent_bits + fraction_bits) & 1 ? -1 : 1;
  if (exponent == top_exponent && has_infinity) return fraction == 0 ? sign * INFINITY : NAN;
  if (exponent == top_exponent && fraction == top_fraction) return NAN;
  const int power = std::max<int>(exponent, 1) - static_cast<int>(top_exponent / 2) - fraction_bits;
  return sign * std::ldexp(static_cast<float>(exponent ? fraction + top_fraction + 1 : fraction), power);
}

float DecodeHiFloat8(uint32_t bits) {
  const float sign = bits & 0x80 ? -1 : 1;
  if ((bits & 0x7F) == 0) return bits ? NAN : 0;
  if ((bits & 0x7F) == 0x6F) return sign * INFINITY;
  std::string digits;
  for (int bit = 6; bit >= 0; --bit) digits += bits >> bit & 1 ? '1' : '0';
  int width = 4;
  for (const std::string prefix : {"11", "10", "01", "001", "0001"}) {
    if (digits.compare(0, prefix.size(), prefix) == 0) {
      const std::string field = digits.substr(prefix.size(), width),
                        fraction = digits.substr(prefix.size() + width);
      const int exponent =
          width == 0 ? 0 : (field[0] == '1' ? -1 : 1) * std::stoi("1" + field.substr(1), nullptr, 2);
      return sign *
             std::ldexp(std::stoi("1" + fraction, nullptr, 2), exponent - static_cast<int>(fraction.size()));
    }
    --width;
  }
  return sign * std::ldexp(1.0f, static_cast<int>(bits & 7) - 23);
}

struct Format {
  std::vector<float> values;    // By code.
  std::vector<uint32_t> codes;  // Of the finite magnitudes, ascending.
  std::vector<float> magnitudes;
};

const Format& FormatOf(DType type) {
  static const std::vector<Format> formats = [] {
    std::vector<Format> all(static_cast<int>(DType::kUnsupported));
    const auto add = [&](DType each, auto decode) {
      Format& format = all[static_cast<int>(each)];
      for (uint32_t code = 0; code < 1u << BitsOf(each); ++code) {
        const float value = format.values.emplace_back(decode(code));
        if (std::isfinite(value) && !std::signbit(value)) format.codes.push_back(code);
      }
      std::sort(format.codes.begin(), format.codes.end(),
                [values = format.values.data()](uint32_t a, uint32_t b) { return values[a] < values[b]; });
      for (uint32_t code : format.codes) format.magnitudes.push_back(format.values[code]);
    };
    add(DType::kFloat16, [](uint32_t code) { return DecodeBinary(code, 5, 10, true); });
    add(DType::kBFloat16, [](uint32_t code) { return DecodeBinary(code, 8, 7, true); });
    add(DType::kFloat8E5M2, [](uint32_t code) { return DecodeBinary(code, 5, 2, true); });
    add(DType::kFloat8E4M3, [](uint32_t code) { return DecodeBinary(code, 4, 3, false); });
    add(DType::kHiFloat8, DecodeHiFloat8);
    return all;
  }();
  return formats[static_cast<int>(type)];
}

uint32_t EncodeSmallFloat(DType type, float value) {
  const Format& format = FormatOf(type);
  const bool saturates = IsFloat8(type);
  const uint32_t sign_bit = 1u << (BitsOf(type) - 1);
  if (std::isnan(value)) return saturates ? format.codes.back() : sign_bit - 1;
  const double magnitude = std::fabs(value);
  const float *const first = format.magnitudes.data(), *const last = first + format.magnitudes.size() - 1;
  const float* const below = std::upper_bound(first, last + 1, std::fabs(value)) - 1;
  // Infinity takes the place of the value that would come next.
  const double above = below < last ? below[1] : 2.0 * last[0] - last[-1], middle = (*below + above) / 2;
  uint32_t code = format.codes[below - first];
  if (magnitude > middle || (magnitude == middle && (type == DType::kHiFloat8 || code % 2 == 1))) {
    code = below < last ? format.codes[below - first + 1] : saturates ? code : code + 1;
  }
  return std::signbit(value) && !(type == DType::kHiFloat8 && code == 0) ? code | sign_bit : code;
}

}  // namespace

float Decode(DType type, uint32_t bits) {
  if (type == DType::kInt32) return static_cast<float>(static_cast<int32_t>(bits));
  if (type == DType::kInt8) return static_cast<int8_t>(bits);
  if (type == DType::kInt4) return bits < 8 ? bits : bits - 16.0f;
  if (type == DType::kUInt8 || type == DType::kBool) return bits;
  if (type != DType::kFloat32) return FormatOf(type).values[bits];
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

uint32_t Encode(DType type, float value) {
  if (type == DType::kInt8 || type == DType::kInt4) {
    const float largest = type == DType::kInt8 ? 127 : 7;
    const float code = std::isnan(value) ? largest : std::clamp(std::nearbyint(value), -largest - 1, largest);
    return static_cast<int32_t>(code) & ((1 << BitsOf(type)) - 1);
  }
  if (type != DType::kFloat32) return EncodeSmallFloat(type, value);
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

float Round(DType type, float value) { return Decode(type, Encode(type, value)); }

std::vector<float> Magnitudes(DType type) { return FormatOf(type).magnitudes; }

}  // namespace ms_ops::testing
