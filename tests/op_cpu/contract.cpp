#include "contract.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace ms_ops::testing {
namespace {

float Maximum(float a, float b) { return std::isnan(a) || a > b ? a : b; }

template <typename Call>
typename Call::Problem Described(const Call& call) {
  typename Call::Problem problem{};
  const std::string error = Describe(call, &problem);
  if (!error.empty()) Fail(error);
  return problem;
}

// The index into `range` of element `index` of `shape`.
int64_t BroadcastIndex(int64_t index, const Shape& shape, const Shape& range) {
  int64_t result = 0, stride = 1;
  for (size_t place = 1; place <= range.size(); ++place) {
    const int64_t extent = shape[shape.size() - place], own = range[range.size() - place];
    result += (own == 1 ? 0 : index % extent) * stride;
    stride *= own;
    index /= extent;
  }
  return result;
}

// Which element of anti_quant's scale applies to a value, from the shapes and options alone.
int64_t ScaleIndex(int64_t index, Shape shape, const Shape& scale, const AntiQuantOptions& options) {
  if (CountOf(scale) == 1) return 0;
  shape.back() *= options.int4 ? 2 : 1;
  const int64_t columns = shape.back(), rows = shape[shape.size() - 2];
  const int64_t batch = index / columns / rows, row = index / columns % rows, column = index % columns;
  if (options.inverts == static_cast<int>(QuantMode::kPerToken)) return batch * rows + row;
  if (options.inverts == static_cast<int>(QuantMode::kPerChannel)) return batch * columns + column;
  if (scale.size() == 1) return options.transpose ? row : column;
  const int64_t scale_row = options.transpose ? row : row / options.group_size;
  const int64_t scale_column = options.transpose ? column / options.group_size : column;
  return ((scale.size() == 3 ? batch : 0) * scale[scale.size() - 2] + scale_row) * scale.back() +
         scale_column;
}

// The largest code, as the operator's page gives it.
float CodeMax(const DynamicQuantOptions& options) {
  const std::map<DType, float> largest = {{DType::kInt8, 127},
                                          {DType::kInt4, 7},
                                          {DType::kFloat8E4M3, 448},
                                          {DType::kFloat8E5M2, 57344},
                                          {DType::kHiFloat8, options.dtype_max}};
  return largest.at(options.code_type);
}

float Dequantized(float x, float lo, float hi, DType type, const DequantizeOptions& options) {
  const double lowest = type == DType::kUInt8 ? 0 : type == DType::kInt8 ? INT8_MIN : INT32_MIN;
  const double highest = type == DType::kUInt8 ? UINT8_MAX : -lowest - 1;
  const float b = -lowest, r = hi - lo, d = r / static_cast<float>(highest - lowest);
  const bool tensorflow = options.convention == Convention::kTensorFlow;
  if (options.mode == DequantizeMode::kScaled) {
    const float step = hi / static_cast<float>(highest);
    return x * (tensorflow && lowest < 0 ? Maximum(lo / static_cast<float>(lowest), step) : step);
  }
  if (options.mode == DequantizeMode::kMinFirst) {
    if (r == 0) return lo;
    if (tensorflow) return x * d + (std::round(lo / d) * d + b * d);
    if (type != DType::kInt32) return (x + (b - std::round(lo * -255 / r))) * d;
  }
  return (x + b) * d + lo;
}

}  // namespace

void CheckDynamicQuant(const Tensor& x, const Tensor& smooth_scales, const std::vector<int64_t>& group_ends,
                       const DynamicQuantOptions& options) {
  Tensor group_index(Pick({DType::kInt32, DType::kInt64}), {static_cast<int64_t>(group_ends.size())});
  for (size_t e = 0; e < group_ends.size(); ++e) group_index.SetBits(e, group_ends[e]);
  const auto p = Described(DynamicQuantCall{x.spec(), smooth_scales.spec(), group_index.spec(), options});
  const bool per_channel = p.mode == QuantMode::kPerChannel;
  const int64_t scales = CountOf(QuantScaleShape(x.spec().shape, p.mode));
  const auto scale_of = [&](int64_t i) {
    const int64_t row = i / p.columns;
    return per_channel ? row / p.rows * p.columns + i % p.columns : p.mode == QuantMode::kPerToken ? row : 0;
  };

  std::vector<float> v = x.Values(), scale(scales), offset(scales);
  std::vector<float> high(scales, v.empty() ? 0 : -INFINITY), low(scales, v.empty() ? 0 : INFINITY);
  const std::vector<float> factors = smooth_scales.Values();
  for (int64_t i = 0; i < x.count(); ++i) {
    const int64_t row = i / p.columns, s = scale_of(i);
    const int64_t expert = std::upper_bound(group_ends.begin(), group_ends.end(), row) - group_ends.begin();
    if (p.has_smooth) v[i] *= factors[per_channel ? row % p.rows : expert * p.columns + i % p.columns];
    high[s] = Maximum(high[s], v[i]);
    low[s] = -Maximum(-low[s], -v[i]);
  }
  const float code_max = CodeMax(options), code_range = 2 * code_max + !IsFloat8(options.code_type);
  for (int64_t s = 0; s < scales; ++s) {
    scale[s] = p.symmetric ? Maximum(Maximum(high[s], -low[s]) / code_max, 0x1p-126f)
                           : Maximum((high[s] - low[s]) / code_range, 1e-12f);
    offset[s] = p.symmetric ? 0 : code_max - high[s] / scale[s];
  }
  for (int64_t i = 0; i < x.count(); ++i) v[i] = v[i] * (1 / scale[scale_of(i)]) + offset[scale_of(i)];

  const Outputs expected = {Tensor::Of(p.code_type, {x.count()}, v),
                            Tensor::Of(DType::kFloat32, {scales}, scale),
                            Tensor::Of(DType::kFloat32, {scales}, offset)};
  ExpectEverywhere(Label({&x, &smooth_scales, &expected[0], &expected[1]}), expected,
                   [&](const auto& kernels, const auto& schedule, const Outputs& out) {
                     kernels.dynamic_quant(schedule, p, x.data(),
                                           p.has_smooth ? smooth_scales.data() : nullptr,
                                           p.has_group ? group_index.data() : nullptr, out[0].data(),
                                           out[1].floats(), out[2].floats());
                   });
}

