// quant_matmul while simulating. It has no AscendC kernel, so as on a device, dynamic_quant rounds x,
// anti_quant expands the weight, and a plain matrix product follows. The last is not simulated.
#include <numeric>

#include "op_cpu/mindspore/aot.h"

#define MS_OPS_ISA portable
#define MS_OPS_ISA_HEADER "op_cpu/simd/portable.h"
#define MS_OPS_VECTOR_BYTES 16
#include "op_cpu/quant_matmul/product.h"
#include "op_cpu/runtime/processor.h"

namespace ms_ops::aot {
namespace {

using cpu::portable::Product;

// Returns the scales, and after them as many offsets.
std::vector<float> Round(const QuantMatmulProblem& p, const Launch& launch, int8_t* codes) {
  std::vector<float> scales(2 * p.rows);
  bool yes = true, has_group = p.has_group;
  int64_t code_type = static_cast<int64_t>(DType::kInt8), mode = static_cast<int64_t>(QuantMode::kPerToken);
  float dtype_max = LargestCode(DType::kHiFloat8);
  void* data[] = {launch.data[0], launch.data[7], launch.data[6], &yes,
                  &has_group,     &code_type,     &yes,           &mode,
                  &dtype_max,     codes,          scales.data(),  scales.data() + p.rows};
  const char* dtypes[] = {launch.dtypes[0], "float32", launch.dtypes[6], "bool", "bool",    "int64",
                          "bool",           "int64",   "float32",        "int8", "float32", "float32"};
  int64_t x[] = {p.rows, p.depth};
  int64_t* extents[] = {x, launch.shapes.extents[7], launch.shapes.extents[6], x, x, x, x, x, x, x, x, x};
  int ranks[] = {2, launch.shapes.ranks[7], 1, 0, 0, 0, 0, 0, 0, 2, 1, 1};
  Launch{"MsOpsDynamicQuant", std::size(data), data, {ranks, extents}, dtypes}.Simulate();
  return scales;
}

// An exact product scales its sums afterwards, so its codes are only widened.
std::vector<float> Expand(const Product& product, const char* scale_type) {
  const QuantMatmulProblem& p = product.p;
  std::vector<float> weight(p.channels * p.depth);
  if (weight.empty()) return weight;
  bool has_offset = p.has_offset, transpose = true, int4 = p.code_type == DType::kInt4;
  int64_t group_size = p.group_size, out_type = static_cast<int64_t>(DType::kFloat32), inverts = 0;
  const std::vector<float> ones(p.channels, 1);
  const void* const scale = product.is_exact ? static_cast<const void*>(ones.data()) : product.scale;
  if (product.is_exact) scale_type = "float32";

  const void* data[] = {product.codes, scale,      has_offset ? product.offset : scale,
                        &has_offset,   &transpose, &group_size,
                        &int4,         &out_type,  &inverts,
                        weight.data()};
  const char* dtypes[] = {"int8",  scale_type, scale_type, "bool",  "bool",
                          "int64", "bool",     "int64",    "int64", "float32"};
  int64_t codes[] = {p.channels, p.depth >> int4}, scales[] = {p.channels, p.groups},
          y[] = {p.channels, p.depth};
  int64_t* extents[] = {codes, scales, scales, y, y, y, y, y, y, y};
  int ranks[] = {2, 2, 2, 0, 0, 0, 0, 0, 0, 2};
  Launch{"MsOpsAntiQuant", std::size(data), const_cast<void**>(data), {ranks, extents}, dtypes}.Simulate();
  return weight;
}

void Multiply(const Product& product, const std::vector<float>& weight) {
  const QuantMatmulProblem& p = product.p;
  const cpu::IeeeFloatScope ieee;
  std::vector<float> x(p.depth);
  for (int64_t row = 0; row < product.rows; ++row) {
    const Product one = product.Rows(row, 1);
    if (p.x_type == DType::kInt8) std::copy_n(reinterpret_cast<const int8_t*>(one.x), p.depth, x.begin());
    if (p.x_type != DType::kInt8 && p.depth > 0) cpu::portable::Widen(p.x_type, one.x, 0, p.depth, x.data());
    const double worth = one.TokenScale(0);
    for (int64_t channel = 0; channel < p.channels; ++channel) {
      const double sum = std::inner_product(x.begin(), x.end(), weight.begin() + channel * p.depth, 0.0,
                                            std::plus<double>(), std::multiplies<double>());
      const Product::Sums sums = {static_cast<float>(product.is_exact ? sum : sum * worth)};
      one.Write(&sums, &worth, channel, 1);
    }
  }
}

}  // namespace

bool Simulate(const QuantMatmulProblem& given, const Launch& launch) {
  if (!IsSimulating()) return false;
  QuantMatmulProblem p = given;
  std::vector<void*> in(launch.data, launch.data + launch.count);
  std::vector<int8_t> codes(p.has_smooth ? p.rows * p.depth : 0);
  std::vector<float> scales;
  if (!codes.empty()) {
    scales = Round(p, launch, codes.data());
    in[0] = codes.data(), in[5] = scales.data();
    p.x_type = DType::kInt8, p.has_token_scale = true, p.has_smooth = false;
  }
  const Product whole =
      cpu::portable::WholeProduct(p, in[0], in[1], in[2], in[3], in[4], static_cast<float*>(in[5]),
                                  static_cast<float*>(in[7]), in.back());
  ForEachExpert(whole, in[6],
                [&](const Product& product) { Multiply(product, Expand(product, launch.dtypes[2])); });
  return true;
}

}  // namespace ms_ops::aot
