// Where cache_attention's heads lie. Plain C++11: the host and the CPU kernel use it too.
#pragma once

#include "../common/split.h"

namespace ms_ops {
namespace cache_attention {

// In elements. The heads of a joined query, key and value lie side by side in each token's row.
struct Heads {
  int64_t first, sequence_step, head_step, token_step;

  MS_OPS_SHARED int64_t At(int64_t sequence, int64_t head, int64_t token) const {
    return first + sequence * sequence_step + head * head_step + token * token_step;
  }
};

struct Layout {
  int64_t batch, heads, max_length, head_dim, groups, tokens;
  int64_t ratio;          // The query heads for each of the cache's.
  int64_t position_step;  // From sequence to sequence: 0 if they share their positions.
  Heads query, key, value, y;
  uint32_t is_joined, is_int4, has_rotary;
  float scale;

  MS_OPS_SHARED int64_t GroupSize() const { return head_dim / groups; }
  MS_OPS_SHARED int64_t CodeBytes() const { return is_int4 ? head_dim / 2 : head_dim; }
  // The rows that ask one head of the cache: token after token, each with `ratio` heads.
  MS_OPS_SHARED int64_t Rows() const { return tokens * ratio; }
};

}  // namespace cache_attention
}  // namespace ms_ops
