#include "device.h"

#include <mutex>

#include "sim/host/abi.h"

extern "C" const char* aclrtGetSocName();

namespace standin {
namespace {

struct Arguments {
  void Add(void* address, std::vector<int64_t>* shape, const char* dtype) {
    data.push_back(address);
    ranks.push_back(shape ? shape->size() : 0);
    shapes.push_back(shape ? shape->data() : nullptr);
    dtypes.push_back(dtype);
  }

  std::vector<void*> data;
  std::vector<int> ranks;
  std::vector<int64_t*> shapes;
  std::vector<const char*> dtypes;
};

std::vector<char> Contiguous(const aclTensor& tensor) {
  const size_t item = tensor.ItemBytes();
  std::vector<char> copy(tensor.Count() * item);
  for (int64_t i = 0; i < tensor.Count(); ++i) std::memcpy(&copy[i * item], tensor.At(i), item);
  return copy;
}

std::string Launch(Operator op, std::vector<aclTensor>& tensors, std::vector<Attribute>& attributes) {
  static std::once_flag started;
  std::call_once(started, MsOpsSimStart, kProject, kBuildCommand.size(), kBuildCommand.data());

  Arguments arguments;
  std::vector<std::vector<char>> copies;
  for (size_t i = 0; i < tensors.size(); ++i) {
    aclTensor& tensor = tensors[i];
    if (i == op.input_count) {
      for (Attribute& attribute : attributes) arguments.Add(attribute.bytes, nullptr, attribute.dtype);
    }
    // Without AutoContiguous, a kernel reads a view's storage as if it had no strides.
    char* data = i < op.input_count && op.auto_contiguous
                     ? copies.emplace_back(Contiguous(tensor)).data()
                     : tensor.storage + tensor.offset * tensor.ItemBytes();
    arguments.Add(data, &tensor.shape, tensor.DTypeName());
  }
  const MsOpsSimCall call{kProject,
                          op.type,
                          static_cast<int>(arguments.data.size()),
                          arguments.data.data(),
                          arguments.ranks.data(),
                          arguments.shapes.data(),
                          arguments.dtypes.data()};
  MsOpsSimOptions options{};
  options.chip = aclrtGetSocName();
  const std::string answer = MsOpsSimLaunchOperator(&call, &options);
  return answer.rfind("{\"launch\"", 0) == 0 ? "" : answer;
}

}  // namespace

aclnnStatus PlanOperator(Operator op, const std::vector<const aclTensor*>& tensors,
                         std::vector<Attribute> attributes, uint64_t* workspace_bytes,
                         aclOpExecutor** executor) {
  const auto run = [op, attributes](std::vector<aclTensor>& now) mutable {
    return Launch(op, now, attributes);
  };
  return Plan(tensors, run, workspace_bytes, executor);
}

}  // namespace standin
