// The shape rules of cache_attention.
#pragma once

#include <cmath>

#include "../../op_kernel/cache_attention/layout.h"
#include "signature.h"

namespace ms_ops {

constexpr int kMostHeadDim = 1024, kMostHeadGroups = 32;  // More would not fit 910B's UB.

struct CacheAttentionProblem : cache_attention::Layout {
  DType query_type, key_type, value_type, position_type;
};

inline int64_t HeadDimOf(const CacheAttentionCall& call) {
  const int64_t stored = call.key_codes.FromEnd(1);
  return call.options.int4 && stored > 0 ? 2 * stored : stored;
}

inline Shape CacheAttentionCall::YShape() const {
  if (options.has_key) return query.shape;
  const int64_t width = query.FromEnd(1), heads = key_codes.FromEnd(3), head_dim = HeadDimOf(*this);
  const bool is_known = width >= 0 && heads >= 0 && head_dim >= 0;
  return WithTail(query.shape, 1, {is_known ? Larger(0, width - 2 * heads * head_dim) : kUnknownDim});
}

inline void CheckCache(const CacheAttentionCall& call, Verdict& verdict) {
  const int64_t head_dim = HeadDimOf(call), groups = call.key_scale.FromEnd(1);
  if (head_dim == 0 || head_dim > kMostHeadDim || call.key_codes.FromEnd(3) == 0) {
    verdict.RefuseShape("key_codes", call.key_codes,
                        "hold heads of 1 to " + std::to_string(kMostHeadDim) + " values");
  }
  if (groups == 0 || groups > kMostHeadGroups || call.key_codes.FromEnd(1) % groups != 0) {
    verdict.RefuseShape("key_scale", call.key_scale,
                        "cut a head into 1 to " + std::to_string(kMostHeadGroups) + " groups of whole bytes");
  }
  if (!call.options.has_rotary) return;
  verdict.NeedShape("rotary", call.rotary, {call.key_codes.FromEnd(2), 2, head_dim},
                    "the cosines and the sines of each position");
  if (head_dim % 2 != 0) verdict.RefuseShape("rotary", call.rotary, "have an even last axis");
}

inline void DescribeSeparate(const CacheAttentionCall& call, Verdict& verdict, cache_attention::Layout& p) {
  const int64_t query_heads = call.query.FromEnd(3), span = p.tokens * p.head_dim;
  verdict.NeedRank("query", call.query, 4, 4);
  verdict.NeedShape("query", call.query, {p.batch, query_heads, p.tokens, p.head_dim},
                    "heads for each position");
  verdict.NeedShape("key", call.key, {p.batch, p.heads, p.tokens, p.head_dim}, "a head for each position");
  verdict.NeedShape("value", call.value, {p.batch, p.heads, p.tokens, p.head_dim},
                    "a head for each position");
  if (query_heads == 0 || query_heads % p.heads != 0) {
    verdict.RefuseShape("query", call.query,
                        "have a multiple of the cache's " + std::to_string(p.heads) + " heads");
  }
  p.ratio = query_heads / p.heads;
  p.query = p.y = {0, query_heads * span, span, p.head_dim};
  p.key = p.value = {0, p.heads * span, span, p.head_dim};
}

inline void DescribeJoined(const CacheAttentionCall& call, Verdict& verdict, cache_attention::Layout& p) {
  const int64_t width = call.query.FromEnd(1), keys = p.heads * p.head_dim, queries = width - 2 * keys;
  verdict.NeedRank("query", call.query, 2, 3);
  const Shape needed =
      call.query.Rank() == 2 && p.batch == 1 ? Shape{p.tokens, width} : Shape{p.batch, p.tokens, width};
  verdict.NeedShape("query", call.query, needed, "a row for each position");
  if (width % keys != 0 || queries < keys) {
    verdict.RefuseShape(
        "query", call.query,
        "end in the queries, the keys and the values: 3 or more times " + std::to_string(keys));
  }
  p.ratio = queries / keys;
  p.query = p.key = p.value = {0, p.tokens * width, p.head_dim, width};
  p.key.first = queries;
  p.value.first = queries + keys;
  p.y = {0, p.tokens * queries, p.head_dim, queries};
}

inline std::string Describe(const CacheAttentionCall& call, CacheAttentionProblem* problem) {
  const CacheAttentionOptions& options = call.options;
  Verdict verdict = call.Check();
  if (options.has_key != options.has_value)
    verdict.Refuse("key and value must both be given, or both lie in query");
  if (!verdict.Failed()) CheckCache(call, verdict);
  verdict.NeedRank("positions", call.positions, 1, 2);
  if (verdict.Failed()) return verdict.Error();

  CacheAttentionProblem& p = *problem;
  p.batch = call.key_codes.FromEnd(4);
  p.heads = call.key_codes.FromEnd(3);
  p.max_length = call.key_codes.FromEnd(2);
  p.head_dim = HeadDimOf(call);
  p.groups = call.key_scale.FromEnd(1);
  p.tokens = call.positions.FromEnd(1);
  p.position_step = call.positions.Rank() == 2 ? p.tokens : 0;
  p.is_joined = !options.has_key;
  p.is_int4 = options.int4;
  p.has_rotary = options.has_rotary;
  p.scale = options.has_scale ? options.scale : static_cast<float>(1 / std::sqrt(p.head_dim));
  p.query_type = call.query.dtype;
  p.key_type = (p.is_joined ? call.query : call.key).dtype;
  p.value_type = (p.is_joined ? call.query : call.value).dtype;
  p.position_type = call.positions.dtype;
  if (call.positions.Rank() == 2)
    verdict.NeedShape("positions", call.positions, {p.batch, p.tokens}, "a row for each sequence");
  (p.is_joined ? DescribeJoined : DescribeSeparate)(call, verdict, p);
  return verdict.Error();
}

inline std::string CheckValues(const CacheAttentionProblem& p, const void* const* inputs) {
  Verdict verdict(CacheAttentionCall::Name());
  const int64_t count = p.batch == 0 ? 0 : (p.batch - 1) * p.position_step + p.tokens;
  for (int64_t i = 0; i < count && !verdict.Failed(); ++i) {
    const int64_t position = IntegerAt(inputs[3], p.position_type, i);
    if (position >= 0 && position < p.max_length) continue;
    verdict.Refuse("positions holds " + std::to_string(position) + "; it must hold 0 to " +
                   std::to_string(p.max_length - 1));
  }
  return verdict.Error();
}

}  // namespace ms_ops