void CheckDequantize(const Tensor& x, const Tensor& min_range, const Tensor& max_range,
                     const DequantizeOptions& options) {
  const auto p = Described(DequantizeCall{x.spec(), min_range.spec(), max_range.spec(), options});
  const Shape shape = x.spec().shape, min_shape = min_range.spec().shape, max_shape = max_range.spec().shape;
  const std::vector<float> lo = min_range.Values(), hi = max_range.Values();
  std::vector<float> y = x.Values();
  for (int64_t i = 0; i < x.count(); ++i) {
    y[i] = Dequantized(y[i], lo[BroadcastIndex(i, shape, min_shape)], hi[BroadcastIndex(i, shape, max_shape)],
                       x.type(), options);
  }
  ExpectEverywhere(Label({&x, &min_range, &max_range}), {Tensor::Of(p.out_type, shape, y)},
                   [&](const auto& kernels, const auto& schedule, const Outputs& out) {
                     kernels.dequantize(schedule, p, x.data(), min_range.floats(), max_range.floats(),
                                        out[0].data());
                   });
}

void CheckMaskedScale(const Tensor& x, const Tensor& mask, float scale) {
  const auto p = Described(MaskedScaleCall{x.spec(), mask.spec(), {scale}});
  const std::vector<float> factors = mask.Values();
  std::vector<float> y = x.Values();
  for (int64_t i = 0; i < x.count(); ++i) y[i] = (y[i] * factors[i]) * scale;
  ExpectEverywhere(Label({&x, &mask}), {Tensor::Of(x.type(), {x.count()}, y)},
                   [&](const auto& kernels, const auto& schedule, const Outputs& out) {
                     kernels.masked_scale(schedule, p, x.data(), mask.data(), out[0].data());
                   });
}

void CheckAntiQuant(const Tensor& x, const Tensor& scale, const Tensor& offset,
                    const AntiQuantOptions& options) {
  const auto p = Described(AntiQuantCall{x.spec(), scale.spec(), offset.spec(), options});
  const Shape shape = x.spec().shape, scale_shape = scale.spec().shape;
  const std::vector<float> scales = scale.Values(), offsets = offset.Values();
  std::vector<float> y = x.Values();
  for (int64_t i = 0; i < x.count(); ++i) {
    const int64_t s = ScaleIndex(i, shape, scale_shape, options);
    y[i] = (!options.has_offset ? y[i] : options.inverts ? y[i] - offsets[s] : y[i] + offsets[s]) * scales[s];
  }
  ExpectEverywhere(Label({&x, &scale}) + "in groups of " + std::to_string(p.group_size),
                   {Tensor::Of(p.out_type, {x.count()}, y)},
                   [&](const auto& kernels, const auto& schedule, const Outputs& out) {
                     kernels.anti_quant(schedule, p, x.data(), scale.data(),
                                        p.has_offset ? offset.data() : nullptr, out[0].data());
                   });
}

void CheckHcPost(const Tensor& x, const Tensor& residual, const Tensor& post, const Tensor& comb) {
  const auto p = Described(HcPostCall{x.spec(), residual.spec(), post.spec(), comb.spec()});
  const std::vector<float> xs = x.Values(), residuals = residual.Values(), posts = post.Values(),
                           combs = comb.Values();
  const auto summed = [&](bool fused) {
    std::vector<float> y;
    for (int64_t t = 0, n = p.streams; t < p.tokens; ++t) {
      for (int64_t j = 0; j < n; ++j) {
        for (int64_t d = 0; d < p.columns; ++d) {
          float sum = posts[t * n + j] * xs[t * p.columns + d];
          for (int64_t i = 0; i < n; ++i) {
            const float weight = combs[(t * n + i) * n + j], value = residuals[(t * n + i) * p.columns + d];
            sum = fused ? std::fma(weight, value, sum) : sum + weight * value;
          }
          y.push_back(sum);
        }
      }
    }
    return Outputs{Tensor::Of(x.type(), {residual.count()}, y)};
  };
  const Launch launch = [&](const auto& kernels, const auto& schedule, const Outputs& out) {
    kernels.hc_post(schedule, p, x.data(), residual.data(), post.data(), comb.data(), out[0].data());
  };
  // A call may fuse its multiplies and adds or not, but every instruction set and schedule must choose alike.
  const Outputs fused = summed(true);
  ExpectEverywhere(Label({&residual, &comb}), GivesOnOneSet(fused, launch) ? fused : summed(false), launch);
}

}  // namespace ms_ops::testing
