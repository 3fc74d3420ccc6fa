// y = (x + offset) * scale
#pragma once

#include "op_cpu/affine/layouts.h"
#include "op_host/anti_quant/shapes.h"

namespace ms_ops::cpu::MS_OPS_ISA {

inline void AntiQuant(const Schedule& schedule, const AntiQuantProblem& p, const void* x, const void* scale,
                      const void* offset, void* y) {
  const int64_t rows = p.batches * p.rows;
  if (rows == 0 || p.columns == 0) return;
  const Affine affine = WithCodeType(p.code_type, [&](auto code) {
    return WithFloatType(p.out_type, [](auto out) { return kAffine<decltype(code)::value, out, kShift>; });
  });
  const auto load = [&](int64_t first, int64_t count, const Terms& terms) {
    Widen(p.scale_type, scale, first, count, terms.step);
    if (!p.has_offset) return Repeat(-0.0f, count, terms.shift);  // Adding -0 changes nothing, not even -0.
    Widen(p.scale_type, offset, first, count, terms.shift, p.subtract_offset ? -1 : 1);
  };

  if (p.layout == ScaleLayout::kAcrossRows) {
    return ApplyByColumn(schedule, affine, x, y, {rows, p.columns},
                         [&](int64_t flat_row, int64_t column, int64_t width, const Terms& terms) {
                           const int64_t batch = flat_row / p.rows, row = flat_row % p.rows,
                                         group = row / p.group_size;
                           load(batch * p.scale_batch_stride + group * p.columns + column, width, terms);
                           return Smaller(p.rows, (group + 1) * p.group_size) - row;
                         });
  }
  // Batches that share their scales start over at the first.
  const int64_t scales = (p.scale_batch_stride == 0 ? p.rows : rows) * p.groups;
  ApplyByRun(schedule, affine, x, y, rows * p.columns, {p.columns, p.group_size},
             [&](int64_t run, int64_t runs, const Terms& terms) {
               for (int64_t done = 0, first = run % scales; done < runs; done += scales - first, first = 0) {
                 load(first, Smaller(runs - done, scales - first), terms + done);
               }
             });
}

}  // namespace ms_ops::cpu::MS_OPS_ISA
