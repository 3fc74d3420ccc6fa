// Quantizes the new keys and values into the cache, a head at a time.
#pragma once

#include "../quant/quantizer.h"
#include "heads.h"

namespace ms_ops {
namespace cache_attention {

class Writer {
 public:
  __aicore__ inline Writer(TPipe& pipe, const Addresses& gm, const Tiling& tiling)
      : tiling_(tiling), layout_(tiling.layout) {
    const uint32_t tile = tiling.groups.tile_rows * tiling.groups.tile_pitch;
    quantizer_.Init(pipe, tiling.groups, tiling.coding);
    head_ = Reserve<float>(pipe, tiling.pitch);
    groups_ = Reserve<float>(pipe, tile);
    offsets_ = Reserve<int32_t>(pipe, tiling.groups.tile_pitch);
    keys_.Init(pipe, gm.keys, tile, tiling.groups.scales);
    values_.Init(pipe, gm.values, tile, tiling.groups.scales);
    AscendC::CreateVecIndex(offsets_, 0, tiling.groups.tile_pitch);
    VectorBarrier();
    AscendC::Muls(offsets_, offsets_, static_cast<int32_t>(sizeof(float)), tiling.groups.tile_pitch);
  }

  // One core writes all the tokens of a position, so the last of them stays.
  __aicore__ inline void Run(Positions& positions, HeadReader& reader) {
    const int64_t team = AscendC::GetBlockIdx() / tiling_.team_size,
                  member = AscendC::GetBlockIdx() % tiling_.team_size;
    if (team >= tiling_.written_heads.parts) return;
    const Range heads = ShareOf(tiling_.written_heads, team);
    for (int64_t at = heads.begin; at < heads.end; ++at) {
      const int64_t sequence = at / layout_.heads, head = at % layout_.heads;
      for (int64_t token = 0; token < layout_.tokens && positions.AreValid(sequence); ++token) {
        const int64_t position = positions.Of(sequence, token), place = at * layout_.max_length + position;
        if (position % tiling_.team_size != member) continue;
        reader.Read(head_, reader.key, layout_.key.At(sequence, head, token));
        reader.Turn(head_, position);
        Write(keys_, place);
        reader.Read(head_, reader.value, layout_.value.At(sequence, head, token));
        Write(values_, place);
      }
    }
  }

 private:
  struct Outputs {
    OutputQueue<int8_t> codes;
    OutputQueue<float> scale, offset;

    __aicore__ inline void Init(TPipe& pipe, const CacheAddresses& gm, uint32_t tile, uint32_t scales) {
      codes.Init(pipe, gm.codes, tile, 1);
      scale.Init(pipe, gm.scale, scales, 1);
      offset.Init(pipe, gm.offset, scales, 1);
    }
  };

  __aicore__ inline void Write(Outputs& to, int64_t place) {
    const uint32_t groups = layout_.groups, size = layout_.GroupSize(), pitch = tiling_.groups.tile_pitch;
    for (uint32_t group = 0; group < groups; ++group) {
      AscendC::Gather(groups_[group * pitch], head_, offsets_.ReinterpretCast<uint32_t>(),
                      group * size * sizeof(float), size);
    }
    VectorBarrier();
    quantizer_.Take(groups_, {groups, size, pitch});
    quantizer_.Measure();
    const quant::Scales scales = {to.scale.Take(), to.offset.Take()};
    quantizer_.Solve(scales, groups);
    const LocalTensor<int8_t> codes = to.codes.Take();
    quantizer_.Encode(codes);
    AscendC::Muls(scales.offset, scales.offset, -1.0f, groups);  // The cache's offset is added.
    const uint32_t bytes = layout_.CodeBytes() / groups;
    to.codes.Send(place * layout_.CodeBytes(), codes,
                  Rows{groups, bytes, bytes, layout_.is_int4 ? pitch / 2 : pitch});
    to.scale.Send(place * groups, scales.scale, groups);
    to.offset.Send(place * groups, scales.offset, groups);
  }

  const Tiling& tiling_;
  const Layout& layout_;
  quant::Quantizer<float, int8_t, Per::kRow> quantizer_;
  Floats head_, groups_;
  LocalTensor<int32_t> offsets_;  // 0, 4, 8 and so on.
  Outputs keys_, values_;
};

}  // namespace cache_attention
}  // namespace ms_ops
