// Scalar accesses to global memory that pass the data cache by, and 950's atomic ones.
#pragma once

#include "scalars.h"

namespace sim {

inline GmRef PlaceOf(const void* address) { return {reinterpret_cast<uintptr_t>(address)}; }

template <typename T, typename Update>
T Atomically(const char* call, T* address, const Update& update, Site site) {
  const auto apply = [](uint64_t old, const void* closure) {
    return ToBits(static_cast<T>((*static_cast<const Update*>(closure))(FromBits<T>(old))));
  };
  return FromBits<T>(runtime::UpdateAtomically(call, PlaceOf(address), kTypeOf<T>, apply, &update, site));
}

}  // namespace sim

namespace AscendC {

template <typename T>
T ReadGmByPassDCache(T* addr, SIM_SITE) {
  static_assert(std::is_integral_v<T>, "it reads only integers");
  return sim::FromBits<T>(
      sim::runtime::LoadUncached("ReadGmByPassDCache", sim::PlaceOf(addr), sim::kTypeOf<T>, site));
}

template <typename T>
void WriteGmByPassDCache(T* addr, T value, SIM_SITE) {
  static_assert(std::is_integral_v<T>, "it writes only integers");
  sim::runtime::StoreUncached("WriteGmByPassDCache", sim::PlaceOf(addr), sim::kTypeOf<T>, sim::ToBits(value),
                              site);
}

#if __NPU_ARCH__ == 3510
// Each returns the old value. `suits` says whether it takes T.
#define SIM_ATOMIC(Name, suits, new_value, ...)                                                      \
  template <typename T>                                                                              \
  T Name(T* address, __VA_ARGS__, SIM_SITE) {                                                        \
    static_assert(sizeof(T) >= 4 && suits, #Name " does not take this type");                        \
    return sim::Atomically(#Name, address, [=]([[maybe_unused]] T old) { return new_value; }, site); \
  }
SIM_ATOMIC(AtomicAdd, true, old + value, T value)
SIM_ATOMIC(AtomicMax, true, old < value ? value : old, T value)
SIM_ATOMIC(AtomicMin, true, value < old ? value : old, T value)
SIM_ATOMIC(AtomicExch, std::is_unsigned_v<T>, value, T value)
SIM_ATOMIC(AtomicCas, std::is_unsigned_v<T>, old == value1 ? value2 : old, T value1, T value2)
#undef SIM_ATOMIC
#endif

}  // namespace AscendC
