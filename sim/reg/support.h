// Which types and options each register call has on 950.
#pragma once

#include <string>

#include "runtime.h"

namespace sim::reg {

const char* NameOf(Opcode opcode);

// Why `form` cannot run, or nothing if it can.
std::string Objection(Form form);

// Whether a Cast between these types obeys its trait's SatMode.
bool HasSatMode(Type from, Type to);

}  // namespace sim::reg
