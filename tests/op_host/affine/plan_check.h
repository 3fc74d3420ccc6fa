// What must hold of any plan from op_host/affine/plan.h. It walks the tiles as the kernel does.
#pragma once

#include <functional>
#include <vector>

#include "../common/plan_check.h"
#include "op_host/affine/plan.h"

namespace ms_ops {
namespace affine {

struct Expected {
  int64_t count;
  DType code_type, source_type, out_type;
  std::function<int64_t(int source, int64_t value)> position;  // Of a value's element of a source.
};

class PlanChecker {
 public:
  PlanChecker(const Tiling& tiling, Spread spread, const Expected& expected, const Chip& chip)
      : tiling_(tiling),
        spread_(spread),
        expected_(expected),
        chip_(chip),
        row_length_(tiling.depth * tiling.axes[tiling.last_axis].extent) {}

  void Check(Random& random) {
    if (expected_.count == 0) return REQUIRE(tiling_.work.parts == 1 && Walk(tiling_, 0).Done());
    REQUIRE(tiling_.rows * row_length_ == expected_.count);
    RequireCovers(tiling_.strips, tiling_.axes[tiling_.last_axis].extent);
    RequireCovers(tiling_.work, tiling_.strips.parts * tiling_.rows);
    for (int s = 0; s < tiling_.sources; ++s) {
      REQUIRE(tiling_.source_size[s] == expected_.position(s, expected_.count - 1) + 1);
    }
    WalkSome(tiling_, random.Between(0, tiling_.work.parts - 1), random);
    // Shorter shares, to reach the end of a vast tensor.
    Tiling finer = tiling_;
    finer.work =
        SplitEvenly(finer.work.total, CeilDiv(finer.work.total, 3 * finer.tile_rows), finer.work.grain);
    WalkSome(finer, finer.work.parts - 1, random);
  }

 private:
  // Tiles follow one another through the share, so with the two splits they hold each value once.
  void WalkSome(const Tiling& tiling, int64_t core, Random& random) const {
    constexpr int kMostTiles = 8;
    Range left = ShareOf(tiling.work, core);
    Walk walk(tiling, core);
    Tile held = {};
    for (int i = 0; i < kMostTiles && !walk.Done(); ++i) {
      const Tile tile = walk.Next();
      const Range strip = ShareOf(tiling.strips, left.begin / tiling.rows);
      const int64_t row = left.begin % tiling.rows;
      REQUIRE(tile.offset == row * row_length_ + strip.begin && tile.length == tiling.depth * strip.Size());
      REQUIRE(tile.rows >= 1 && tile.rows <= left.Size() && row + tile.rows <= tiling.rows);
      left.begin += tile.rows;
      CheckCopies(tile);
      CheckCapacities(tile);
      REQUIRE(!tile.keeps_terms || i > 0);
      if (!tile.keeps_terms) held = tile;
      CheckTerms(tile, held, tile.rows - 1, tile.length - 1);
      CheckTerms(tile, held, random.Between(0, tile.rows - 1), random.Between(0, tile.length - 1));
    }
    REQUIRE(walk.Done() == (left.Size() == 0));
  }

  bool OnBlocks(int64_t values) const {
    return values * BitsOf(expected_.code_type) % (8 * kBlockBytes) == 0 &&
           values * BytesOf(expected_.out_type) % kBlockBytes == 0;
  }
  bool Aligned(int64_t values) const {
    return chip_.family == Family::k950 ? OnBlocks(values) : values % 8 == 0;
  }

  void CheckCopies(const Tile& tile) const {
    REQUIRE(tile.offset * BitsOf(expected_.code_type) % 8 == 0 &&
            tile.length * BitsOf(expected_.code_type) % 8 == 0);
    const bool dense = tile.pitch == tile.length && tile.length == row_length_;
    REQUIRE(dense || (OnBlocks(tile.pitch) && tile.pitch >= tile.length && tile.rows <= kMaxCopyRows));
    const int64_t piece_bytes = (dense ? tile.Span() : tile.length) * BytesOf(expected_.out_type);
    if (chip_.family == Family::k310P && piece_bytes < kBlockBytes && tiling_.work.parts > 1) {
      REQUIRE(tiling_.strips.parts == 1);
      REQUIRE(tiling_.work.grain * row_length_ * BytesOf(expected_.out_type) % kCacheLineBytes == 0);
    }
  }

