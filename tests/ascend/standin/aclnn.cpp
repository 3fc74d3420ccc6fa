#include "aclnn.h"

#include <cstring>
#include <map>
#include <numeric>

namespace {

struct DType {
  const char* name;
  size_t bits;
};

const std::map<aclDataType, DType> kDTypes = {
#define SIM_DTYPE(enumerator, value, bits, name, mindspore_name, ...) {value, {mindspore_name, bits}},
#include "sim/host/dtypes.inc"
};

constexpr aclnnStatus kNullParameter = 161001;
constexpr aclnnStatus kInnerError = 561000;

std::string recent_error;

}  // namespace

const char* aclTensor::DTypeName() const { return kDTypes.at(dtype).name; }

// MindSpore's shape of an int4 tensor counts bytes.
size_t aclTensor::ItemBytes() const { return (kDTypes.at(dtype).bits + 7) / 8; }

int64_t aclTensor::Count() const {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>());
}

char* aclTensor::At(int64_t index) const {
  int64_t place = offset;
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    place += index % shape[axis] * strides[axis];
  return storage + place * ItemBytes();
}

aclnnStatus standin::Plan(const std::vector<const aclTensor*>& tensors, decltype(aclOpExecutor::run) run,
                          uint64_t* workspace_bytes, aclOpExecutor** executor) {
  aclOpExecutor plan{{}, std::move(run)};
  for (const aclTensor* tensor : tensors) {
    if (!tensor) return kNullParameter;
    plan.tensors.push_back(*tensor);
  }
  *workspace_bytes = 0;
  *executor = new aclOpExecutor(std::move(plan));
  return 0;
}

aclnnStatus standin::Fail(const std::string& message) {
  recent_error = message;
  return kInnerError;
}

aclnnStatus standin::Execute(aclOpExecutor* executor, Workspace workspace) {
  const uint64_t given = workspace.address ? workspace.bytes : 0;
  if (given < executor->needed_bytes) {
    return Fail("the workspace has " + std::to_string(given) + " bytes, and the operator asked for " +
                std::to_string(executor->needed_bytes));
  }
  executor->workspace = workspace;
  const std::string error = executor->run(executor->tensors);
  return error.empty() ? 0 : Fail(error);
}

extern "C" {

const char* aclGetRecentErrMsg() { return recent_error.c_str(); }

aclTensor* aclCreateTensor(const int64_t* shape, uint64_t rank, aclDataType dtype, const int64_t* strides,
                           int64_t offset, int /*format*/, const int64_t* /*storage_shape*/, uint64_t,
                           void* data) {
  return new aclTensor{
      dtype, {shape, shape + rank}, {strides, strides + rank}, offset, static_cast<char*>(data)};
}

aclScalar* aclCreateScalar(void* value, aclDataType dtype) {
  auto* scalar = new aclScalar{dtype, {}};
  std::memcpy(scalar->bytes, value, kDTypes.at(dtype).bits / 8);
  return scalar;
}

aclIntArray* aclCreateIntArray(const int64_t* values, uint64_t count) {
  return new aclIntArray{{values, values + count}};
}

int aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* data) {
  executor->tensors.at(index).storage = tensor->storage = static_cast<char*>(data);
  return 0;
}

}  // extern "C"
