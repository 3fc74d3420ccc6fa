// Lists and runs seeded tests. It needs no library, so that it cross-compiles anywhere.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

#define TEST(name)                                                         \
  static void name();                                                      \
  static const bool name##_is_listed = ms_ops::testing::List(#name, name); \
  static void name()

#define CHECK(condition) ((condition) ? void() : ms_ops::testing::Fail(__FILE__ ": " #condition))

namespace ms_ops::testing {

bool List(const char* name, void (*test)());
[[noreturn]] void Fail(const std::string& reason);

// Seeded anew for each test.
int64_t Between(int64_t least, int64_t most);
inline bool OneIn(int count) { return Between(1, count) == 1; }
template <typename T>
T Pick(std::initializer_list<T> choices) {
  return choices.begin()[Between(0, choices.size() - 1)];
}

}  // namespace ms_ops::testing
