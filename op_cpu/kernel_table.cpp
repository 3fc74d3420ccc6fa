// Compiled once for each instruction set, each time into a namespace of its own. The linker keeps one copy of
// any inline function, so code from outside that namespace, std included, must leave no copy here.
#include "op_cpu/kernel_table.h"

namespace ms_ops::cpu {

#define MS_OPS_KERNEL(Op, ...) MS_OPS_ISA::Op,
const KernelTable MS_OPS_ISA_TABLE = {MS_OPS_OPERATORS(MS_OPS_KERNEL)};

}  // namespace ms_ops::cpu
