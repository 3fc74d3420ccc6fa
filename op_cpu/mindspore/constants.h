// The arguments that a launch leaves on its primitive: placeholders, and scalars that never change. Each is
// four words: its place among the arguments, its dtype, its rank, and its bytes as a number.
#pragma once

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "op_cpu/mindspore/aot.h"

namespace ms_ops::aot {

constexpr int kMostArguments = 32;  // Of any operator, with its outputs.

class Constants {
 public:
  struct Constant {
    const char* dtype;
    int rank;
    uint64_t bits;
  };

  // A primitive without the text passes every argument.
  explicit Constants(Attributes* attributes) {
    static const std::string key = "ms_ops_constants";
    if (attributes->Has(key)) text_ = attributes->Text(key);
    for (next_ = text_.data(); next_ < End();) {
      const uint64_t place = Number();
      if (place >= kMostArguments) throw std::invalid_argument("ms_ops: the graph's node is damaged");
      by_place_[place] = {Word(), static_cast<int>(Number()), Number()};
    }
  }
  Constants(const Constants&) = delete;

  // Null for an argument that is passed.
  Constant* At(int place) { return by_place_[place].dtype == nullptr ? nullptr : &by_place_[place]; }

 private:
  char* End() { return text_.data() + text_.size(); }

  // Ends it in place with a zero.
  const char* Word() {
    const char* const word = next_;
    next_ = std::find(next_, End(), ' ');
    if (next_ < End()) *next_++ = '\0';
    return word;
  }

  uint64_t Number() {
    uint64_t number = 0;
    std::from_chars(Word(), End(), number);
    return number;
  }

  std::string text_;
  char* next_;
  Constant by_place_[kMostArguments] = {};
};

}  // namespace ms_ops::aot
