// What CANN's build generates before it compiles a kernel, on top of the toolkit's own headers.
#include "tikicpulib.h"

#include "kernel_operator.h"

#undef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(Tiling) using DefaultTiling [[maybe_unused]] = Tiling
#define GET_TILING_DATA_WITH_STRUCT(Tiling, name, address) Tiling name = *reinterpret_cast<Tiling*>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(DefaultTiling, name, address)
