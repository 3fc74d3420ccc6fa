#include "device.h"

#include <cstdlib>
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

// Hands the call to `simulate`, which is one of the simulator's functions, and returns its answer.
template <typename Simulate>
std::string Ask(Operator op, std::vector<aclTensor>& tensors, std::vector<Attribute>& attributes,
                bool with_data, Simulate simulate) {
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
    char* data = !with_data ? nullptr
                 : i < op.input_count && op.auto_contiguous && !(op.updated >> i & 1)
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
  return simulate(&call, aclrtGetSocName());
}

}  // namespace

aclnnStatus PlanOperator(Operator op, const std::vector<const aclTensor*>& tensors,
                         std::vector<Attribute> attributes, uint64_t* workspace_bytes,
                         aclOpExecutor** executor) {
  if (const aclnnStatus status = Plan(tensors, nullptr, workspace_bytes, executor)) return status;
  aclOpExecutor& plan = **executor;

  // As in CANN, tiling runs in this first step, and says how large the workspace must be.
  const std::string tiling = Ask(op, plan.tensors, attributes, false, MsOpsSimPlanOperator);
  const std::string field = "\"workspace_bytes\":";
  const size_t at = tiling.find(field);
  if (at == std::string::npos) return Fail(tiling);
  *workspace_bytes = plan.needed_bytes = std::strtoull(&tiling[at + field.size()], nullptr, 10);

  plan.run = [op, attributes, &plan](std::vector<aclTensor>& now) mutable {
    const std::string answer =
        Ask(op, now, attributes, true, [&](const MsOpsSimCall* call, const char* chip) {
          return MsOpsSimLaunchInWorkspace(call, chip, plan.workspace.address, plan.workspace.bytes);
        });
    return answer == "{}" ? "" : answer;
  };
  return 0;
}

}  // namespace standin
