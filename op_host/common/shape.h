// Shapes, and the vocabulary of the shape rules. ms_ops/_rules repeats the rules with the same words.
#ifndef MS_OPS_OP_HOST_COMMON_SHAPE_H_
#define MS_OPS_OP_HOST_COMMON_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "types.h"

namespace ms_ops {

using Shape = std::vector<int64_t>;

constexpr int kMaxRank = 8;
// While a graph compiles, a dimension may be -1 and a whole shape {-2}. The functions that give output
// shapes accept both, and any invalid input. Describe() takes concrete shapes only.
constexpr int64_t kUnknownDim = -1;
constexpr int64_t kUnknownRank = -2;

struct TensorSpec {
  DType dtype;
  Shape shape;

  int Rank() const { return static_cast<int>(shape.size()); }
  int64_t FromEnd(int place) const { return shape[shape.size() - place]; }  // 1 is the last axis.
};

inline int64_t CountOf(const Shape& shape) {
  int64_t count = 1;
  for (int64_t extent : shape) count *= extent;
  return count;
}

inline bool HasUnknownRank(const Shape& shape) { return shape.size() == 1 && shape[0] == kUnknownRank; }

// `shape` without its last `dropped` axes, and with `appended` in their place.
inline Shape WithTail(const Shape& shape, size_t dropped, std::initializer_list<int64_t> appended = {}) {
  Shape result = shape;
  result.resize(shape.size() > dropped ? shape.size() - dropped : 0);
  for (int64_t extent : appended) result.push_back(extent);
  return result;
}

inline std::string ToString(const Shape& shape) {
  std::string text = "[";
  for (size_t i = 0; i < shape.size(); ++i) text += (i ? ", " : "") + std::to_string(shape[i]);
  return text + "]";
}

// Collects an operator's first broken rule, worded as "op: argument has what came; it must ...".
class Verdict {
 public:
  explicit Verdict(const char* op) : op_(op) {}

  bool Failed() const { return !error_.empty(); }
  const std::string& Error() const { return error_; }

  void Refuse(const std::string& reason) {
    if (!Failed()) error_ = op_ + (": " + reason);
  }
  void RefuseShape(const char* name, const TensorSpec& tensor, const std::string& need) {
    Refuse(name + (" has shape " + ToString(tensor.shape)) + "; it must " + need);
  }
  void NeedOption(const char* name, int64_t value, bool is_valid) {
    if (!is_valid) Refuse(name + (" is " + std::to_string(value)) + ", which names no valid choice");
  }
  void NeedDType(const char* name, const TensorSpec& tensor, std::initializer_list<DType> choices) {
    for (DType choice : choices) {
      if (choice == tensor.dtype) return;
    }
    std::string listed;
    size_t left = choices.size();
    for (DType choice : choices) {
      --left;
      listed += NameOf(choice) + std::string(left > 1 ? ", " : left == 1 ? " or " : "");
    }
    Refuse(name + (" has dtype " + std::string(NameOf(tensor.dtype))) + "; it must be " + listed);
  }
  void NeedFloat(const char* name, const TensorSpec& tensor) {
    NeedDType(name, tensor, {DType::kFloat16, DType::kBFloat16, DType::kFloat32});
  }
  void NeedRank(const char* name, const TensorSpec& tensor, int least, int most = kMaxRank) {
    if (tensor.Rank() >= least && tensor.Rank() <= most) return;
    RefuseShape(name, tensor,
                "have rank " + std::to_string(least) + (most > least ? " to " + std::to_string(most) : ""));
  }
  // `why` says where the needed shape comes from.
  void NeedShape(const char* name, const TensorSpec& tensor, const Shape& needed, const char* why) {
    if (tensor.shape != needed) RefuseShape(name, tensor, "be " + ToString(needed) + ", " + why);
  }

 private:
  const char* op_;
  std::string error_;
};

// The shape of the scale and offset that quantize a tensor of shape `values`.
inline Shape QuantScaleShape(const Shape& values, QuantMode mode) {
  if (mode == QuantMode::kPerTensor) return {1};
  if (HasUnknownRank(values) || values.empty()) return values;
  return mode == QuantMode::kPerToken ? WithTail(values, 1) : WithTail(values, 2, {values.back()});
}

}  // namespace ms_ops

#endif  // MS_OPS_OP_HOST_COMMON_SHAPE_H_
