// What the launcher learns from an OpDef, as CANN's build does.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "include/exe_graph/runtime/infer_datatype_context.h"
#include "include/exe_graph/runtime/infer_shape_context.h"
#include "include/exe_graph/runtime/tiling_context.h"
#include "tensor.h"

namespace sim::host {

// The dtypes of the inputs, then of the outputs. CANN compiles the kernel once for each row, unless
// DataTypeForBinQuery sends it to another.
using Row = std::vector<const DType*>;

struct Attribute {
  std::string name;
  const DType* dtype;
};

struct Operator {
  std::string project;
  std::string type;
  std::vector<std::string> tensors;  // The names of the inputs, then of the outputs.
  size_t input_count = 0;
  // The inputs that the OpDef names again after its outputs, to write them in place. As in aclnn, a call
  // passes each once, and so `tensors` and the rows hold each once. The kernel and the host code get each
  // twice.
  std::vector<size_t> updated;
  std::vector<Attribute> attributes;
  std::map<std::string, std::vector<Row>> rows;  // By chip family.
  std::map<std::string, std::vector<Row>>
      compiled_rows;            // For each of those, the row whose kernel serves it.
  bool auto_contiguous = true;  // On every input, for every chip.
  ge::graphStatus (*infer_shape)(gert::InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_dtype)(gert::InferDataTypeContext*) = nullptr;
  ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
  std::string& (*reported_errors)() = nullptr;  // By those three, on this thread.

  size_t OutputCount() const { return tensors.size() - input_count; }
  const Row& CompiledRow(const std::string& family, const Row& row) const;
};

// Compiles and reads the operator's host code on first use.
const Operator& FindOperator(const std::string& project, const std::string& op_type);

}  // namespace sim::host
