// 950's register API, AscendC::Reg or AscendC::MicroAPI, with CANN's names and overloads. These headers only
// describe each call; the rest of this folder checks and executes it. 64-bit lanes are not simulated.
#pragma once

#include "api/compute.h"
#include "api/former_names.h"
#include "api/memory.h"
#include "api/rearrange.h"

#undef SIM_CALL
#undef SIM_FORM
