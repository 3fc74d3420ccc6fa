// The entries that MindSpore calls for each operator: its launch, and its inference in graphs.
#include <stdexcept>
#include <utility>

#include "op_cpu/mindspore/constants.h"
#include "op_cpu/runtime/launch.h"

namespace ms_ops::aot {
namespace {

struct LaunchReader {
  const Launch& launch;
  size_t inputs = 0, arguments = 0;  // Read so far.

  void Input(const char*, TensorSpec& tensor) { tensor = launch.Spec(arguments++), ++inputs; }
  template <typename T>
  void Attribute(const char*, T& value) {
    value = static_cast<T>(*static_cast<const ScalarOf<T>*>(launch.data[arguments++]));
  }
};

template <typename Problem, typename... Buffers, size_t... kIndex>
void RunKernel(void (*kernel)(const cpu::Schedule&, const Problem&, Buffers...), const Problem& problem,
               const LaunchReader& read, std::index_sequence<kIndex...>) {
  const size_t attributes = read.arguments - read.inputs;  // They lie between the inputs and the outputs.
  cpu::Launch(kernel, read.launch.Bytes(read.arguments), problem,
              static_cast<Buffers>(read.launch.data[kIndex < read.inputs ? kIndex : kIndex + attributes])...);
}

template <typename Call, typename Problem, typename... Buffers>
void CheckAndRun(const Launch& launch,
                 void (*cpu::KernelTable::*kernel)(const cpu::Schedule&, const Problem&, Buffers...)) {
  Call call;
  LaunchReader read{launch};
  call.Visit(read);
  static_assert(sizeof...(Buffers) <= kMostArguments / 2, "leave room for the attributes");
  Problem problem;
  std::string error = Describe(call, &problem);
  if (error.empty()) error = CheckValues(problem, launch.data);
  if (!error.empty()) throw std::invalid_argument(error);
  if (launch.Simulate()) return;
  RunKernel(cpu::ActiveInstructionSet().kernels->*kernel, problem, read,
            std::index_sequence_for<Buffers...>());
}

// Inference gets the inputs' shapes, but neither their dtypes nor the scalars. So where an output's shape may
// depend on them, the primitive holds the integer attributes, and the first input's dtype as "container".
struct PrimitiveReader {
  Shapes shapes;
  Attributes* attributes;
  Constants constants{attributes};
  int inputs = 0, passed = 0;  // Read so far.

  void Input(const char*, TensorSpec& tensor) {
    if (inputs == 0) Attribute("container", tensor.dtype);
    tensor.shape = constants.At(inputs++) ? Shape{1} : shapes[passed++];
  }
  template <typename T>
  void Attribute(const char* name, T& value) {
    const std::string key = std::string("ms_ops_") + name;
    if (attributes->Has(key)) value = static_cast<T>(attributes->Int(key));
  }
};

// MindSpore takes a bare value from an operator with one output, and a vector from one with several.
template <typename Call, typename T>
auto OneOrAll(std::vector<T> values) {
  if constexpr (std::tuple_size_v<decltype(Call().Outputs())> == 1) {
    return values[0];
  } else {
    return values;
  }
}

template <typename Call>
auto InferShape(Shapes shapes, Attributes* attributes) {
  Call call{};
  call.Visit(PrimitiveReader{shapes, attributes});
  std::vector<Shape> results;
  for (const OutputSpec& output : call.Outputs()) results.push_back(output.shape);
  return OneOrAll<Call>(std::move(results));
}

// Python has worked out MindSpore's ids of the dtypes, and left them on the primitive.
template <typename Call>
auto InferType(Attributes* attributes) {
  const std::vector<int64_t> ids = attributes->Ints("ms_ops_output_types");
  return OneOrAll<Call>(std::vector<int>(ids.begin(), ids.end()));
}

}  // namespace

#ifdef __clang__
#pragma clang diagnostic ignored "-Wreturn-type-c-linkage"  // MindSpore's convention returns C++ vectors.
#endif

// MindSpore looks inference up by the kernel's name, which on Ascend starts with "aclnn".
#define MS_OPS_EXPORT_INFERENCE(name, Call)                                                    \
  MS_OPS_EXPORT auto name##InferShape(int* ranks, int64_t** extents, Attributes* attributes) { \
    return InferShape<Call>({ranks, extents}, attributes);                                     \
  }                                                                                            \
  MS_OPS_EXPORT auto name##InferType(std::vector<int>, Attributes* attributes) {               \
    return InferType<Call>(attributes);                                                        \
  }

#define MS_OPS_EXPORT_OPERATOR(Op, op, ...)                                                               \
  MS_OPS_EXPORT int MsOps##Op(int count, void** data, int* ranks, int64_t** extents, const char** dtypes, \
                              void*, Attributes* attributes) {                                            \
    const auto run = [](const Launch& launch) { CheckAndRun<Op##Call>(launch, &cpu::KernelTable::op); };  \
    Run(run, {"MsOps" #Op, count, data, {ranks, extents}, dtypes}, attributes);                           \
    return 0;                                                                                             \
  }                                                                                                       \
  MS_OPS_EXPORT_INFERENCE(MsOps##Op, Op##Call)                                                            \
  MS_OPS_EXPORT_INFERENCE(aclnnMsOps##Op, Op##Call)

MS_OPS_OPERATORS(MS_OPS_EXPORT_OPERATOR)

}  // namespace ms_ops::aot
