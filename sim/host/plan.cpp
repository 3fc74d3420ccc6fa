#include "plan.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "error.h"
#include "include/tiling/platform/platform_ascendc.h"

namespace sim::host {
namespace {

constexpr uint32_t kMostBlocks = 65535;  // SetBlockDim's documented limit.

// Passes if some row of the chip starts with the dtypes of `tensors`.
void NeedRow(const Operator& op, const Chip& chip, const std::vector<Tensor>& tensors) {
  const auto found = op.rows.find(chip.family);
  if (found == op.rows.end())
    throw UnsupportedDType(op.type + ": the OpDef has no config for " + chip.family);
  const std::vector<Row>& rows = found->second;
  const auto fits = [](const Tensor& tensor, const DType* dtype) { return tensor.dtype == dtype; };
  for (const Row& row : rows) {
    if (std::equal(tensors.begin(), tensors.end(), row.begin(), fits)) return;
  }
  std::string given;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const std::string one = tensors[i].dtype->name + (" for " + op.tensors[i]);
    if (std::none_of(rows.begin(), rows.end(), [&](const Row& row) { return fits(tensors[i], row[i]); })) {
      given = one;
      break;
    }
    given += (i == 0 ? "" : i == 1 ? " together with " : ", ") + one;
  }
  throw UnsupportedDType(op.type + ": " + chip.family + " does not support " + given);
}

NodeTensor ToNodeTensor(const Operator& op, const Tensor& tensor) {
  if (tensor.shape.size() > gert::Shape::kMaxDimNum) {
    throw BadCall(op.type + ": " + tensor.ToString() + " has more axes than CANN allows");
  }
  NodeTensor result;
  result.desc.SetDataType(tensor.dtype->value);
  for (int64_t extent : tensor.shape) {
    if (extent < 0) throw BadCall(op.type + ": " + tensor.ToString() + " has a negative extent");
    result.shape.MutableOriginShape().AppendDim(extent);
    result.shape.MutableStorageShape().AppendDim(extent);
  }
  return result;
}

AttrValue ToAttrValue(const Operator& op, const Attribute& attribute, const Tensor& given) {
  if (given.dtype != attribute.dtype || given.Bytes() * 8 != uint64_t(given.dtype->bits) || !given.data) {
    throw BadCall(op.type + ": attribute " + attribute.name + " is " + given.ToString() +
                  "; it must be one " + attribute.dtype->name);
  }
  AttrValue value;
  std::memset(&value, 0xCD, sizeof(value));  // Reading it as a wider type must not work by luck.
  std::memcpy(&value, given.data, given.Bytes());
  return value;
}

// Runs one of the operator's host functions.
template <typename Context>
void RunStep(const Operator& op, const char* step, ge::graphStatus (*function)(Context*), Context* context) {
  std::string& errors = op.reported_errors();
  errors.clear();
  if (function(context) == ge::GRAPH_SUCCESS) return;
  throw BadCall(errors.empty() ? op.type + ": " + step + " refused the call" : errors);
}

std::vector<Tensor> InferOutputs(const Operator& op, Node& node) {
  node.outputs.assign(op.OutputCount() + op.updated.size(), {});
  gert::InferDataTypeContext dtypes(node);
  RunStep(op, "dtype inference", op.infer_dtype, &dtypes);
  gert::InferShapeContext shapes(node);
  RunStep(op, "shape inference", op.infer_shape, &shapes);
  std::vector<Tensor> outputs;
  for (NodeTensor& inferred : node.outputs) {
    if (outputs.size() == op.OutputCount()) break;
    const std::string& name = op.tensors[op.input_count + outputs.size()];
    const gert::Shape& shape = inferred.shape.MutableStorageShape() = inferred.shape.GetOriginShape();
    Tensor& output = outputs.emplace_back();
    output.dtype = FindDType(inferred.desc.GetDataType());
    if (!output.dtype) throw BrokenRule(op.type, "inference", name + " was given no dtype");
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
      if (shape.GetDim(axis) < 0)
        throw BrokenRule(op.type, "inference", name + " was given a negative extent");
      output.shape.push_back(shape.GetDim(axis));
    }
  }
  return outputs;
}

