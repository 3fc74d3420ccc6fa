// What the generated <op>/signature.h headers are made of. Free of CANN, so op_cpu uses it too.
//
// Each defines <Op>Call, which holds the dtypes, shapes and attributes of one call:
//   Rows()     the combinations of dtypes that the operator takes
//   Updated()  the inputs that the kernel writes to in place
//   Visit()    hands each input, then each attribute, to a visitor, which declares it or fills it in
//   Check()    applies the declared rules
//   Outputs()  the results' dtypes and shapes. It accepts any call, even an invalid one
// <op>/shapes.h adds the other rules in Describe(call, &problem), which returns the first error or "".
#pragma once

#include <array>
#include <type_traits>

#include "shape.h"

namespace ms_ops {

// Each row has a dtype for every input, then every output. CANN compiles the kernel once for each row.
using DTypeRows = std::vector<DTypes>;

// Every way to pick one dtype from each list. Tensor i takes the pick from lists[list_of_tensor[i]].
inline DTypeRows Combine(const std::vector<DTypes>& lists, const std::vector<size_t>& list_of_tensor) {
  size_t count = 1;
  for (const DTypes& list : lists) count *= list.size();
  DTypeRows rows(count);
  DTypes picks(lists.size());
  for (size_t row = 0; row < count; ++row) {
    for (size_t list = lists.size(), rest = row; list-- > 0; rest /= lists[list].size()) {
      picks[list] = lists[list][rest % lists[list].size()];
    }
    for (size_t list : list_of_tensor) rows[row].push_back(picks[list]);
  }
  return rows;
}

struct OutputSpec {
  const char* name;
  DType dtype;
  Shape shape;
};

// int4 is returned packed, in int8.
constexpr DType StoredAs(DType type) { return type == DType::kInt4 ? DType::kInt8 : type; }

// For an epsilon, so that zeros divided by their own sum stay zeros.
inline float AtLeastTiny(float value) { return std::max(value, std::numeric_limits<float>::min()); }

// An attribute travels as bool, int64_t or float. An enum travels as int64_t.
template <typename T>
using ScalarOf = typename std::conditional<std::is_enum<T>::value, int64_t, T>::type;

// The rules on the inputs' values, for callers that can read them. An operator that has any overloads this.
template <typename Problem>
std::string CheckValues(const Problem&, const void* const* /*inputs*/) {
  return "";
}

}  // namespace ms_ops
