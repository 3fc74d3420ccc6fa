// Measures values, derives their scales as op_kernel/quant/coding.h says, and encodes them, for any kernel.
//
// A kernel that computes its values stages up to kRowBatch rows as floats, and calls MeasureRows() and then
// EncodeRows() on them. Threads may share a Quantizer.
#pragma once

#include "op_cpu/quant/scan_ahead.h"
#include "op_host/quant/coding.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// Where scales and offsets go.
struct Scales {
  void *scale, *offset;

  Scales operator+(int64_t count) const {
    return {Advance(scale, DType::kFloat32, count), Advance(offset, DType::kFloat32, count)};
  }
};

class Quantizer {
 public:
  Quantizer(DType value_type, DType code_type, const quant::Coding& coding) : coding_(coding) {
    WithFloatType(value_type, [&](auto value) {
      scan_rows_ = coding.symmetric ? ScanRows<value, true> : ScanRows<value, false>;
      WithCodeType(code_type, [&](auto code) {
        constexpr DType kValue = decltype(value)::value;
        encoder_ = kAffine<kValue, code, kBase>;
        encode_and_scan_ =
            coding.symmetric ? EncodeAndScanNext<kValue, code, true> : EncodeAndScanNext<kValue, code, false>;
      });
    });
  }

  // Encodes values in any layout of affine/layouts.h, with the terms from Solve().
  const Affine& encoder() const { return encoder_; }

  // Up to kRowBatch dense rows.
  void MeasureRows(const void* values, const Fetch& fetch, int64_t rows, int64_t columns,
                   RowExtremes* extremes) const {
    scan_rows_(values, fetch, rows, columns, extremes);
  }

  // Writes `count` scales and offsets, and the terms that encode with them.
  template <typename AnyExtremes>
  void Solve(const AnyExtremes& extremes, int64_t count, const Scales& to, const Terms& terms) const {
    const quant::Coding coding = coding_;  // A copy, which no store can change, stays in registers.
    float* const scales = terms.shift;     // Free, since encoding has no shift.
    for (int64_t i = 0; i < count; i += kLanes) {
      const Floats high = ValuesOf(LoadAs<Ints>(extremes.high + i)),
                   low = ValuesOf(LoadAs<Ints>(extremes.low + i));
      const Floats span =
          coding.symmetric ? BitCast<Floats>(Larger(MagnitudeBits(high), MagnitudeBits(low))) : high - low;
      const Floats scale = LargerOrNan(span / coding.code_span, Splat(coding.least_scale));
      StoreAs(scales + i, scale);
      StoreAs(terms.step + i, 1 / scale);
      StoreAs(terms.base + i, coding.symmetric ? Floats{} : coding.code_max - high / scale);
    }
    std::memcpy(to.scale, scales, count * sizeof(float));
    std::memcpy(to.offset, terms.base, count * sizeof(float));
  }

  // Writes the scales, offsets and codes of rows that have been measured.
  void EncodeRows(const RowExtremes& extremes, const Route& route, int64_t rows, int64_t columns,
                  const Scales& to) const {
    TermStorage<kRowBatch> terms;
    Solve(extremes, rows, to, terms);
    ApplyToRuns(encoder_, route, {columns, columns}, 0, rows * columns, terms);
  }

  // All steps, for any number of long rows in memory. Each is measured while the one before it is encoded.
  void QuantizeLongRows(Route route, int64_t rows, int64_t columns, const Scales& to) const {
    RowExtremes extremes;
    TermStorage<1> terms;
    MeasureRows(route.x, route.fetch, 1, columns, &extremes);
    for (int64_t row = 0; row < rows; ++row) {
      const Route next = encoder_.Skip(route, row + 1 < rows ? columns : 0);
      Solve(extremes, 1, to + row, terms);
      encode_and_scan_(route, next.x, terms, columns, &extremes);
      route = next;
    }
  }

 private:
  quant::Coding coding_;
  Affine encoder_;
  decltype(&ScanRows<DType::kFloat32, true>) scan_rows_;
  decltype(&EncodeAndScanNext<DType::kFloat32, DType::kInt8, true>) encode_and_scan_;
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
