// Every code of every narrow type, and both sides of every rounding boundary, through the kernels.
#include <cmath>

#include "contract.h"

namespace ms_ops::testing {

static Tensor Vector(DType type, const std::vector<float>& values) {
  return Tensor::Of(type, {static_cast<int64_t>(values.size())}, values);
}

static Tensor EveryCode(DType type) {
  Tensor codes(type, {int64_t{1} << BitsOf(type)});
  for (int64_t code = 0; code < codes.count(); ++code) codes.SetBits(code, code);
  return codes;
}

// With both signs: each magnitude, each midpoint, and the midpoints' neighbours in float32.
static std::vector<float> Boundaries(const std::vector<float>& magnitudes) {
  std::vector<float> values;
  for (size_t i = 1; i < magnitudes.size(); ++i) {
    const float middle = (double{magnitudes[i - 1]} + magnitudes[i]) / 2;
    for (float value :
         {std::nextafter(middle, 0.0f), middle, std::nextafter(middle, INFINITY), magnitudes[i]}) {
      values.insert(values.end(), {value, -value});
    }
  }
  return values;
}

TEST(ScalarFormatsHoldKnownValues) {
  CHECK(Decode(DType::kFloat16, 0x7BFF) == 65504 && Decode(DType::kFloat16, 0x8001) == -0x1p-24f);
  CHECK(Decode(DType::kBFloat16, 0x3FC0) == 1.5f && Decode(DType::kFloat8E5M2, 0x7B) == 57344);
  CHECK(Decode(DType::kFloat8E4M3, 0x7E) == 448 && std::isnan(Decode(DType::kFloat8E4M3, 0x7F)));
  CHECK(Decode(DType::kHiFloat8, 0x6E) == 32768 && Decode(DType::kHiFloat8, 0x01) == 0x1p-22f);
  CHECK(Decode(DType::kHiFloat8, 0x08) == 1 && Decode(DType::kInt4, 0x8) == -8);
  CHECK(Round(DType::kFloat16, 65519.9f) == 65504 && std::isinf(Round(DType::kFloat16, 65520)));
  CHECK(Round(DType::kFloat8E4M3, 1.0625f) == 1 && Round(DType::kHiFloat8, 1.0625f) == 1.125f);
  CHECK(Round(DType::kFloat8E5M2, -1e9f) == -57344 && Round(DType::kInt8, 2.5f) == 2);
}

TEST(EveryCodeWidensExactly) {
  for (DType type : {DType::kFloat16, DType::kBFloat16, DType::kInt8, DType::kUInt8}) {
    const Tensor codes = EveryCode(type);
    CheckMaskedScale(Vector(DType::kFloat32, std::vector<float>(codes.count(), 1)), codes, 1);
  }
  const Tensor one = Vector(DType::kFloat32, {1});
  for (DType type : {DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8}) {
    CheckAntiQuant(EveryCode(type), one, one, {false, false, 0, type == DType::kInt4, DType::kFloat32, 0});
  }
}

TEST(SixteenBitFloatsRoundAtEveryBoundary) {
  for (DType type : {DType::kFloat16, DType::kBFloat16}) {
    std::vector<float> values = Boundaries(Magnitudes(type));
    // Overflow on either side of each type's limit, and NaNs that rounding would carry into Inf or zero.
    for (uint32_t bits :
         {0x477FEFFFu, 0x477FF000u, 0x7F7F7FFFu, 0x7F7F8000u, 0x7F800000u, 0x7F800001u, 0x7FFFFFFFu, 1u}) {
      values.insert(values.end(), {Decode(DType::kFloat32, bits), Decode(DType::kFloat32, bits | 1u << 31)});
    }
    CheckMaskedScale(Vector(type, std::vector<float>(values.size(), 1)), Vector(DType::kFloat32, values), 1);
    // hc_post stores in pairs. Each token's gate lands in an even and an odd column.
    const int64_t tokens = values.size();
    const std::vector<float> ones(2 * tokens, 1), zeros(tokens);
    CheckHcPost(Tensor::Of(type, {tokens, 2}, ones), Tensor::Of(type, {tokens, 1, 2}, ones),
                Tensor::Of(DType::kFloat32, {tokens, 1}, values),
                Tensor::Of(DType::kFloat32, {tokens, 1, 1}, zeros));
  }
}

TEST(CodesRoundAtEveryBoundary) {
  for (DType type : {DType::kInt8, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8}) {
    std::vector<float> magnitudes = Magnitudes(type);
    for (int code = 0; !IsFloat8(type) && code < 1 << (BitsOf(type) - 1); ++code) magnitudes.push_back(code);
    // The largest magnitude is Q, so the scale is 1.
    std::vector<float> values = Boundaries(magnitudes);
    values.insert(values.end(), {0.0f, -0.0f, 1e-45f, -1e-30f});
    const Tensor x = Tensor::Of(DType::kFloat32, {1, static_cast<int64_t>(values.size())}, values);
    CheckDynamicQuant(x, x, {},
                      {false, false, type, true, QuantMode::kPerToken, LargestCode(DType::kHiFloat8)});
  }
}

// The row's scale is then NaN or Inf. Processors differ in the sign of a NaN that they make, but not in its
// code.
TEST(NanGetsTheLargestCode) {
  for (DType type : {DType::kInt8, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8}) {
    for (uint32_t bits : {0x7F800000u, 0xFF800000u, 0x7F800001u, 0xFF800001u, 0xFFC00000u, 0xFFFFFFFFu}) {
      Tensor x = Tensor::Of(DType::kFloat32, {1, 4}, {1, -1, 0, 0});
      x.SetBits(2, bits);
      CheckDynamicQuant(x, x, {},
                        {false, false, type, true, QuantMode::kPerToken, LargestCode(DType::kHiFloat8)});
    }
  }
}

// A nearly constant row's offset cancels only roughly, and leaves values far beyond the codes on both sides.
TEST(CodesSaturate) {
  std::vector<float> values;
  for (float value = 1e-3f; value < 1e26f; value *= 1.37f) {
    values.insert(values.end(), {value, value, -value, -value, value, std::nextafter(value, 0.0f)});
  }
  const Tensor x = Tensor::Of(DType::kFloat32, {static_cast<int64_t>(values.size() / 2), 2}, values);
  for (DType type : {DType::kInt8, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8}) {
    CheckDynamicQuant(x, x, {},
                      {false, false, type, false, QuantMode::kPerToken, LargestCode(DType::kHiFloat8)});
  }
}

}  // namespace ms_ops::testing
