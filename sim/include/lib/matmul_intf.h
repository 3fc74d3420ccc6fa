// Many vector kernels include this header and open its namespace without multiplying matrices. The cube
// unit's calls themselves are not simulated.
#pragma once

#include "../kernel_operator.h"

namespace matmul {}
