// Generated from ms_ops/_ops/cache_attention/declaration.py by `python -m ms_ops._tools.generate`.
// clang-format off
#pragma once

#include "../common/signature.h"

namespace ms_ops {

struct CacheAttentionOptions {
  bool has_key;
  bool has_value;
  bool has_rotary;
  bool int4;
  bool has_scale;
  float scale;
};

struct CacheAttentionCall {
  using Problem = struct CacheAttentionProblem;
  TensorSpec query, key, value, positions, key_codes, key_scale, key_offset, value_codes, value_scale,
      value_offset, rotary;
  CacheAttentionOptions options;
  static std::vector<size_t> Updated() { return {4, 5, 6, 7, 8, 9}; }
  inline Shape YShape() const;  // In shapes.h.

  static const char* Name() { return "cache_attention"; }
  static DTypeRows Rows() {
    return Combine({FloatTypes(), FloatTypes(), FloatTypes(), {DType::kInt32, DType::kInt64}, {DType::kInt8},
        {DType::kFloat32}}, {0, 1, 2, 3, 4, 5, 5, 4, 5, 5, 5, 0});
  }
  template <typename Visitor>
  void Visit(Visitor&& visitor) {
    visitor.Input("query", query);
    visitor.Input("key", key);
    visitor.Input("value", value);
    visitor.Input("positions", positions);
    visitor.Input("key_codes", key_codes);
    visitor.Input("key_scale", key_scale);
    visitor.Input("key_offset", key_offset);
    visitor.Input("value_codes", value_codes);
    visitor.Input("value_scale", value_scale);
    visitor.Input("value_offset", value_offset);
    visitor.Input("rotary", rotary);
    visitor.Attribute("has_key", options.has_key);
    visitor.Attribute("has_value", options.has_value);
    visitor.Attribute("has_rotary", options.has_rotary);
    visitor.Attribute("int4", options.int4);
    visitor.Attribute("has_scale", options.has_scale);
    visitor.Attribute("scale", options.scale);
  }
  Verdict Check(Verdict verdict = Verdict(Name())) const {
    verdict.NeedDType("query", query, FloatTypes());
    if (options.has_key) verdict.NeedDType("key", key, FloatTypes());
    if (options.has_value) verdict.NeedDType("value", value, FloatTypes());
    verdict.NeedDType("positions", positions, {DType::kInt32, DType::kInt64});
    verdict.NeedDType("key_codes", key_codes, {DType::kInt8});
    verdict.NeedDType("key_scale", key_scale, {DType::kFloat32});
    verdict.NeedDType("key_offset", key_offset, {DType::kFloat32});
    verdict.NeedDType("value_codes", value_codes, {DType::kInt8});
    verdict.NeedDType("value_scale", value_scale, {DType::kFloat32});
    verdict.NeedDType("value_offset", value_offset, {DType::kFloat32});
    if (options.has_rotary) verdict.NeedDType("rotary", rotary, {DType::kFloat32});
    verdict.NeedRank("key_codes", key_codes, 4, 4);
    verdict.NeedRank("key_scale", key_scale, 4, 4);
    verdict.NeedShape("key_scale", key_scale, {key_codes.FromEnd(4), key_codes.FromEnd(3),
        key_codes.FromEnd(2), key_scale.FromEnd(1)}, "groups for each head of key_codes");
    verdict.NeedShape("key_offset", key_offset, {key_codes.FromEnd(4), key_codes.FromEnd(3),
        key_codes.FromEnd(2), key_scale.FromEnd(1)}, "the shape of key_scale");
    verdict.NeedShape("value_codes", value_codes, {key_codes.FromEnd(4), key_codes.FromEnd(3),
        key_codes.FromEnd(2), key_codes.FromEnd(1)}, "the shape of key_codes");
    verdict.NeedShape("value_scale", value_scale, {key_codes.FromEnd(4), key_codes.FromEnd(3),
        key_codes.FromEnd(2), key_scale.FromEnd(1)}, "the shape of key_scale");
    verdict.NeedShape("value_offset", value_offset, {key_codes.FromEnd(4), key_codes.FromEnd(3),
        key_codes.FromEnd(2), key_scale.FromEnd(1)}, "the shape of key_scale");
    return verdict;
  }
  std::array<OutputSpec, 1> Outputs() const {
    return {{{"y", query.dtype, YShape()}}};
  }
};

}  // namespace ms_ops
