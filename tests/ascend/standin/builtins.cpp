// The few built-in operators that MindSpore needs to copy a view and to run our gradients.
// Copies take any dtype. Arithmetic is float32 alone.
#include <algorithm>
#include <cstring>

#include "aclnn.h"

namespace {

using Tensors = std::vector<aclTensor>;
using Shape = std::vector<int64_t>;

constexpr aclDataType kFloat32 = 0;

float& FloatAt(const aclTensor& tensor, int64_t index) { return *reinterpret_cast<float*>(tensor.At(index)); }

aclTensor Broadcast(aclTensor tensor, const Shape& shape) {
  tensor.strides.insert(tensor.strides.begin(), shape.size() - tensor.shape.size(), 0);
  tensor.shape.insert(tensor.shape.begin(), shape.size() - tensor.shape.size(), 1);
  for (size_t axis = 0; axis < shape.size(); ++axis) tensor.strides[axis] *= tensor.shape[axis] != 1;
  tensor.shape = shape;
  return tensor;
}

aclTensor WithAxis(aclTensor tensor, size_t from_end) {
  tensor.shape.insert(tensor.shape.end() - from_end, 1);
  tensor.strides.insert(tensor.strides.end() - from_end, 0);
  return tensor;
}

std::string Copy(const aclTensor& from, const aclTensor& to) {
  if (from.dtype != to.dtype) return "the stand-in for CANN does not convert dtypes";
  const aclTensor source = Broadcast(from, to.shape);
  for (int64_t i = 0; i < to.Count(); ++i) std::memcpy(to.At(i), source.At(i), to.ItemBytes());
  return "";
}

std::string Zero(const aclTensor& tensor) {
  for (int64_t i = 0; i < tensor.Count(); ++i) std::memset(tensor.At(i), 0, tensor.ItemBytes());
  return "";
}

// Walks `shape`, and adds each result into `out`, which may be broadcast: so it also reduces.
template <typename Formula>
std::string Accumulate(const Shape& shape, aclTensor a, aclTensor b, aclTensor out, Formula formula) {
  if (a.dtype != kFloat32 || b.dtype != kFloat32) return "the stand-in for CANN computes in float32 alone";
  Zero(out);
  for (aclTensor* tensor : {&a, &b, &out}) *tensor = Broadcast(*tensor, shape);
  for (int64_t i = 0; i < out.Count(); ++i) FloatAt(out, i) += formula(FloatAt(a, i), FloatAt(b, i));
  return "";
}

std::string Sum(const aclTensor& in, const Shape& axes, aclTensor out) {
  const int64_t rank = in.shape.size();
  out.shape = in.shape;
  for (int64_t axis : axes) out.shape[(axis + rank) % rank] = 1;
  if (axes.empty()) out.shape.assign(rank, 1);
  out.strides.assign(rank, 1);
  for (int64_t axis = rank - 1; axis > 0; --axis) out.strides[axis - 1] = out.strides[axis] * out.shape[axis];
  return Accumulate(in.shape, in, in, out, [](float value, float) { return value; });
}

// As [..., m, k, n].
std::string Matmul(Tensors& t) {
  Shape shape = t[2].shape;
  shape.insert(shape.end() - 1, t[0].shape.back());
  return Accumulate(shape, WithAxis(t[0], 0), WithAxis(t[1], 2), WithAxis(t[2], 1), std::multiplies<float>());
}

}  // namespace

#define LIST(...) __VA_ARGS__
#define BUILT_IN(name, tensors, result, ...)                                                                 \
  extern "C" aclnnStatus aclnn##name##GetWorkspaceSize(__VA_ARGS__, uint64_t* bytes, aclOpExecutor** plan) { \
    return standin::Plan({LIST tensors}, result, bytes, plan);                                               \
  }                                                                                                          \
  extern "C" aclnnStatus aclnn##name(void*, uint64_t, aclOpExecutor* plan, aclrtStream) {                    \
    return standin::Execute(plan);                                                                           \
  }

using In = const aclTensor*;

BUILT_IN(InplaceCopy, (to, from), [](Tensors& t) { return Copy(t[1], t[0]); }, In to, In from)
BUILT_IN(Cast, (from, to), [](Tensors& t) { return Copy(t[0], t[1]); }, In from, aclDataType, In to)
BUILT_IN(InplaceZero, (out), [](Tensors& t) { return Zero(t[0]); }, In out)
BUILT_IN(
    InplaceOne, (out),
    [](Tensors& t) { return Accumulate(t[0].shape, t[0], t[0], t[0], [](float, float) { return 1.0f; }); },
    In out)
BUILT_IN(
    Mul, (a, b, out),
    [](Tensors& t) { return Accumulate(t[2].shape, t[0], t[1], t[2], std::multiplies<float>()); }, In a, In b,
    In out)
BUILT_IN(
    ReduceSum, (in, out), [axes = axes->values](Tensors& t) { return Sum(t[0], axes, t[1]); }, In in,
    const aclIntArray* axes, bool, aclDataType, In out)
BUILT_IN(Matmul, (a, b, out), Matmul, In a, In b, In out, int8_t)
