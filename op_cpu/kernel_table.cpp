// Compiled once for each instruction set, each time into a namespace of its own. The linker keeps one copy of
// any inline function, so code from outside that namespace, std included, must leave no copy here.
#include "op_cpu/kernel_table.h"

#include "op_cpu/anti_quant/kernel.h"
#include "op_cpu/dequantize/kernel.h"
#include "op_cpu/dynamic_quant/kernel.h"
#include "op_cpu/hc_post/kernel.h"
#include "op_cpu/masked_scale/kernel.h"

namespace ms_ops::cpu {

const KernelTable MS_OPS_ISA_TABLE = {MS_OPS_ISA::DynamicQuant, MS_OPS_ISA::Dequantize,
                                      MS_OPS_ISA::MaskedScale, MS_OPS_ISA::AntiQuant, MS_OPS_ISA::HcPost};

}  // namespace ms_ops::cpu
