// MindSpore's calling convention for an "aot" custom operator.
#pragma once

#include <string>
#include <vector>

#include "op_host/common/shape.h"

#if _GLIBCXX_USE_CXX11_ABI
#error "MindSpore passes std::string in the old ABI: build with -D_GLIBCXX_USE_CXX11_ABI=0"
#endif

#define MS_OPS_EXPORT extern "C" __attribute__((visibility("default")))

namespace ms_ops {
struct QuantMatmulProblem;
}

namespace ms_ops::aot {

// Reads the primitive's attributes. The methods stand in the order of mindspore::AotExtra's virtual table,
// since the wheel has no header for it that compiles alone.
class Attributes {
 public:
  virtual ~Attributes() = default;
  virtual bool Has(std::string name) = 0;
  virtual bool Bool(std::string name) = 0;
  virtual int64_t Int(std::string name) = 0;
  virtual float Float(std::string name) = 0;
  virtual std::string Text(std::string name) = 0;
  virtual std::vector<int64_t> Ints(std::string name) = 0;
};

// The shapes of the tensor inputs, as shape inference gets them.
struct Shapes {
  int* ranks;
  int64_t** extents;

  Shape operator[](int i) const { return Shape(extents[i], extents[i] + ranks[i]); }
};

// The arguments of a launch: the inputs, then the attributes as scalars, then the outputs.
struct Launch {
  const char* op_type;
  int count;
  void** data;
  Shapes shapes;
  const char** dtypes;

  TensorSpec Spec(int i) const;
  int64_t Bytes(int i) const;

  // Hands the launch to the simulator if one is listening, and returns whether it did.
  bool Simulate() const;
};

// Calls `run` on the launch, with the constants of constants.h back in their places.
void Run(void (*run)(const Launch&), const Launch& launch, Attributes* attributes);

}  // namespace ms_ops::aot
