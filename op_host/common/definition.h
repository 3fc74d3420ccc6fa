// Declares an operator's tensors, and the combinations of dtypes that it takes on each chip.
#ifndef MS_OPS_OP_HOST_COMMON_DEFINITION_H_
#define MS_OPS_OP_HOST_COMMON_DEFINITION_H_

#include <algorithm>
#include <vector>

#include "chip.h"
#include "dtypes.h"
#include "register/op_def_registry.h"

namespace ms_ops {

using DTypes = std::vector<DType>;
using DTypeRows = std::vector<DTypes>;  // CANN compiles the kernel once for each row.
using Names = std::vector<const char*>;

inline DTypes FloatTypes() { return {DType::kFloat16, DType::kBFloat16, DType::kFloat32}; }

// Every way to pick one dtype from each list.
inline DTypeRows Product(const std::vector<DTypes>& lists) {
  DTypeRows rows(1);
  for (const DTypes& list : lists) {
    DTypeRows longer;
    for (const DTypes& row : rows) {
      for (DType type : list) {
        longer.push_back(row);
        longer.back().push_back(type);
      }
    }
    rows = longer;
  }
  return rows;
}

// Rearranges each row: repeat a column for tensors that share a dtype.
inline DTypeRows Columns(const DTypeRows& rows, const std::vector<size_t>& columns) {
  DTypeRows picked(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column : columns) picked[row].push_back(rows[row][column]);
  }
  return picked;
}

namespace definition_detail {

inline DTypeRows RowsFor(Family family, DTypeRows rows) {
  const auto lacks = [family](DType type) { return !Supports(family, type); };
  const auto is_out = [&lacks](const DTypes& row) { return std::any_of(row.begin(), row.end(), lacks); };
  rows.erase(std::remove_if(rows.begin(), rows.end(), is_out), rows.end());
  return rows;
}

inline ops::OpParamDef& DeclareTensor(ops::OpParamDef& tensor, const DTypeRows& rows, size_t column) {
  std::vector<ge::DataType> types;
  for (const DTypes& row : rows) types.push_back(ToGe(row[column]));
  const std::vector<ge::Format> formats(rows.size(), ge::FORMAT_ND);
  return tensor.ParamType(ops::REQUIRED).DataType(types).Format(formats).UnknownShapeFormat(formats);
}

// `owner` is the OpDef, or one chip's configuration.
template <typename Owner>
void Declare(Owner& owner, const Names& inputs, const Names& outputs, const DTypeRows& rows) {
  size_t column = 0;
  for (const char* name : inputs) DeclareTensor(owner.Input(name), rows, column++).AutoContiguous();
  for (const char* name : outputs) DeclareTensor(owner.Output(name), rows, column++);
}

}  // namespace definition_detail

// A row has a dtype for each input and then each output. A chip gets the rows whose dtypes it has.
inline void DeclareTensors(ops::OpDef& op, const Names& inputs, const Names& outputs, const DTypeRows& rows) {
  using definition_detail::Declare;
  using definition_detail::RowsFor;
  const auto add_chip = [&](const char* soc, Family family) {
    ops::OpAICoreConfig config;
    Declare(config, inputs, outputs, RowsFor(family, rows));
    // What AddConfig(soc) sets by itself, except that no graph pass may lower the precision.
    config.DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
    config.DynamicShapeSupportFlag(true).NeedCheckSupportFlag(false).PrecisionReduceFlag(false);
    op.AICore().AddConfig(soc, config);
  };
  Declare(op, inputs, outputs, RowsFor(Family::k910B, rows));
  add_chip("ascend310p", Family::k310P);
  add_chip("ascend910b", Family::k910B);
  add_chip("ascend910_93", Family::k910B);
#ifndef MS_OPS_WITHOUT_ASCEND950  // The build defines this for a CANN older than 9.0.
  add_chip("ascend950", Family::k950);
#endif
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_COMMON_DEFINITION_H_
