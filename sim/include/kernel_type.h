// CANN keeps part of its API under this name.
#pragma once

#include "kernel_operator.h"
