// Stand-in for CANN's OP_ADD: it exports the OpDef under a name that the launcher looks up.
#pragma once

#include "op_def.h"

#define OP_ADD(Type, ...)                                                                       \
  extern "C" __attribute__((visibility("default"))) const ::ops::OpDef* MsOpsSimOpDef##Type() { \
    static const Type definition(#Type);                                                        \
    return &definition;                                                                         \
  }                                                                                             \
  static_assert(true, "OP_ADD takes a semicolon")
