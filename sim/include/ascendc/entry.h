// How the runtime calls a kernel's entry, whatever its parameters.
#pragma once

#include "scalars.h"

// The sim::Kernel that calls a function. The commas of template arguments need no brackets.
#define SIM_KERNEL(...) ::sim::KernelOf<__VA_ARGS__>(::sim::Arch{__NPU_ARCH__}, __VA_ARGS__)

// The compiler's built-in variables. A block stays on one thread from start to end.
inline thread_local int64_t block_idx, block_num;

namespace sim {

template <typename T>
constexpr Parameter ParameterOf() {
  if (std::is_pointer_v<T>) return {Parameter::kPointer, sizeof(T)};
  if (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? Parameter::kSigned : Parameter::kUnsigned, sizeof(T)};
  return {AscendC::SupportType<T, half, float>() ? Parameter::kFloat : Parameter::kBytes, sizeof(T)};
}

// One more than there are, since an array cannot be empty.
template <typename... Parameters>
constexpr Parameter kParameters[] = {ParameterOf<Parameters>()..., {}};

// An argument by value comes in a buffer of its own.
template <typename T>
T Argument(uint8_t* buffer) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(buffer);
  } else {
    return *reinterpret_cast<const T*>(buffer);
  }
}

template <auto entry, typename... Parameters>
struct Entry {
  template <uint32_t... taken>
  static void Run([[maybe_unused]] uint8_t* const* arguments) {
    if constexpr (sizeof...(taken) == sizeof...(Parameters)) {
      block_idx = runtime::RunningSeat().block;
      block_num = runtime::BlockCount();
      entry(Argument<Parameters>(arguments[taken])...);
    } else {
      Run<taken..., sizeof...(taken)>(arguments);
    }
  }
};

template <auto entry, typename... Parameters>
constexpr Kernel KernelOf(Arch arch, void (*)(Parameters...)) {
  return {Entry<entry, Parameters...>::template Run<>, sizeof...(Parameters), arch,
          kParameters<Parameters...>};
}

}  // namespace sim