fe::PlatFormInfos PlatformOf(const Chip& chip) {
  using platform_ascendc::SocVersion;
  constexpr int32_t kAscend950 = 4;
  const bool is_310p = chip.arch == Arch::k310P;
  fe::PlatFormInfos platform;
  platform.soc_version = chip.arch == Arch::k950 ? kAscend950
                                                 : static_cast<int32_t>(is_310p ? SocVersion::ASCEND310P
                                                                                : SocVersion::ASCEND910B);
  platform.vector_cores = chip.cores;
  platform.cube_cores = chip.cube_cores();
  platform.system_workspace_bytes = SystemWorkspaceBytes(chip);
  platform.ub_bytes = chip.ub_reported_bytes;
  platform.l2_bytes = chip.l2_bytes;
  return platform;
}

void Tile(const Operator& op, const Chip& chip, Node& node, Plan& plan) {
  fe::PlatFormInfos platform = PlatformOf(chip);
  const auto context = std::make_unique<gert::TilingContext>(node, &platform);
  RunStep(op, "tiling", op.tiling, context.get());
  plan.tiling_key = context->GetTilingKey();
  plan.block_dim = context->GetBlockDim();
  if (plan.block_dim == 0 || plan.block_dim > kMostBlocks) {
    throw BrokenRule(op.type, "tiling",
                     "the block count is " + std::to_string(plan.block_dim) + "; SetBlockDim needs 1 to " +
                         std::to_string(kMostBlocks));
  }
  if (context->GetWorkspaceNum() > 0) plan.workspace_bytes = *context->GetWorkspaceSizes(1);
  const gert::TilingData& data = *context->GetRawTilingData();
  if (data.GetDataSize() > data.GetCapacity())
    throw BrokenRule(op.type, "tiling", "the data overflows its buffer");
  plan.tiling_data.assign(static_cast<const char*>(data.GetData()), data.GetDataSize());
}

}  // namespace

Plan PlanLaunch(const Operator& op, const Chip& chip, const std::vector<Tensor>& arguments) {
  const size_t leading = op.input_count + op.attributes.size();
  if (arguments.size() != leading && arguments.size() != leading + op.OutputCount()) {
    throw BadCall(op.type + ": got " + std::to_string(arguments.size()) + " arguments for " +
                  std::to_string(op.input_count) + " inputs, " + std::to_string(op.attributes.size()) +
                  " attributes and " + std::to_string(op.OutputCount()) + " outputs");
  }
  Plan plan;
  plan.tensors.assign(arguments.begin(), arguments.begin() + op.input_count);
  NeedRow(op, chip, plan.tensors);

  Node node{op.type.c_str(), {}, {}, {}};
  for (const Tensor& input : plan.tensors) node.inputs.push_back(ToNodeTensor(op, input));
  auto argument = arguments.begin() + op.input_count;
  for (const Attribute& attribute : op.attributes)
    node.attrs.push_back(ToAttrValue(op, attribute, *argument++));

  // As under aclnn, tiling sees the caller's outputs, whatever inference says.
  const std::vector<Tensor> inferred = InferOutputs(op, node);
  for (size_t i = 0; i < inferred.size(); ++i) {
    const Tensor& output = argument == arguments.end() ? inferred[i] : *argument++;
    node.outputs[i] = ToNodeTensor(op, output);
    plan.tensors.push_back(output);
    plan.launches |= output.Bytes() > 0;
  }
  for (size_t i = 0; i < op.updated.size(); ++i) {
    node.outputs[inferred.size() + i] = node.inputs[op.updated[i]];
    plan.launches |= plan.tensors[op.updated[i]].Bytes() > 0;
  }
  NeedRow(op, chip, plan.tensors);
  if (plan.launches) Tile(op, chip, node, plan);
  for (size_t i = 0; i < inferred.size(); ++i) {
    const Tensor& output = plan.tensors[op.input_count + i];
    if (output.dtype == inferred[i].dtype && output.shape == inferred[i].shape) continue;
    throw BadCall(op.type + ": output " + op.tensors[op.input_count + i] + " is " + output.ToString() +
                  ", but the operator infers " + inferred[i].ToString());
  }
  return plan;
}

}  // namespace sim::host
