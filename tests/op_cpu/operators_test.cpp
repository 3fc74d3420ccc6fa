// Every operator against the contract, on seeded random shapes, types, options and values.
#include <algorithm>

#include "contract.h"

namespace ms_ops::testing {

// Most cases are small. Some pass two of the kernels' largest tile.
static int64_t AnyBudget() { return OneIn(5) ? 40000 : 3000; }

static Shape AnyMatrices(bool even) {
  const int64_t budget = AnyBudget(), batches = Pick({1, 1, 2, 3, 23});
  int64_t columns = AnyLength(budget / batches), rows = AnyLength(budget / batches / (columns + 1) + 2);
  if (OneIn(4)) std::swap(rows, columns);
  return {OneIn(50) ? 0 : batches, rows, even ? columns + columns % 2 : columns};
}

TEST(DynamicQuantFollowsTheContract) {
  for (int i = 0; i < 600; ++i) {
    const QuantMode mode = Pick({QuantMode::kPerToken, QuantMode::kPerTensor, QuantMode::kPerChannel});
    const bool has_smooth = OneIn(2), has_group = has_smooth && mode != QuantMode::kPerChannel && OneIn(2);
    const DynamicQuantOptions options{has_smooth, has_group, AnyCode(),
                                      OneIn(2),   mode,      Pick({32768.0f, 15.0f, 0.3f})};
    const Shape shape = AnyMatrices(options.code_type == DType::kInt4);
    Shape smooth_shape = {shape[mode == QuantMode::kPerChannel ? 1 : 2]};
    std::vector<int64_t> ends;
    if (has_group) {
      ends = {shape[0] * shape[1]};
      for (int64_t more = Between(0, 5); more > 0; --more) ends.push_back(Between(0, ends[0]));
      std::sort(ends.begin(), ends.end());
      smooth_shape = {static_cast<int64_t>(ends.size()), shape[2]};
    }
    CheckDynamicQuant(Tensor::Random(AnyFloat(), shape), Tensor::Random(AnyFloat(), smooth_shape), ends,
                      options);
  }
}

TEST(LongRowsAreScannedWhileTheOneBeforeIsEncoded) {
  for (int i = 0; i < 60; ++i) {
    const Tensor x = Tensor::Random(AnyFloat(), {Between(2, 5), 32 * Between(65, 300) + Pick({0, 0, 2})});
    CheckDynamicQuant(
        x, x, {}, {false, false, AnyCode(), OneIn(2), QuantMode::kPerToken, LargestCode(DType::kHiFloat8)});
  }
}

TEST(OneExtremeIsFoundAtEveryPlaceInARowOrColumn) {
  for (DType type : {DType::kFloat32, DType::kFloat16, DType::kBFloat16}) {
    for (int64_t size : {3, 7, 9, 17, 33, 67, 131}) {
      std::vector<float> values(size * size, 1);
      for (int64_t i = 0; i < size; ++i) values[i * size + i] = i % 2 ? -3 - i : 3 + i;
      const Tensor x = Tensor::Of(type, {size, size}, values);
      for (QuantMode mode : {QuantMode::kPerToken, QuantMode::kPerChannel}) {
        for (bool symmetric : {false, true})
          CheckDynamicQuant(x, x, {}, {false, false, DType::kInt8, symmetric, mode, 0});
      }
    }
  }
}

static void CheckAnyDequantize(const Shape& shape, const Tensor& lo, const Tensor& hi) {
  CheckDequantize(Tensor::Random(Pick({DType::kInt8, DType::kUInt8, DType::kInt32}), shape), lo, hi,
                  {Pick({DequantizeMode::kMinCombined, DequantizeMode::kMinFirst, DequantizeMode::kScaled}),
                   Pick({Convention::kCann, Convention::kTensorFlow}), AnyFloat()});
}

TEST(DequantizeFollowsTheContract) {
  for (int i = 0; i < 400; ++i) {
    Shape shape(Between(0, kMaxRank));
    int64_t budget = AnyBudget();
    for (size_t place = 1; place <= shape.size(); ++place) {
      const int64_t extent = shape[shape.size() - place] = OneIn(3) ? Between(1, 3) : AnyLength(budget);
      budget /= std::max<int64_t>(extent, 1);
    }
    const auto any_range = [&] {
      Shape range(shape.begin() + (OneIn(3) ? Between(0, shape.size()) : 0), shape.end());
      for (int64_t& extent : range) extent = OneIn(2) ? 1 : extent;
      return range;
    };
    const Tensor lo = Tensor::Random(DType::kFloat32, any_range());
    const Tensor hi =
        OneIn(10) ? lo : Tensor::Random(DType::kFloat32, OneIn(2) ? lo.spec().shape : any_range());
    CheckAnyDequantize(shape, lo, hi);
  }
}

static std::vector<float> Plus(std::vector<float> values, float addend) {
  for (float& value : values) value += addend;
  return values;
}

TEST(OneBoundIsByRowAndTheOtherByColumn) {
  for (int i = 0; i < 150; ++i) {
    const Shape shape = i < 20 ? Shape{1, 8, 67} : AnyMatrices(false);  // Its last span is under a block.
    Tensor lo = Tensor::Random(DType::kFloat32, {OneIn(2) ? shape[0] : 1, shape[1], 1});
    Tensor hi = Tensor::Random(DType::kFloat32, {OneIn(2) ? shape[0] : 1, 1, shape[2]});
    if (lo.count() > 0 && hi.count() > 0)
      hi.SetBits(Between(0, hi.count() - 1), lo.Bits(0));  // A width of 0.
    if (OneIn(2)) std::swap(lo, hi);
    if (OneIn(2)) hi = Tensor::Of(DType::kFloat32, hi.spec().shape, Plus(hi.Values(), 20));  // Mostly wide.
    CheckAnyDequantize(shape, lo, hi);
  }
}

// Wide ranges take a shorter way. These lie on either side of each of its limits.
TEST(CrossedBoundsAreExactAtAnyWidth) {
  constexpr int kSide = 33;
  const auto from = [](Shape shape, float first, float step) {
    std::vector<float> values;
    for (int i = 0; i < kSide; ++i) values.push_back(first + step * i);
    return Tensor::Of(DType::kFloat32, shape, values);
  };
  const auto check = [&](float lo, float hi, float step) {
    const Shape rows = {kSide, 1}, columns = {kSide};
    for (Convention convention : {Convention::kCann, Convention::kTensorFlow}) {
      const bool is_low_by_row = OneIn(2);
      CheckDequantize(Tensor::Random(Pick({DType::kInt8, DType::kUInt8, DType::kInt32}), {kSide, kSide}),
                      from(is_low_by_row ? rows : columns, lo, step),
                      from(is_low_by_row ? columns : rows, hi, step),
                      {DequantizeMode::kMinFirst, convention, DType::kFloat32});
    }
  };
  for (float unit : {0x1p-149f, 0x1p-140f, 1.0f, 0x1p103f}) {
    for (float lo : {-0x1p22f, -3000001.0f, -100.0f, -32.0f, 0.0f, 77.0f, 3000001.0f, 0x1p22f}) {
      for (float gap : {0, 1, 50, 100, 150, 223, 300, 478, 520})
        check(lo * unit, (lo + 32 + gap) * unit, unit);
    }
  }
  // With a width of 255, lo itself is rounded.
  for (float lo : {-100.5f, -0.5f, 0.5f, 3.5f}) check(lo, lo + 255, 1);
}

// From 32768 values on, spans are longer.
TEST(ManyShortRowsAreJoined) {
  for (int64_t columns : {1, 31, 32, 33, 67, 373, 511}) {
    const int64_t rows = Between(33000, 36000) / columns + 1;
    const Tensor by_row = Tensor::Random(DType::kFloat32, {rows, 1});
    const Tensor by_column = Tensor::Random(DType::kFloat32, {columns});
    CheckAnyDequantize({rows, columns}, by_column, Tensor::Random(DType::kFloat32, {columns}));
    CheckAnyDequantize({rows, columns}, by_row, by_column);
    const Tensor x = Tensor::Random(AnyFloat(), {rows, columns});
    for (DType code : {DType::kInt8, DType::kHiFloat8}) {
      CheckDynamicQuant(x, by_column, {},
                        {true, false, code, false, QuantMode::kPerTensor, LargestCode(DType::kHiFloat8)});
      CheckDynamicQuant(x, Tensor::Random(AnyFloat(), {rows}), {},
                        {true, false, code, false, QuantMode::kPerChannel, LargestCode(DType::kHiFloat8)});
    }
  }
}

TEST(MinFirstRoundsTiesAwayFromZero) {
  std::vector<float> lo, hi;  // With a range of 255 the step is 1, and lo itself is rounded.
  for (float value :
       {-2.5f, -1.5f, -0.5f, -0.49999997f, -0.25f, 0.49999997f, 0.5f, 1.5f, 2.5f, 4194304.5f, 8388609.0f}) {
    lo.push_back(value);
    hi.push_back(value + 255);
  }
  const Shape shape = {static_cast<int64_t>(lo.size())};
  for (Convention convention : {Convention::kCann, Convention::kTensorFlow}) {
    CheckDequantize(Tensor::Random(DType::kInt8, shape), Tensor::Of(DType::kFloat32, shape, lo),
                    Tensor::Of(DType::kFloat32, shape, hi),
                    {DequantizeMode::kMinFirst, convention, DType::kFloat32});
  }
}

TEST(MaskedScaleFollowsTheContract) {
  for (int i = 0; i < 200; ++i) {
    const Shape shape = {i < 100 ? i : AnyLength(AnyBudget())};
    const DType mask_type = OneIn(2) ? AnyFloat() : Pick({DType::kBool, DType::kUInt8, DType::kInt8});
    CheckMaskedScale(Tensor::Random(AnyFloat(), shape), Tensor::Random(mask_type, shape),
                     Pick({1.1f, -3e-5f, 0.0f}));
  }
}

TEST(AntiQuantFollowsTheContract) {
  for (int i = 0; i < 600; ++i) {
    const DType code_type = AnyCode(), scale_type = AnyFloat();
    AntiQuantOptions options{OneIn(2), OneIn(2), 0, code_type == DType::kInt4, AnyFloat(), 0};
    const Shape shape = AnyMatrices(options.int4);
    const int64_t depth = shape[options.transpose ? 2 : 1], channels = shape[options.transpose ? 1 : 2];
    Shape scale_shape = Pick({Shape{1}, Shape{channels}});
    if (OneIn(4)) {
      options.inverts = Between(1, 3);
      scale_shape = QuantScaleShape(shape, static_cast<QuantMode>(options.inverts));
    } else if (!OneIn(4)) {
      options.group_size = std::max<int64_t>(1, AnyLength(depth));
      const int64_t groups = (depth + options.group_size - 1) / options.group_size;
      scale_shape = options.transpose ? Shape{channels, groups} : Shape{groups, channels};
      if (OneIn(2)) scale_shape.insert(scale_shape.begin(), shape[0]);
    }
    CheckAntiQuant(Tensor::Random(code_type, shape), Tensor::Random(scale_type, scale_shape),
                   Tensor::Random(scale_type, scale_shape), options);
  }
}

TEST(HcPostFollowsTheContract) {
  for (int i = 0; i < 200; ++i) {
    const DType value_type = AnyFloat(), gate_type = AnyFloat();
    const int64_t n = i % 2 ? 4 : i / 2 % kMaxStreams + 1, budget = AnyBudget() / n,
                  columns = AnyLength(budget);
    const int64_t tokens = AnyLength(budget / (columns + n) + 2);
    CheckHcPost(Tensor::Random(value_type, {tokens, columns}),
                Tensor::Random(value_type, {tokens, n, columns}), Tensor::Random(gate_type, {tokens, n}),
                Tensor::Random(gate_type, {tokens, n, n}));
  }
}

// Long rows of whole cache lines may be streamed, and their stripes then move with the output's alignment.
TEST(HcPostStreamsRowsOfWholeCacheLines) {
  for (int i = 0; i < 100; ++i) {
    const DType type = AnyFloat();
    const int64_t n = Between(1, kMaxStreams), tokens = Between(1, 4);
    const int64_t columns = Between(1, 128) * 512 / BitsOf(type);
    CheckHcPost(Tensor::Random(type, {tokens, columns}), Tensor::Random(type, {tokens, n, columns}),
                Tensor::Random(type, {tokens, n}), Tensor::Random(type, {tokens, n, n}));
  }
}

}  // namespace ms_ops::testing
