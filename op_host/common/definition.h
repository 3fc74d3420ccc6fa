// Fills in an OpDef from an operator's signature.
#pragma once

#include <algorithm>
#include <vector>

#include "context.h"

namespace ms_ops {

// What CANN compiles of a kernel. One binary serves a kernel that takes its dtypes from its tiling.
enum class Binaries { kOneForEachRow, kOneForAllDTypes };

namespace definition_detail {

using Names = std::vector<const char*>;

// Declares the attributes that it visits, and collects the inputs' names.
struct Declarer {
  ops::OpDef& op;
  Names& inputs;

  void Input(const char* name, const TensorSpec&) { inputs.push_back(name); }
  template <typename T>
  void Attribute(const char* name, const T&) {
    ops::OpAttrDef& attribute = op.Attr(name).AttrType(ops::REQUIRED);
    std::is_same<T, bool>::value    ? attribute.Bool()
    : std::is_same<T, float>::value ? attribute.Float()
                                    : attribute.Int();
  }
};

inline DTypeRows RowsFor(Family family, DTypeRows rows) {
  const auto lacks = [family](DType type) { return !Supports(family, type); };
  const auto is_out = [&lacks](const DTypes& row) { return std::any_of(row.begin(), row.end(), lacks); };
  rows.erase(std::remove_if(rows.begin(), rows.end(), is_out), rows.end());
  return rows;
}

inline ops::OpParamDef& DeclareTensor(ops::OpParamDef& tensor, const DTypeRows& rows, size_t column,
                                      Binaries binaries) {
  std::vector<ge::DataType> types;
  for (const DTypes& row : rows) types.push_back(ToGe(row[column]));
  const std::vector<ge::Format> formats(rows.size(), ge::FORMAT_ND);
  tensor.ParamType(ops::REQUIRED).DataType(types).Format(formats).UnknownShapeFormat(formats);
  if (binaries == Binaries::kOneForEachRow) return tensor;
  return tensor.DataTypeForBinQuery(std::vector<ge::DataType>(rows.size(), types.front()));
}

// `owner` is the OpDef, or one chip's configuration.
template <typename Owner>
void Declare(Owner& owner, const Names& inputs, const Names& outputs, const DTypeRows& rows,
             Binaries binaries) {
  size_t column = 0;
  for (const char* name : inputs) DeclareTensor(owner.Input(name), rows, column++, binaries).AutoContiguous();
  for (const char* name : outputs) DeclareTensor(owner.Output(name), rows, column++, binaries);
}

}  // namespace definition_detail

// Each chip gets the rows whose dtypes it has.
template <typename Call, typename Tiling, PlanFunction<Call, Tiling> kPlan>
void Define(ops::OpDef& op, Binaries binaries = Binaries::kOneForEachRow) {
  using namespace definition_detail;
  Call call = {};
  Names inputs, outputs;
  call.Visit(Declarer{op, inputs});
  for (const OutputSpec& output : call.Outputs()) outputs.push_back(output.name);
  op.SetInferShape(InferShape<Call>).SetInferDataType(InferDType<Call>);
  op.AICore().SetTiling(Tile<Call, Tiling, kPlan>);

  // To CANN, an input that is written in place is also an output of the same name.
  DTypeRows rows = Call::Rows();
  for (size_t input : Call::Updated()) {
    outputs.push_back(inputs[input]);
    for (DTypes& row : rows) row.push_back(DType{row[input]});
  }
  const auto add_chip = [&](const char* soc, Family family) {
    ops::OpAICoreConfig config;
    Declare(config, inputs, outputs, RowsFor(family, rows), binaries);
    // What AddConfig(soc) sets by itself, except that no graph pass may lower the precision.
    config.DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
    config.DynamicShapeSupportFlag(true).NeedCheckSupportFlag(false).PrecisionReduceFlag(false);
    op.AICore().AddConfig(soc, config);
  };
  Declare(op, inputs, outputs, RowsFor(Family::k910B, rows), binaries);
  add_chip("ascend310p", Family::k310P);
  add_chip("ascend910b", Family::k910B);
  add_chip("ascend910_93", Family::k910B);
#ifndef MS_OPS_WITHOUT_ASCEND950  // The build defines this for a CANN older than 9.0.
  add_chip("ascend950", Family::k950);
#endif
}

}  // namespace ms_ops
