// The simulator's stand-in for CANN's header of this name: AscendC's API, with CANN's names and
// overloads. These headers only describe each call; the runtime in sim/core checks and executes it.
#pragma once

#include "ascendc/addresses.h"
#include "ascendc/allocators.h"
#include "ascendc/arithmetic.h"
#include "ascendc/copy.h"
#include "ascendc/cube/load.h"
#include "ascendc/cube/product.h"
#include "ascendc/debug.h"
#include "ascendc/intrinsics.h"
#include "ascendc/kernel.h"
#include "ascendc/library/compound.h"
#include "ascendc/library/layout.h"
#include "ascendc/library/math.h"
#include "ascendc/library/nd_copy.h"
#include "ascendc/library/normalize.h"
#include "ascendc/library/rows.h"
#include "ascendc/library/sort.h"
#include "ascendc/library/trans_data.h"
#include "ascendc/operators.h"
#include "ascendc/pipe.h"
#include "ascendc/rearrange.h"
#include "ascendc/reduce.h"
#include "ascendc/select.h"
#include "ascendc/signals.h"
#include "ascendc/sync.h"
#include "ascendc/tensor_list.h"
#include "ascendc/uncached.h"
#include "ascendc/utilities.h"
#include "kernel_tiling/kernel_tiling.h"

#if __NPU_ARCH__ == 3510 && __has_include("../reg/reg.h")
#include "../reg/reg.h"
#endif
