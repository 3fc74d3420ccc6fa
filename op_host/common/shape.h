// Shapes, and the checks that shape rules are made of. ms_ops/_core/shape.py has the same in Python.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "types.h"

namespace ms_ops {

using Shape = std::vector<int64_t>;
using DTypes = std::vector<DType>;

constexpr int kMaxRank = 8;
// While a graph compiles, a dimension may be -1 and a whole shape {-2}. The functions that give output
// shapes accept both, and any invalid input. Describe() takes concrete shapes only.
constexpr int64_t kUnknownDim = -1;
constexpr int64_t kUnknownRank = -2;

inline const DTypes& FloatTypes() {
  static const DTypes kFloats = {DType::kFloat16, DType::kBFloat16, DType::kFloat32};
  return kFloats;
}

inline bool HasUnknownRank(const Shape& shape) { return shape.size() == 1 && shape[0] == kUnknownRank; }

struct TensorSpec {
  DType dtype;
  Shape shape;

  int Rank() const { return static_cast<int>(shape.size()); }
  // The extent of an axis, 1 being the last. An axis that the tensor lacks counts as 1: inference then gives
  // usable shapes, and the call goes on to the check that names its wrong rank.
  int64_t FromEnd(int place) const {
    return HasUnknownRank(shape) ? kUnknownDim : place > Rank() ? 1 : shape[shape.size() - place];
  }
};

inline int64_t CountOf(const Shape& shape) {
  int64_t count = 1;
  for (int64_t extent : shape) count *= extent;
  return count;
}

// `shape` without its last `dropped` axes, and with `appended` in their place.
inline Shape WithTail(const Shape& shape, size_t dropped, std::initializer_list<int64_t> appended = {}) {
  if (HasUnknownRank(shape)) return shape;
  const size_t kept = shape.size() > dropped ? shape.size() - dropped : 0;
  Shape result(kept + appended.size());
  std::copy(appended.begin(), appended.end(), std::copy_n(shape.begin(), kept, result.begin()));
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
  void NeedMagnitude(const char* name, float value) {
    if (value >= 0 && value <= std::numeric_limits<float>::max()) return;
    Refuse(name + (" is " + std::to_string(value)) + "; it must be finite, and 0 or more");
  }
  template <typename Enum>
  void NeedChoice(const char* name, Enum choice, std::initializer_list<int64_t> valid) {
    const int64_t value = static_cast<int64_t>(choice);
    NeedOption(name, value, std::count(valid.begin(), valid.end(), value) > 0);
  }
  template <typename Choices = std::initializer_list<DType>>
  void NeedDType(const char* name, const TensorSpec& tensor, const Choices& choices) {
    if (std::count(choices.begin(), choices.end(), tensor.dtype) == 0) RefuseDType(name, tensor, choices);
  }
  void RefuseDType(const char* name, const TensorSpec& tensor, const DTypes& choices) {
    std::string listed;
    size_t left = choices.size();
    for (DType choice : choices) {
      --left;
      listed += NameOf(choice) + std::string(left > 1 ? ", " : left == 1 ? " or " : "");
    }
    Refuse(name + (" has dtype " + std::string(NameOf(tensor.dtype))) + "; it must be " + listed);
  }
  void NeedRank(const char* name, const TensorSpec& tensor, int least, int most = kMaxRank) {
    if (tensor.Rank() >= least && tensor.Rank() <= most) return;
    RefuseShape(name, tensor,
                "have rank " + std::to_string(least) + (most > least ? " to " + std::to_string(most) : ""));
  }
  void NeedExtent(const char* name, const TensorSpec& tensor, int place, int least, int most,
                  const char* unit) {
    if (tensor.FromEnd(place) >= least && tensor.FromEnd(place) <= most) return;
    RefuseShape(name, tensor, "hold " + std::to_string(least) + " to " + std::to_string(most) + " " + unit);
  }
  // `why` says where the needed shape comes from.
  void NeedShape(const char* name, const TensorSpec& tensor, const Shape& needed, const char* why) {
    if (tensor.shape != needed) RefuseShape(name, tensor, "be " + ToString(needed) + ", " + why);
  }
  // Reads the values of group_index, which is int32 or int64.
  void NeedGroupIndex(const void* ends, DType type, int64_t experts, int64_t rows) {
    const std::string rule =
        "; it must hold each expert's cumulative end row, never decreasing and ending at " +
        std::to_string(rows);
    int64_t previous = 0;
    for (int64_t e = 0; e < experts; ++e) {
      const int64_t end = IntegerAt(ends, type, e);
      if (end < previous) {
        return Refuse("group_index falls from " + std::to_string(previous) + " to " + std::to_string(end) +
                      " at entry " + std::to_string(e) + rule);
      }
      previous = end;
    }
    if (previous != rows) Refuse("group_index ends at " + std::to_string(previous) + rule);
  }

 private:
  const char* op_;
  std::string error_;
};

// The shape of the scale and offset that quantize a tensor of shape `values`.
inline Shape QuantScaleShape(const Shape& values, QuantMode mode) {
  if (mode == QuantMode::kPerTensor) return {1};
  if (values.empty()) return values;
  return mode == QuantMode::kPerToken ? WithTail(values, 1) : WithTail(values, 2, {values.back()});
}

}  // namespace ms_ops