  void CheckCapacities(const Tile& tile) const {
    REQUIRE(tile.rows * int64_t{tile.pitch} <= tiling_.value_capacity &&
            tiling_.value_capacity <= UINT16_MAX);
    int64_t terms = tile.Span();
    if (spread_ == Spread::kGathered) {
      REQUIRE(tile.rows == 1 || tile.pitch == tile.length);
    } else {
      const bool along = spread_ == Spread::kAlongRows;
      const bool in_pairs = along && tile.column_groups == 1 && tile.length == 32 && tile.pitch == 32;
      REQUIRE(tile.rows == 1 || Aligned(tile.pitch) || in_pairs);
      REQUIRE(!along || tile.column_groups == 1 ||
              (tile.phase == 0 && Aligned(tiling_.axes[tiling_.last_axis].group)));
      terms = along ? tile.rows * tile.column_groups
                    : tile.row_groups * RoundUp(tile.length, kBlockBytes / BytesOf(expected_.source_type));
      REQUIRE(along || tile.row_groups <= kMaxCopyRows);
      REQUIRE(terms <= tiling_.source_capacity);
    }
    REQUIRE(terms <= tiling_.term_capacity);
    for (int s = 0; s < tiling_.sources; ++s) {
      REQUIRE(tile.source_offset[s] + SourceSpan(tiling_, tile, s) <= tiling_.source_size[s]);
      REQUIRE(spread_ == Spread::kAcrossRows || SourceSpan(tiling_, tile, s) <= tiling_.source_capacity);
    }
  }

  // The terms in UB, which came with `held`, are the right ones for this value of the tile.
  void CheckTerms(const Tile& tile, const Tile& held, int64_t row, int64_t column) const {
    const Axis& down = tiling_.axes[tiling_.row_axis];
    const Axis& along = tiling_.axes[tiling_.last_axis];
    const bool one_term = NeedsOneTerm(tiling_, tile);
    if (!one_term)
      REQUIRE(spread_ == Spread::kGathered ? row < held.rows : row / down.group < held.row_groups);
    if (!one_term)
      REQUIRE(column < held.length && (spread_ != Spread::kGathered || !NeedsOneTerm(tiling_, held)));
    for (int s = 0; s < tiling_.sources; ++s) {
      int64_t position = row / down.group * down.stride[s], index = column;
      if (tiling_.depth == 1) {
        position += (column + held.phase) / along.group * along.stride[s];
      } else {
        for (int a = tiling_.last_axis; a > tiling_.row_axis; index /= tiling_.axes[a--].extent) {
          position += index % tiling_.axes[a].extent / tiling_.axes[a].group * tiling_.axes[a].stride[s];
        }
      }
      position = held.source_offset[s] + (one_term ? 0 : position);
      REQUIRE(position == expected_.position(s, tile.offset + row * row_length_ + column));
    }
  }

  const Tiling& tiling_;
  const Spread spread_;
  const Expected& expected_;
  const Chip& chip_;
  const int64_t row_length_;
};

// Extents whose product stays under 2^44.
inline Shape RandomShape(Random& random, int64_t rank) {
  Shape shape(rank);
  int64_t room = int64_t{1} << random.Pick({10, 16, 22, 34, 44});
  const int64_t first = random.Between(0, rank - 1);
  for (int64_t i = 0; i < rank; ++i) {
    int64_t& extent = shape[(first + i) % rank];
    extent = random.Extent(room);
    if (extent == 0 && random.Between(0, 7) != 0) extent = Smaller(room, 3);
    room /= Larger(extent, 1);
  }
  return shape;
}

}  // namespace affine
}  // namespace ms_ops
