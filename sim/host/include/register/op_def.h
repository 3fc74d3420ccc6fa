// Stand-in for CANN's ops::OpDef. What the launcher cannot honour is left out, and so does not compile.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "../base/err_msg.h"
#include "../exe_graph/runtime/infer_datatype_context.h"
#include "../exe_graph/runtime/infer_shape_context.h"
#include "../exe_graph/runtime/tiling_context.h"

namespace sim {
namespace host {

struct OpDefReader;

// The item of that name, appended if it is new.
template <typename Item>
Item& Named(std::vector<Item>& items, const char* name) {
  for (Item& item : items) {
    if (item.name_ == name) return item;
  }
  items.emplace_back(name);
  return items.back();
}

}  // namespace host
}  // namespace sim

#define SIM_READ_BY_LAUNCHER              \
  friend struct ::sim::host::OpDefReader; \
  template <typename Item>                \
  friend Item& ::sim::host::Named(std::vector<Item>&, const char*)

namespace ops {

enum Option { OPTIONAL = 1, REQUIRED = 2 };

class OpParamDef {
 public:
  explicit OpParamDef(const char* name) : name_(name) {}

  OpParamDef& ParamType(Option option) { return option_ = option, *this; }
  // Entry i of every input and output makes up dtype row i.
  OpParamDef& DataType(std::vector<ge::DataType> types) { return types_ = std::move(types), *this; }
  OpParamDef& DataTypeForBinQuery(std::vector<ge::DataType> types) {
    return query_types_ = std::move(types), *this;
  }
  OpParamDef& Format(std::vector<ge::Format> formats) { return formats_ = std::move(formats), *this; }
  OpParamDef& UnknownShapeFormat(std::vector<ge::Format> formats) {
    return unknown_shape_formats_ = std::move(formats), *this;
  }
  // Each of these goes with every row.
  OpParamDef& DataTypeList(std::vector<ge::DataType> types) { return type_list_ = std::move(types), *this; }
  OpParamDef& FormatList(std::vector<ge::Format> formats) { return format_list_ = std::move(formats), *this; }
  OpParamDef& AutoContiguous() { return auto_contiguous_ = true, *this; }
  OpParamDef& Comment(const char*) { return *this; }

 private:
  SIM_READ_BY_LAUNCHER;
  std::string name_;
  Option option_ = REQUIRED;
  std::vector<ge::DataType> types_, type_list_, query_types_;
  std::vector<ge::Format> formats_, unknown_shape_formats_, format_list_;
  bool auto_contiguous_ = false;
};

// A launch gives every attribute, as a call of the generated aclnn function does, so defaults go unused.
class OpAttrDef {
 public:
  explicit OpAttrDef(const char* name) : name_(name) {}

  OpAttrDef& AttrType(Option) { return *this; }
  OpAttrDef& Bool(bool = false) { return type_ = ge::DT_BOOL, *this; }
  OpAttrDef& Int(int64_t = 0) { return type_ = ge::DT_INT64, *this; }
  OpAttrDef& Float(float = 0) { return type_ = ge::DT_FLOAT, *this; }
  OpAttrDef& Comment(const char*) { return *this; }

 private:
  SIM_READ_BY_LAUNCHER;
  std::string name_;
  ge::DataType type_ = ge::DT_UNDEFINED;
};

// One chip's inputs and outputs, where they differ from the OpDef's. The flags steer only CANN's graph
// engine.
class OpAICoreConfig {
 public:
  OpParamDef& Input(const char* name) { return sim::host::Named(inputs_, name); }
  OpParamDef& Output(const char* name) { return sim::host::Named(outputs_, name); }
  OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
  OpAICoreConfig& ExtendCfgInfo(const char*, const char*) { return *this; }

 private:
  SIM_READ_BY_LAUNCHER;
  std::vector<OpParamDef> inputs_, outputs_;
};

class OpAICoreDef {
 public:
  OpAICoreDef& SetTiling(ge::graphStatus (*tiling)(gert::TilingContext*)) { return tiling_ = tiling, *this; }
  OpAICoreDef& AddConfig(const char* soc) { return configs_.emplace_back(soc, OpAICoreConfig()), *this; }
  OpAICoreDef& AddConfig(const char* soc, OpAICoreConfig& config) {
    return configs_.emplace_back(soc, config), *this;
  }

 private:
  SIM_READ_BY_LAUNCHER;
  ge::graphStatus (*tiling_)(gert::TilingContext*) = nullptr;
  std::vector<std::pair<std::string, OpAICoreConfig>> configs_;
};

class OpDef {
 public:
  explicit OpDef(const char* type) : type_(type) {}

  OpParamDef& Input(const char* name) { return sim::host::Named(inputs_, name); }
  OpParamDef& Output(const char* name) { return sim::host::Named(outputs_, name); }
  OpAttrDef& Attr(const char* name) { return sim::host::Named(attrs_, name); }
  OpAICoreDef& AICore() { return core_; }
  OpDef& SetInferShape(ge::graphStatus (*infer)(gert::InferShapeContext*)) {
    return infer_shape_ = infer, *this;
  }
  OpDef& SetInferDataType(ge::graphStatus (*infer)(gert::InferDataTypeContext*)) {
    return infer_dtype_ = infer, *this;
  }

 private:
  SIM_READ_BY_LAUNCHER;
  std::string type_;
  std::vector<OpParamDef> inputs_, outputs_;
  std::vector<OpAttrDef> attrs_;
  OpAICoreDef core_;
  ge::graphStatus (*infer_shape_)(gert::InferShapeContext*) = nullptr;
  ge::graphStatus (*infer_dtype_)(gert::InferDataTypeContext*) = nullptr;
  std::string& (*reported_errors_)() = sim::host::ReportedErrors;
};

}  // namespace ops

#undef SIM_READ_BY_LAUNCHER
