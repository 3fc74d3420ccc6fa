// The model's constants that are published or assumed; fitted.inc has the rest. 310P borrows 910B's.
// [mskpp]  Ascend/mskpp, csrc/prof_data/resource910b.cpp: one core's measured copy rates by size.
// [pto]    hicann/pto-isa, include/pto/costmodel/.
// [devkit] CANN's asc-devkit 9.1.
// clang-format off

//           name                     910B   950
// [mskpp] Where the rate levels off: 78 and 93.6 GiB/s in, 110 and 72.9 GiB/s out.
SIM_CONSTANT(core_read_gb_per_s,      83.8,  100.5)
SIM_CONSTANT(core_write_gb_per_s,     118.1, 78.3)
// [mskpp] The time of a 1 KiB copy, less its transfer at the rates above.
SIM_CONSTANT(l2_latency_ns,           119,   121)
SIM_CONSTANT(write_latency_ns,        75,    155)
// [devkit] The alignment that the data_copy example recommends.
SIM_CONSTANT(copy_alignment_bytes,    512,   128)
// [pto] a2a3/cce_costmodel/cce_costmodel_sync.hpp: flags and barriers.
SIM_CONSTANT(sync_issue_cycles,       1,     1)
// Assumed. Published runs bound it: a task outlasts its only core by 0.46 us (add_a2_1), and the shortest
// whole operator takes 2.86 us.
SIM_CONSTANT(launch_us,               1.7,   1.7)
// Assumed: a result takes one more vector start-up to reach the scalar pipe.
SIM_CONSTANT(vector_to_scalar_cycles, 22,    29)
// Assumed: each core writes a flag to memory, then polls it twice.
SIM_CONSTANT(sync_all_ns,             600,   600)
// Assumed: a flag within a block takes half as long.
SIM_CONSTANT(cross_core_flag_ns,      300,   300)
// Assumed: how many instructions may wait for one pipe before the scalar pipe stalls.
SIM_CONSTANT(queue_depth,             32,    32)

// The cube unit. The rates of its pipes are in cube_costs.h.
// [devkit] Eight Mmads worth 4096 cycles take 4209. Assumed for its on-chip moves too.
SIM_CONSTANT(cube_startup_cycles,     14,    14)
// Fitted on the `calibrate` runs of data/measured_matmuls.csv, to the published times of their pipes: the cost of
// a load into L0 over its nominal one, by MTE1's, and a cube core's rate from L2, by MTE2's.
SIM_CONSTANT(l0_load_cost,            1.26,  1.19)
SIM_CONSTANT(cube_hit_gb_per_s,       159,   165)
// [devkit] quant_group_matmul_high_performance, with one slot: a core's int32 sums over Fixpipe's time.
SIM_CONSTANT(fixpipe_gb_per_s,        141,   141)
