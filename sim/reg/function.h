// The vector function that is running: one instruction of the vector pipe, made of register calls.
#pragma once

#include "core/core.h"
#include "runtime.h"

namespace sim::reg {

// Begins a register call: counts it for the trace, and fails unless 950 has it. Returns whether to execute
// it.
bool Issue(Form form, Site site);

// Numbers the runs of vector functions, from 1.
uint64_t FunctionRun();

// A register that this run of the function has not written reads as wholly undefined.
const Vector& ValueOf(const Vector& source);
void Assign(Vector& dst, const Vector& value);

// The function must not end between these two.
void OpenStores(Stream& stream);
void CloseStores(Stream& stream);

inline bool ControlHas(uint64_t bit) { return Core::running->modes.control & bit; }
inline bool SaturatesArithmetic(Type type) { return type == Type::kHalf && Core::running->Saturates(type); }

}  // namespace sim::reg
