// The tiles of one block, in order. Its cube core and its vector cores all walk the same ones.
#pragma once

#include "../common/group_index.h"
#include "tiling.h"

namespace ms_ops {
namespace quant_matmul {

struct Addresses {
  GM_ADDR x;
  GM_ADDR weight;
  GM_ADDR scale;
  GM_ADDR offset;
  GM_ADDR bias;
  GM_ADDR token_scale;
  GM_ADDR smooth_scales;
  GM_ADDR y;
  GM_ADDR workspace;
};

struct Tile {
  int64_t expert, token, channel;  // The first of each.
  uint32_t tokens, channels;
  uint32_t panel;  // Which of the block's two its job uses.
  bool starts_job;
};

// Some channels of a tile: `first` counts within the tile, and `row` within the weights of all experts.
struct Share {
  uint32_t first, count;
  int64_t row;
};

__aicore__ inline Share WholeShare(const Tiling& tiling, const Tile& tile) {
  return {0, tile.channels, tile.expert * tiling.channels.total + tile.channel};
}

// It is empty for the second vector core of a narrow tile.
__aicore__ inline Share OwnShare(const Tiling& tiling, const Tile& tile) {
  const uint32_t first =
      Smaller(AscendC::GetBlockIdx() % kVectorCores * tiling.share_channels, tile.channels);
  const uint32_t count = Smaller(tiling.share_channels, tile.channels - first);
  return {first, count, WholeShare(tiling, tile).row + first};
}

class Tiles {
 public:
  __aicore__ inline void Init(const Tiling& tiling, const GroupIndex& groups, int64_t block) {
    tiling_ = &tiling;
    groups_ = groups;
    group_ = {0, {0, 0}};
    job_ = block;
    tile_.panel = 0;
    StartJob();
  }

  __aicore__ inline bool IsDone() const { return is_done_; }
  __aicore__ inline const Tile& Get() const { return tile_; }

  __aicore__ inline void Next() {
    tile_.token += tile_.tokens;
    if (tile_.token == band_end_) return NextJob();
    tile_.tokens = Smaller(tiling_->tile_tokens, band_end_ - tile_.token);
    tile_.starts_job = false;
  }

  __aicore__ inline void NextJob() {
    job_ += AscendC::GetBlockNum();
    tile_.panel ^= 1;
    StartJob();
  }

 private:
  __aicore__ inline int64_t ExpertJobs() const {
    return CeilDiv(group_.rows.Size(), tiling_->band) * tiling_->channels.parts;
  }

  __aicore__ inline void StartJob() {
    while (job_ >= ExpertJobs()) {
      is_done_ = group_.rows.end == tiling_->rows;
      if (is_done_) return;
      job_ -= ExpertJobs();
      group_ = groups_.Find(group_.rows.end);
    }
    const Range channels = ShareOf(tiling_->channels, job_ % tiling_->channels.parts);
    tile_.expert = group_.expert;
    tile_.token = group_.rows.begin + job_ / tiling_->channels.parts * tiling_->band;
    band_end_ = Smaller(tile_.token + tiling_->band, group_.rows.end);
    tile_.tokens = Smaller(tiling_->tile_tokens, band_end_ - tile_.token);
    tile_.channel = channels.begin;
    tile_.channels = channels.Size();
    tile_.starts_job = true;
  }

  const Tiling* tiling_;
  GroupIndex groups_;
  Group group_;
  int64_t job_;  // Among those of the expert.
  int64_t band_end_;
  Tile tile_;
  bool is_done_ = false;
};

}  // namespace quant_matmul
}  // namespace ms_ops
