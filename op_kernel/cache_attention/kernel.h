// cache_attention's jobs, in order. tiling.h explains the whole.
//
// Limits: every product is on the vector unit, which suits decoding. A long prompt is several times slower
// than it would be on the cube unit.
#pragma once

#include "../common/core_barrier.h"
#include "../common/float_mode.h"
#include "cache_reader.h"
#include "softmax.h"
#include "writer.h"

namespace ms_ops {
namespace cache_attention {

class Attender {
 public:
  __aicore__ inline Attender(TPipe& pipe, const Addresses& gm, const Tiling& tiling, Positions& positions,
                             HeadReader& reader)
      : tiling_(tiling),
        layout_(tiling.layout),
        positions_(positions),
        reader_(reader),
        softmax_(pipe, gm, tiling),
        keys_(pipe, gm.keys, tiling),
        values_(pipe, gm.values, tiling) {
    queries_ = Reserve<float>(pipe, tiling.job_rows * tiling.pitch);
  }

  // The cores take the slices by turns, since later tokens see more positions.
  __aicore__ inline void Gather() {
    const int64_t count = layout_.batch * layout_.heads * JobsOfHead(tiling_) * tiling_.slices;
    for (int64_t item = AscendC::GetBlockIdx(); item < count; item += AscendC::GetBlockNum()) {
      const Job job = JobAt(item / tiling_.slices);
      const int64_t slice = item % tiling_.slices;
      if (!job.is_valid) {
        for (uint32_t row = 0; row < job.rows && slice == 0; ++row)
          softmax_.WriteNan(FirstOf(layout_.y, job, row));
      } else if (slice < job.slices.parts) {
        GatherSlice(job, ShareOf(job.slices, slice));
        for (uint32_t row = 0; row < job.rows; ++row) {
          tiling_.slices == 1 ? softmax_.Write(row, FirstOf(layout_.y, job, row))
                              : softmax_.Save(row, StateOf(job, row) + slice);
        }
      }
    }
  }

  __aicore__ inline void Merge() {
    const int64_t count = layout_.batch * layout_.heads * JobsOfHead(tiling_) * tiling_.job_rows;
    for (int64_t item = AscendC::GetBlockIdx(); item < count; item += AscendC::GetBlockNum()) {
      const Job job = JobAt(item / tiling_.job_rows);
      const uint32_t row = item % tiling_.job_rows;
      if (job.is_valid && row < job.rows)
        softmax_.Merge(StateOf(job, row), job.slices.parts, FirstOf(layout_.y, job, row));
    }
  }

 private:
  struct Job {
    int64_t head;  // Counting those of all sequences.
    int64_t first_row;
    uint32_t rows;
    bool is_valid;
    int64_t ends[kMostJobRows];  // Of the positions that each row sees.
    Split slices;
  };

  __aicore__ inline Job JobAt(int64_t index) const {
    Job job;
    job.head = index / JobsOfHead(tiling_);
    job.first_row = index % JobsOfHead(tiling_) * tiling_.job_rows;
    job.rows = Smaller(tiling_.job_rows, layout_.Rows() - job.first_row);
    job.is_valid = positions_.AreValid(job.head / layout_.heads);
    int64_t longest = 0;
    for (uint32_t row = 0; row < job.rows && job.is_valid; ++row) {
      job.ends[row] = positions_.Of(job.head / layout_.heads, (job.first_row + row) / layout_.ratio) + 1;
      longest = Larger(longest, job.ends[row]);
    }
    job.slices =
        SplitEvenly(longest, Smaller(tiling_.slices, CeilDiv(longest, tiling_.tile_positions)), kBlockFloats);
    return job;
  }

  __aicore__ inline int64_t FirstOf(const Heads& heads, const Job& job, uint32_t row) const {
    const int64_t at = job.first_row + row;
    return heads.At(job.head / layout_.heads, job.head % layout_.heads * layout_.ratio + at % layout_.ratio,
                    at / layout_.ratio);
  }
  __aicore__ inline int64_t StateOf(const Job& job, uint32_t row) const {
    return (job.head * layout_.Rows() + job.first_row + row) * tiling_.slices;
  }

  __aicore__ inline void GatherSlice(const Job& job, const Range& slice) {
    const int64_t first = job.head * layout_.max_length, most = tiling_.tile_positions;
    keys_.Fetch(first + slice.begin, Smaller(most, slice.Size()));
    values_.Fetch(first + slice.begin, Smaller(most, slice.Size()));
    softmax_.Start();
    for (uint32_t row = 0; row < job.rows; ++row) {
      const Floats query = queries_[row * tiling_.pitch];
      reader_.Read(query, reader_.query, FirstOf(layout_.query, job, row));
      reader_.Turn(query, job.ends[row] - 1);
      AscendC::Muls(query, query, layout_.scale, layout_.head_dim);
    }
    for (int64_t at = slice.begin; at < slice.end; at += most) {
      const int64_t count = Smaller(most, slice.end - at), following = Smaller(most, slice.end - at - count);
      keys_.Take(softmax_.tile, softmax_.spare, count);
      if (following > 0) keys_.Fetch(first + at + count, following);
      for (uint32_t row = 0; row < job.rows; ++row) {
        if (job.ends[row] > at)
          softmax_.Weigh(row, queries_[row * tiling_.pitch], Smaller(count, job.ends[row] - at));
      }
      values_.Take(softmax_.tile, softmax_.spare, count);
      if (following > 0) values_.Fetch(first + at + count, following);
      for (uint32_t row = 0; row < job.rows; ++row) {
        if (job.ends[row] > at) softmax_.Mix(row, Smaller(count, job.ends[row] - at));
      }
    }
  }

  const Tiling& tiling_;
  const Layout& layout_;
  Positions& positions_;
  HeadReader& reader_;
  RunningSoftmax softmax_;
  CacheReader keys_, values_;
  Floats queries_;
};

__aicore__ inline void Run(const Addresses& gm, const Tiling& tiling) {
  TPipe pipe;
  const NonSaturatingTensors keep_infinities;
  CoreBarrier barrier;
  barrier.Init(pipe, gm.workspace, AscendC::GetBlockNum());
  Positions positions(gm.positions, tiling);
  HeadReader reader(pipe, gm, tiling);
  Writer writer(pipe, gm, tiling);
  Attender attender(pipe, gm, tiling, positions, reader);
  writer.Run(positions, reader);
  barrier.Wait();
  attender.Gather();
  if (tiling.slices == 1) return;
  barrier.Wait();
  attender.Merge();
}

}  // namespace cache_attention
}  // namespace ms_ops
