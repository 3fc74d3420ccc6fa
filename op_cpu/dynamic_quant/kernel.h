// Shares each mode's work out over the threads. quant/quantizer.h does the arithmetic, and smoothing.h the
// loops that multiply by smooth_scales on the way.
#pragma once

#include <pthread.h>

#include "op_cpu/dynamic_quant/smoothing.h"
#include "op_cpu/quant/quantizer.h"

namespace ms_ops::cpu::MS_OPS_ISA {

class DynamicQuantizer {
 public:
  DynamicQuantizer(const DynamicQuantProblem& p, const void* x, const void* smooth_scales,
                   const void* group_index, void* y, float* scale, float* offset)
      : p_(p),
        x_(x),
        smooth_scales_(smooth_scales),
        smoother_(p, x, smooth_scales, group_index),
        is_staged_(p.has_smooth && p.mode == QuantMode::kPerToken && p.columns <= kStageSize),
        y_(y),
        scales_{scale, offset},
        quantizer_(is_staged_ ? DType::kFloat32 : p.x_type, p.code_type,
                   quant::CodingOf(p.code_type, p.symmetric, p.code_max)) {
    WithFloatType(p.x_type, [&](auto value) {
      scan_columns_ = ScanColumns<value, ColumnExtremes>;
      scan_smoothed_ = ScanSmoothed<value>;
      WithCodeType(p.code_type, [&](auto code) {
        encode_smoothed_ = EncodeSmoothed<decltype(value)::value, code>;
        encode_smoothed_rows_ = EncodeSmoothedRows<decltype(value)::value, code>;
      });
    });
  }

  void Run(const Schedule& schedule) const {
    const int64_t count = p_.batches * p_.rows * p_.columns;
    if (count == 0) return DescribeEmptyReductions();
    if (p_.mode == QuantMode::kPerTensor) return QuantizeAsOne(schedule, 0, p_.rows);
    if (p_.mode == QuantMode::kPerChannel) {
      const int64_t width = TileWidth(p_.columns), tiles = ColumnLayout{p_.rows, p_.columns}.Tiles();
      return ForEachPart(schedule, p_.batches * tiles, [&](const Schedule& inner, int64_t part) {
        const int64_t column = part % tiles * width;
        QuantizeColumns(inner, part / tiles, column, Smaller(width, p_.columns - column));
      });
    }
    if (p_.columns > kStageSize) {
      return ForEachPart(schedule, p_.rows,
                         [&](const Schedule& inner, int64_t row) { QuantizeAsOne(inner, row, 1); });
    }
    // Short rows go in batches, if possible of whole blocks, which keeps the output aligned for streaming.
    const int64_t aligned = AlignedRows(p_.columns) * p_.columns <= kStageSize ? AlignedRows(p_.columns) : 1;
    const int64_t batch =
        Larger(aligned, Smaller<int64_t>(kRowBatch, kBatchSize / p_.columns) / aligned * aligned);
    ParallelFor(schedule, {p_.rows, Traffic(count), batch}, [&](int64_t begin, int64_t end) {
      if (batch == 1 && !is_staged_ && end - begin > 1) {
        return quantizer_.QuantizeLongRows(RouteAt(schedule, begin * p_.columns), end - begin, p_.columns,
                                           scales_ + begin);
      }
      for (int64_t row = begin; row < end; row += batch) {
        QuantizeRows(schedule, row, Smaller(batch, end - row));
      }
    });
  }

 private:
  using ColumnExtremes = Extremes<kColumnTile>;
  static constexpr int64_t kStageSize = 16384;  // The longest row that is read from memory only once.
  static constexpr int64_t kBatchSize = 4096;  // Values: with the next batch, they fit the first-level cache.

  int64_t Traffic(int64_t count) const { return BytesOf(p_.x_type, count) + BytesOf(p_.code_type, count); }

