// The name by which other people's kernels include the AntiQuant device function.
#include "affine/anti_quant.h"
