// MindSpore's calling convention for an "aot" custom operator.
#ifndef MS_OPS_OP_CPU_MINDSPORE_AOT_H_
#define MS_OPS_OP_CPU_MINDSPORE_AOT_H_

#include <string>
#include <vector>

#include "op_host/common/shape.h"

#if _GLIBCXX_USE_CXX11_ABI
#error "MindSpore passes std::string in the old ABI: build with -D_GLIBCXX_USE_CXX11_ABI=0"
#endif

#define MS_OPS_EXPORT extern "C" __attribute__((visibility("default")))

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

  template <typename T>
  T Scalar(int i) const {
    return *static_cast<const T*>(data[i]);
  }
  template <typename Enum>
  Enum Choice(int i) const {
    return static_cast<Enum>(Scalar<int64_t>(i));
  }

  // Throws `error` if there is one. Otherwise hands the launch to the simulator, if one is listening, and
  // returns whether it is still for the CPU kernel to run.
  bool IsForCpu(const std::string& error) const;
};

// Calls `run` on the launch. An eager call leaves its constant arguments on the primitive, as text: they
// are put back in their places.
void Run(void (*run)(const Launch&), const Launch& launch, Attributes* attributes);

// The ids of the output dtypes, which Python has worked out and left on the primitive.
std::vector<int> OutputTypes(Attributes* attributes);

inline int OneOrAll(std::vector<int> types, const Shape*) { return types[0]; }
inline std::vector<int> OneOrAll(std::vector<int> types, const std::vector<Shape>*) { return types; }

}  // namespace ms_ops::aot

// MindSpore looks inference up by the kernel's name, which on Ascend starts with "aclnn".
#define MS_OPS_EXPORT_INFERENCE(name, infer_shape)                                                          \
  MS_OPS_EXPORT auto name##InferShape(int* ranks, int64_t** extents, ms_ops::aot::Attributes* attributes) { \
    return infer_shape({ranks, extents}, attributes);                                                       \
  }                                                                                                         \
  MS_OPS_EXPORT auto name##InferType(std::vector<int>, ms_ops::aot::Attributes* attributes) {               \
    using Outputs = decltype(infer_shape({}, nullptr));                                                     \
    return ms_ops::aot::OneOrAll(ms_ops::aot::OutputTypes(attributes), static_cast<Outputs*>(nullptr));     \
  }

#define MS_OPS_EXPORT_OPERATOR(op_type, run, infer_shape)                                               \
  MS_OPS_EXPORT int op_type(int count, void** data, int* ranks, int64_t** extents, const char** dtypes, \
                            void*, ms_ops::aot::Attributes* attributes) {                               \
    ms_ops::aot::Run(run, {#op_type, count, data, {ranks, extents}, dtypes}, attributes);               \
    return 0;                                                                                           \
  }                                                                                                     \
  MS_OPS_EXPORT_INFERENCE(op_type, infer_shape)                                                         \
  MS_OPS_EXPORT_INFERENCE(aclnn##op_type, infer_shape)

#ifdef __clang__
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"  // MindSpore's convention returns C++ vectors.
#endif

#endif  // MS_OPS_OP_CPU_MINDSPORE_AOT_H_
