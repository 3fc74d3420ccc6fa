// Guarded random tensors, and launches on every instruction set.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "op_cpu/runtime/settings.h"
#include "runner.h"
#include "scalar_formats.h"

namespace ms_ops::testing {

inline DType AnyFloat() { return Pick({DType::kFloat32, DType::kFloat16, DType::kBFloat16}); }
inline DType AnyCode() {
  return Pick({DType::kInt8, DType::kInt4, DType::kFloat8E4M3, DType::kFloat8E5M2, DType::kHiFloat8});
}
// Up to `most`, and often at or beside the size of a vector, block, span or tile.
int64_t AnyLength(int64_t most);

// Contiguous elements between two forbidden pages, against one of them or oddly aligned.
class Tensor {
 public:
  Tensor(DType type, Shape shape);  // The shape counts values, also of int4.
  static Tensor Of(DType type, const Shape& shape, const std::vector<float>& values);
  // Ordinary values, or by turns constants, ties, subnormals, extremes, NaN and Inf.
  static Tensor Random(DType type, const Shape& shape);

  TensorSpec spec() const;  // As the operators take it: int4 packed in int8.
  DType type() const { return type_; }
  int64_t count() const { return count_; }
  void* data() const { return data_; }
  float* floats() const { return static_cast<float*>(data()); }
  uint32_t Bits(int64_t index) const;
  void SetBits(int64_t index, uint32_t bits);
  std::vector<float> Values() const;
  bool MarginsAreIntact() const;

 private:
  DType type_;
  Shape shape_;
  int64_t count_, bytes_, room_;
  std::shared_ptr<uint8_t> pages_;
  uint8_t* data_;
};

// Those that this processor runs, and those that the build emulates.
std::vector<cpu::InstructionSet> InstructionSets();

using Outputs = std::vector<Tensor>;
using Launch = std::function<void(const cpu::KernelTable&, const cpu::Schedule&, const Outputs&)>;

// Launches on every instruction set, plainly and in small streamed pieces on several threads. Each output
// must equal the expected one, NaN payloads and the sign of zero aside.
void ExpectEverywhere(const std::string& label, const Outputs& expected, const Launch& launch);

// Whether a plain launch on the fastest instruction set gives those outputs.
bool GivesOnOneSet(const Outputs& expected, const Launch& launch);

std::string Label(std::initializer_list<const Tensor*> tensors);

}  // namespace ms_ops::testing
