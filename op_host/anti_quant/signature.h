// Generated from ms_ops/_ops/anti_quant/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct AntiQuantOptions {
  bool has_offset;
  bool transpose;
  int64_t group_size;
  bool int4;
  DType out_type;
  int64_t inverts;
};

struct AntiQuantCall {
  using Problem = struct AntiQuantProblem;
  TensorSpec x, scale, offset;
  AntiQuantOptions options;
  static std::vector<size_t> Updated() { return {}; }
  inline Shape YShape() const;  // In shapes.h.

  static const char* Name() { return "anti_quant"; }
  static DTypeRows Rows() {
    return Combine({{DType::kInt8, DType::kInt32, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2,
        DType::kHiFloat8}, FloatTypes(), FloatTypes()}, {0, 1, 1, 2});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("x", x);
    visitor.Input("scale", scale);
    visitor.Input("offset", offset);
    visitor.Attribute("has_offset", options.has_offset);
    visitor.Attribute("transpose", options.transpose);
    visitor.Attribute("group_size", options.group_size);
    visitor.Attribute("int4", options.int4);
    visitor.Attribute("out_type", options.out_type);
    visitor.Attribute("inverts", options.inverts);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedOption("group_size", options.group_size, options.group_size >= 0);
    verdict.NeedChoice("out_type", options.out_type, {1, 2, 0});
    verdict.NeedChoice("inverts", options.inverts, {0, 1, 2, 3});
    verdict.NeedDType("x", x, {DType::kInt8, DType::kInt32, DType::kInt4, DType::kFloat8E4M3,
        DType::kFloat8E5M2, DType::kHiFloat8});
    verdict.NeedDType("scale", scale, FloatTypes());
    if (options.has_offset) verdict.NeedDType("offset", offset, {scale.dtype});
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", StoredAs(options.out_type), YShape()}}};
  }
};

}  // namespace ms_ops
