// Generated from ms_ops/_ops/dequantize/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

enum class DequantizeMode : int32_t {kMinCombined = 0, kMinFirst = 1, kScaled = 2};

enum class Convention : int32_t {kCann = 0, kTensorFlow = 1};

struct DequantizeOptions {
  DequantizeMode mode;
  Convention convention;
  DType out_type;
};

struct DequantizeCall {
  using Problem = struct DequantizeProblem;
  TensorSpec x, min_range, max_range;
  DequantizeOptions options;
  static std::vector<size_t> Updated() { return {}; }

  static const char* Name() { return "dequantize"; }
  static DTypeRows Rows() {
    return Combine({{DType::kInt8, DType::kUInt8, DType::kInt32}, {DType::kFloat32}, FloatTypes()}, {0, 1, 1,
        2});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("min_range", min_range);
    visitor.Input("max_range", max_range);
    visitor.Attribute("mode", options.mode);
    visitor.Attribute("convention", options.convention);
    visitor.Attribute("out_type", options.out_type);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedChoice("mode", options.mode, {0, 1, 2});
    verdict.NeedChoice("convention", options.convention, {0, 1});
    verdict.NeedChoice("out_type", options.out_type, {1, 2, 0});
    verdict.NeedDType("x", x, {DType::kInt8, DType::kUInt8, DType::kInt32});
    verdict.NeedDType("min_range", min_range, {DType::kFloat32});
    verdict.NeedDType("max_range", max_range, {DType::kFloat32});
    verdict.NeedRank("x", x, 0, 8);
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", StoredAs(options.out_type), x.shape}}};
  }
};

}  // namespace ms_ops
