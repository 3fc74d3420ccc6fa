// quant_matmul against its bounds, on every instruction set. Each must give the same bits at any thread
// count.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "harness.h"

namespace ms_ops::testing {
namespace {

// Random, or by turns all of the greatest magnitude, which is where a sum would overflow.
Tensor AnyCodes(DType type, const Shape& shape) {
  Tensor codes = Tensor::Random(type, shape);
  const uint32_t top = 1u << (BitsOf(type) - 1), extreme = Pick({top, top - 1});
  for (int64_t i = 0, count = OneIn(3) ? codes.count() : 0; i < count; ++i) codes.SetBits(i, extreme);
  return codes;
}

Tensor AnyFloats(DType type, const Shape& shape, float magnitude) {
  std::vector<float> values(CountOf(shape), -magnitude * 0.99999f);
  for (size_t i = 0, count = OneIn(4) ? 0 : values.size(); i < count; ++i) {
    values[i] = Between(-1000, 1000) * magnitude / 1000 / Pick({1, 1, 300});
  }
  return Tensor::Of(type, shape, values);
}

struct Call {
  QuantMatmulProblem p;
  Tensor x, weight, scale, offset, bias, token_scale, ends, smooth_scales;

  Tensor Run(const cpu::InstructionSet& set, const cpu::Schedule& schedule) const {
    const Tensor y(p.out_type, {p.rows, p.channels});
    set.kernels->quant_matmul(schedule, p, x.data(), weight.data(), scale.data(), offset.data(), bias.data(),
                              token_scale.floats(), ends.data(), smooth_scales.floats(), y.data());
    CHECK(y.MarginsAreIntact());
    return y;
  }
};

// A token of a 4-bit scheme, which has a kernel of its own, or anything.
Call AnyCall(bool decodes) {
  const DType x_type = OneIn(2) ? DType::kInt8 : AnyFloat();
  const DType code_type = decodes || OneIn(2) ? DType::kInt4 : DType::kInt8;
  const int64_t rows = decodes ? 1 : OneIn(2) ? Between(0, 5) : OneIn(12) ? 270 : Between(6, 40);
  const int64_t channels = AnyLength(rows > 40 ? 14 : 110), experts = Pick({1, 1, 1, 4});
  int64_t depth =
      AnyLength(std::min<int64_t>(20000, (decodes ? 600000 : 150000) / (rows + 2) / (channels + 1)));
  depth += code_type == DType::kInt4 && depth % 2;
  const int64_t size =
      decodes ? 32 : Pick<int64_t>({0, 0, 0, 1, 3, 6, 8, 16, 32, 32, 40, 48, 64, 128, 700, 1536});
  Shape of_channels = {experts, channels};
  const QuantMatmulOptions options{OneIn(2),
                                   OneIn(2),
                                   x_type == DType::kInt8 && OneIn(2),
                                   true,
                                   x_type != DType::kInt8 && OneIn(3),
                                   size,
                                   code_type == DType::kInt4,
                                   AnyFloat()};
  const Shape scales = size ? Shape{experts, channels, (depth + size - 1) / size} : of_channels;
  const DType scale_type = AnyFloat();
  std::vector<int64_t> ends(experts, rows);
  for (int64_t e = 1; e < experts; ++e) ends[e] = Between(0, rows);
  std::sort(ends.begin(), ends.end());
  Call call{{},
            x_type == DType::kInt8 ? AnyCodes(x_type, {rows, depth})
                                   : AnyFloats(x_type, {rows, depth}, Pick({1e-3f, 4.0f})),
            AnyCodes(code_type, {experts, channels, depth}),
            AnyFloats(scale_type, scales, 1e-4f),
            AnyFloats(scale_type, scales, 9),
            AnyFloats(AnyFloat(), of_channels, 1e-3f),
            AnyFloats(DType::kFloat32, {rows}, 0.1f),
            Tensor(DType::kInt32, {experts}),
            AnyFloats(DType::kFloat32, {experts, depth}, 2)};
  for (int64_t e = 0; e < experts; ++e) call.ends.SetBits(e, ends[e]);
  const QuantMatmulCall specs{call.x.spec(),      call.weight.spec(),        call.scale.spec(),
                              call.offset.spec(), call.bias.spec(),          call.token_scale.spec(),
                              call.ends.spec(),   call.smooth_scales.spec(), options};
  CHECK(Describe(specs, &call.p).empty());
  return call;
}

// Replaces the values by their codes, and returns their scale.
float Quantize(float* values, const float* factors, int64_t count) {
  float scale = 0x1p-126f;
  for (int64_t k = 0; k < count; ++k) scale = std::max(scale, std::abs(values[k] *= factors[k]) / 127);
  for (int64_t k = 0; k < count; ++k) values[k] = std::nearbyint(values[k] * (1 / scale));
  return scale;
}

// The least and the most that each element of y may be.
std::vector<std::pair<float, float>> Bounds(const Call& call) {
  const QuantMatmulProblem& p = call.p;
  std::vector<float> x = call.x.Values();
  const std::vector<float> factors = call.smooth_scales.Values(), codes = call.weight.Values(),
                           scales = call.scale.Values(), offsets = call.offset.Values(),
                           biases = call.bias.Values(), tokens = call.token_scale.Values(),
                           ends = call.ends.Values();
  const auto stored = [&](double value) { return Decode(p.out_type, Encode(p.out_type, value)); };
  std::vector<std::pair<float, float>> bounds;
  for (int64_t row = 0; row < p.rows; ++row) {
    const int64_t expert = std::upper_bound(ends.begin(), ends.end(), row) - ends.begin();
    float token = p.has_token_scale ? tokens[row] : 1;
    if (p.has_smooth) token = Quantize(x.data() + row * p.depth, factors.data() + expert * p.depth, p.depth);
    for (int64_t channel = expert * p.channels; channel < (expert + 1) * p.channels; ++channel) {
      double code_sum = 0, sum = 0, weights = 0, peak = 0;
      for (int64_t k = 0; k < p.depth; ++k) {
        const int64_t group = channel * p.groups + k / p.group_size;
        const double value = x[row * p.depth + k], code = codes[channel * p.depth + k];
        const double offset = p.has_offset ? offsets[group] : 0;
        code_sum += value * code;
        sum += value * (code + offset) * scales[group];
        weights += (std::abs(code) + std::abs(offset)) * std::abs(scales[group]);
        peak = std::max(peak, std::abs(value));
      }
      const float bias = p.has_bias ? biases[channel] : 0;
      double y = sum * token + bias;
      double slack = p.HasInt8Rows() ? 0x1p-18 * 128 * std::abs(token) * weights : 0x1p-14 * peak * weights;
      if (p.HasInt8Rows() && p.groups == 1 && !p.has_offset) {
        y = static_cast<float>(code_sum) * scales[channel] * token + bias;
        slack = 0;
      }
      bounds.emplace_back(stored(y - slack), stored(y + slack));
    }
  }
  return bounds;
}

}  // namespace

TEST(QuantMatmulFollowsTheContract) {
  for (int i = 0; i < 640; ++i) {
    const Call call = AnyCall(i >= 500);
    const auto bounds = Bounds(call);
    for (const cpu::InstructionSet& set : InstructionSets()) {
      const std::string label = set.name + Label({&call.x, &call.weight, &call.scale});
      const std::vector<float> y = call.Run(set, {1, 1 << 17, false}).Values();
      for (size_t at = 0; at < y.size(); ++at) {
        if (!(bounds[at].first <= y[at] && y[at] <= bounds[at].second))
          Fail(label + " at " + std::to_string(at));
      }
      if (call.Run(set, {static_cast<int>(Between(2, 5)), 64, false}).Values() != y)
        Fail(label + " on threads");
    }
  }
}

}  // namespace ms_ops::testing