  // Gives each thread parts of its own where there are enough, and otherwise all threads to each part.
  template <typename Body>
  void ForEachPart(const Schedule& schedule, int64_t parts, Body body) const {
    constexpr int kPartsPerThread = 4;  // With fewer, the last part would leave threads idle for long.
    const int64_t bytes = Traffic(p_.batches * p_.rows * p_.columns);
    const bool shares_parts =
        parts < kPartsPerThread * schedule.threads && bytes / parts >= 2 * schedule.chunk_bytes;
    const Schedule serial{1, schedule.chunk_bytes, schedule.streaming};
    ParallelFor(shares_parts ? serial : schedule, {parts, bytes}, [&](int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) body(shares_parts ? schedule : serial, part);
    });
  }

  // An empty reduction counts as a zero row.
  void DescribeEmptyReductions() const {
    const int64_t count = p_.mode == QuantMode::kPerTensor  ? 1
                          : p_.mode == QuantMode::kPerToken ? p_.rows
                                                            : p_.batches * p_.columns;
    RowExtremes zeros;
    zeros.Reset(kRowBatch, 0, 0);
    TermStorage<kRowBatch> unused;
    for (int64_t i = 0; i < count; i += kRowBatch) {
      quantizer_.Solve(zeros, Smaller<int64_t>(kRowBatch, count - i), scales_ + i, unused);
    }
  }

  const void* XAt(int64_t index) const { return Advance(x_, p_.x_type, index); }
  Route Skip(const Route& route, int64_t count) const { return quantizer_.encoder().Skip(route, count); }
  Route RouteAt(const Schedule& schedule, int64_t index) const {
    return Skip(quantizer_.encoder().From(x_, y_, schedule.streaming), index);
  }

  // Prefetches some eighths of the `count` values that follow the `count` at `first`.
  Fetch ShareOfNext(int64_t first, int64_t count, int first_eighth, int end_eighth) const {
    return Fetch::Share(XAt(first), p_.x_type, count, first_eighth, end_eighth - first_eighth);
  }

  void QuantizeRows(const Schedule& schedule, int64_t first_row, int64_t rows) const {
    const int64_t first = first_row * p_.columns, count = rows * p_.columns;
    alignas(kCacheLine) float stage[kStageSize];
    RowExtremes extremes;
    // Both steps work in the cache. Each requests a part of the next batch, in proportion to its time.
    const int scanned = is_staged_ ? 4 : 2;
    const Fetch fetch = ShareOfNext(first, count, 0, scanned);
    if (is_staged_) {
      extremes.Reset(rows);
      smoother_.StageAndScan(first_row, rows, fetch, stage, &extremes);
    } else {
      quantizer_.MeasureRows(XAt(first), fetch, rows, p_.columns, &extremes);
    }
    const Route route{is_staged_ ? stage : XAt(first), Advance(y_, p_.code_type, first), schedule.streaming,
                      ShareOfNext(first, count, scanned, 8)};
    quantizer_.EncodeRows(extremes, route, rows, p_.columns, scales_ + first_row);
  }

