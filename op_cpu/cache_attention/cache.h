// The keys or the values of a cache: how a new head gets there, and how positions are read back.
#pragma once

#include "op_cpu/quant/quantizer.h"
#include "op_host/cache_attention/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// A head as floats, with room for a loop to run on to the end of a vector.
using Head = float[kMostHeadDim + kLanes];

struct Cache {
  char* codes;
  float *scale, *offset;

  // From a place on, which counts the positions of all heads.
  Cache From(const CacheAttentionProblem& p, int64_t place) const {
    return {codes + place * p.CodeBytes(), scale + place * p.groups, offset + place * p.groups};
  }
};

// Widens a head, pads it with zeros, and turns it by its position's row of the rotary table, if there is one.
inline void ReadHead(DType type, const void* from, int64_t first, int64_t size, const float* rotary,
                     float* head) {
  Head plain, turned;
  Widen(type, from, first, size, rotary ? plain : head);
  if (rotary) {
    Widen(DType::kFloat32, plain, size / 2, size / 2, turned, -1);
    std::memcpy(turned + size / 2, plain, size / 2 * sizeof(float));
    const auto turn = [](Floats own, Floats partner, Floats cosine, Floats sine) {
      return own * cosine + partner * sine;
    };
    Map<DType::kFloat32>(head, size, false, turn, Staged(plain), Staged(turned), Staged(rotary),
                         Staged(rotary + size));
  }
  StoreAs(head + size, Floats{});
}

// As an asymmetric dynamic_quant of each group does, with the sign of anti_quant's offset.
inline void WriteHead(const CacheAttentionProblem& p, const Quantizer& quantizer, const float* head,
                      const Cache& to) {
  RowExtremes extremes;
  float offsets[kMostHeadGroups];
  quantizer.MeasureRows(head, {}, p.groups, p.GroupSize(), &extremes);
  quantizer.EncodeRows(extremes, {head, to.codes, false, {}}, p.groups, p.GroupSize(), {to.scale, offsets});
  for (int64_t group = 0; group < p.groups; ++group) StoreAs(to.offset + group, -offsets[group]);
}

// Expands `count` positions into rows of `pitch` floats, padded with zeros.
template <DType kCode>
void Expand(const CacheAttentionProblem& p, const Cache& from, int64_t count, int64_t pitch, float* rows) {
  const int64_t size = p.GroupSize(), whole = size / kLanes * kLanes;
  const char* codes = from.codes;
  for (int64_t position = 0; position < count; ++position) {
    float* to = rows + position * pitch;
    StoreAs(to + pitch - kLanes, Floats{});
    for (int64_t group = position * p.groups; group < (position + 1) * p.groups; ++group) {
      const float scale = LoadAs<float>(from.scale + group), offset = LoadAs<float>(from.offset + group);
      for (int64_t i = 0; i < whole; i += kLanes)
        StoreAs(to + i, (Load<kCode>(Advance(codes, kCode, i)) + offset) * scale);
      for (int64_t i = whole; i < size; ++i) {
        const int8_t code =
            kCode == DType::kInt8 ? codes[i] : static_cast<int8_t>(codes[i / 2] * (i % 2 ? 1 : 16)) >> 4;
        to[i] = (code + offset) * scale;
      }
      codes = Advance(codes, kCode, size), to += size;
    }
  }
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
