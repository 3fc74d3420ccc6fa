#include "operator.h"

#include <algorithm>
#include <mutex>

#include "error.h"
#include "include/register/op_def.h"
#include "loader.h"

namespace sim::host {

struct OpDefReader {
  using Params = std::vector<ops::OpParamDef>;

  const ops::OpDef& def;

  Operator Read() const {
    Operator op;
    op.type = def.type_;
    op.input_count = def.inputs_.size();
    for (const auto& param : Merge({})) op.tensors.push_back(param.name_);
    for (const auto& output : def.outputs_) {
      const size_t input = InputNamed(output.name_);
      if (input < op.input_count) op.updated.push_back(input);
      if (input == op.input_count && !op.updated.empty())
        Refuse(output.name_ + " follows an output that is written in place; the simulator needs those last");
    }
    for (const auto& attr : def.attrs_) op.attributes.push_back({attr.name_, Known(attr.name_, attr.type_)});
    for (const auto& [family, config] : def.core_.configs_) {
      const Params params = Merge(config);
      op.rows[family] = RowsOf(params, family);
      op.compiled_rows[family] = CompiledRows(params, op.rows[family]);
      for (size_t i = 0; i < op.input_count; ++i) op.auto_contiguous &= params[i].auto_contiguous_;
    }
    op.infer_shape = def.infer_shape_;
    op.infer_dtype = def.infer_dtype_;
    op.tiling = def.core_.tiling_;
    op.reported_errors = def.reported_errors_;
    if (!op.tiling) Refuse("it has no tiling function");
    if (!op.infer_shape || !op.infer_dtype) Refuse("it needs both SetInferShape and SetInferDataType");
    return op;
  }

 private:
  [[noreturn]] void Refuse(const std::string& detail) const { throw BrokenRule(def.type_, "op-def", detail); }

  const DType* Known(const std::string& name, ge::DataType type) const {
    if (!FindDType(type)) Refuse(name + " has no type that the simulator knows");
    return FindDType(type);
  }

  // The number of inputs, if there is none.
  size_t InputNamed(const std::string& name) const {
    const auto is_it = [&](const ops::OpParamDef& input) { return input.name_ == name; };
    return std::find_if(def.inputs_.begin(), def.inputs_.end(), is_it) - def.inputs_.begin();
  }

  // The inputs and then the outputs, with whatever the chip's config says instead.
  Params Merge(const ops::OpAICoreConfig& config) const {
    Params params = Override(def.inputs_, config.inputs_);
    for (const auto& output : Override(def.outputs_, config.outputs_)) {
      if (InputNamed(output.name_) == def.inputs_.size()) params.push_back(output);
    }
    return params;
  }

  Params Override(Params params, const Params& changes) const {
    const size_t count = params.size();
    for (const auto& change : changes) {
      ops::OpParamDef& param = Named(params, change.name_.c_str());
      if (params.size() > count) Refuse("a chip's config names " + change.name_ + ", which the OpDef lacks");
      param.option_ = change.option_;
      param.auto_contiguous_ = change.auto_contiguous_;
      if (!change.types_.empty() || !change.type_list_.empty()) {
        param.types_ = change.types_;
        param.type_list_ = change.type_list_;
        param.query_types_ = change.query_types_;
      }
      if (!change.formats_.empty() || !change.format_list_.empty()) {
        param.formats_ = change.formats_;
        param.format_list_ = change.format_list_;
      }
      if (!change.unknown_shape_formats_.empty())
        param.unknown_shape_formats_ = change.unknown_shape_formats_;
    }
    return params;
  }

  void Check(const ops::OpParamDef& param, size_t row_count, const std::string& family) const {
    const std::string subject = "on " + family + ", " + param.name_;
    if (param.option_ != ops::REQUIRED) Refuse(subject + " is OPTIONAL; the simulator needs it REQUIRED");
    if (param.types_.empty() == param.type_list_.empty()) Refuse(subject + " needs DataType or DataTypeList");
    for (size_t count : {param.types_.size(), param.formats_.size(), param.unknown_shape_formats_.size()}) {
      if (count == 0 || count == row_count) continue;
      Refuse(subject + " lists " + std::to_string(count) + " dtypes or formats for " +
             std::to_string(row_count) + " rows");
    }
    for (const auto& formats : {param.formats_, param.format_list_}) {
      for (ge::Format format : formats) {
        if (format != ge::FORMAT_ND) Refuse(subject + " has a format other than FORMAT_ND");
      }
    }
  }

  std::vector<Row> RowsOf(const Params& params, const std::string& family) const {
    size_t row_count = 1;
    for (const auto& param : params)
      row_count = std::max({row_count, param.types_.size(), param.formats_.size()});
    for (const auto& param : params) Check(param, row_count, family);
    std::vector<Row> rows;
    for (size_t index = 0; index < row_count; ++index) {
      std::vector<Row> heads(1);
      for (const auto& param : params) {
        std::vector<Row> longer;
        for (const Row& head : heads) {
          for (ge::DataType type :
               param.types_.empty() ? param.type_list_ : std::vector{param.types_[index]}) {
            longer.emplace_back(head).push_back(Known(param.name_, type));
          }
        }
        heads = std::move(longer);
      }
      rows.insert(rows.end(), heads.begin(), heads.end());
    }
    return rows;
  }

  // A row that asks for one that the OpDef lacks keeps its own kernel.
  std::vector<Row> CompiledRows(const Params& params, const std::vector<Row>& rows) const {
    std::vector<Row> compiled = rows;
    for (size_t index = 0; index < rows.size(); ++index) {
      Row asked = rows[index];
      for (size_t i = 0; i < params.size(); ++i) {
        const ops::OpParamDef& param = params[i];
        if (param.query_types_.empty()) continue;
        if (param.query_types_.size() != rows.size())
          Refuse(param.name_ + " needs a DataTypeForBinQuery for each row");
        asked[i] = Known(param.name_, param.query_types_[index]);
      }
      if (std::find(rows.begin(), rows.end(), asked) != rows.end()) compiled[index] = asked;
    }
    return compiled;
  }
};

const Row& Operator::CompiledRow(const std::string& family, const Row& row) const {
  const std::vector<Row>& all = rows.at(family);
  return compiled_rows.at(family)[std::find(all.begin(), all.end(), row) - all.begin()];
}

const Operator& FindOperator(const std::string& project, const std::string& op_type) {
  static std::mutex mutex;
  static std::map<std::string, Operator> operators;
  const std::lock_guard lock(mutex);
  const std::string key = project + '\0' + op_type;
  if (!operators.count(key)) {
    Operator op = OpDefReader{LoadOpDef(project, op_type)}.Read();
    op.project = project;
    operators[key] = std::move(op);
  }
  return operators[key];
}

}  // namespace sim::host