  // Reduces the work in parallel: scan(begin, end, extremes) adds to `count` extremes.
  template <typename AnyExtremes, typename Scan>
  static void Reduce(const Schedule& schedule, const Work& work, int64_t count, AnyExtremes* all, Scan scan) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    all->Reset(count);
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
      if (end - begin == work.count) return scan(begin, end, all);
      AnyExtremes part;
      part.Reset(count);
      // Backwards, to leave in the cache what is encoded first.
      scan(work.count - end, work.count - begin, &part);
      pthread_mutex_lock(&mutex);
      all->Include(part, count);
      pthread_mutex_unlock(&mutex);
    });
  }

  // One scale for the index-th group of `rows` rows: the tensor, or a long row.
  void QuantizeAsOne(const Schedule& schedule, int64_t index, int64_t rows) const {
    if (p_.has_smooth) return QuantizeSmoothedAsOne(schedule, index, rows);
    const int64_t count = rows * p_.columns;
    const Route route = RouteAt(schedule, index * count);
    const Work work{count, Traffic(count), kCacheLine};
    RowExtremes extremes;
    Reduce(schedule, work, 1, &extremes, [&](int64_t begin, int64_t end, RowExtremes* found) {
      const Route part = Skip(route, begin);
      quantizer_.MeasureRows(part.x, part.fetch, 1, end - begin, found);
    });
    TermStorage<1> terms;
    quantizer_.Solve(extremes, 1, scales_ + index, terms);
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
      ApplyToRuns(quantizer_.encoder(), Skip(route, begin), {end - begin, end - begin}, 0, end - begin,
                  terms);
    });
  }

  void QuantizeSmoothedAsOne(const Schedule& schedule, int64_t index, int64_t rows) const {
    const ColumnLayout layout{rows, p_.columns};
    const Work work = layout.WorkOf(Traffic(rows * p_.columns));
    const Route start = RouteAt(schedule, index * rows * p_.columns);
    const auto load = [&](int64_t row, int64_t column, int64_t width, const Terms& factors) {
      return smoother_.LoadFactors(index * rows + row, column, width, factors.step);
    };
    RowExtremes extremes;
    Reduce(schedule, work, 1, &extremes, [&](int64_t begin, int64_t end, RowExtremes* found) {
      layout.Walk(begin, end, kStepAlone, load, [&](int64_t first, const Tile& tile, const Terms& factors) {
        scan_smoothed_(Skip(start, first).x, tile, factors, found);
      });
    });
    TermStorage<1> terms;
    quantizer_.Solve(extremes, 1, scales_ + index, terms);
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
      layout.Walk(begin, end, kStepAlone, load, [&](int64_t first, const Tile& tile, const Terms& factors) {
        ForEachSpan(tile, factors, [&](int64_t offset, const Terms& own, int64_t count) {
          encode_smoothed_(Skip(start, first + offset), own.step, terms, count);
        });
      });
    });
  }

  void QuantizeColumns(const Schedule& schedule, int64_t batch, int64_t column, int64_t width) const {
    const Route corner = RouteAt(schedule, batch * p_.rows * p_.columns + column);
    const Work work = ColumnLayout{p_.rows, width}.WorkOf(Traffic(p_.rows * width));
    const auto for_tiles = [&](int64_t begin, int64_t end, auto visit) {
      constexpr int64_t kRows = 256;
      float factors[kRows];
      Repeat(1, Smaller(kRows, end - begin), factors);
      for (int64_t row = begin; row < end; row += kRows) {
        const Tile tile{Smaller(kRows, end - row), width, p_.columns};
        if (p_.has_smooth) Widen(p_.smooth_type, smooth_scales_, row, tile.rows, factors);
        visit(Skip(corner, row * p_.columns), tile, factors);
      }
    };
    ColumnExtremes extremes;
    Reduce(schedule, work, width, &extremes, [&](int64_t begin, int64_t end, ColumnExtremes* found) {
      for_tiles(begin, end, [&](const Route& route, const Tile& tile, const float* factors) {
        scan_columns_(route.x, factors, tile, found);
      });
    });
    TermStorage<kColumnTile> terms;
    quantizer_.Solve(extremes, width, scales_ + (batch * p_.columns + column), terms);
    RepeatForJoining(kBase, {p_.rows, width, p_.columns}, terms);
    ParallelFor(schedule, work, [&](int64_t begin, int64_t end) {
      for_tiles(begin, end, [&](const Route& route, const Tile& tile, const float* factors) {
        if (p_.has_smooth) return encode_smoothed_rows_(route, tile, factors, terms);
        ApplyToColumns(quantizer_.encoder(), route, tile, terms);
      });
    });
  }

  const DynamicQuantProblem& p_;
  const void *x_, *smooth_scales_;
  Smoother smoother_;
  bool is_staged_;  // Whether smoothed rows are written to a buffer, and encoded from there.
  void* y_;
  Scales scales_;
  Quantizer quantizer_;
  void (*scan_columns_)(const void* x, const float* factors, const Tile&, ColumnExtremes*);
  decltype(&ScanSmoothed<DType::kFloat32>) scan_smoothed_;
  decltype(&EncodeSmoothed<DType::kFloat32, DType::kInt8>) encode_smoothed_;
  decltype(&EncodeSmoothedRows<DType::kFloat32, DType::kInt8>) encode_smoothed_rows_;
};

inline void DynamicQuant(const Schedule& schedule, const DynamicQuantProblem& p, const void* x,
                         const void* smooth_scales, const void* group_index, void* y, float* scale,
                         float* offset) {
  DynamicQuantizer(p, x, smooth_scales, group_index, y, scale, offset).Run(schedule);
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
