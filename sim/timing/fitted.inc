// Written by `python -m benchmarks.ascend.fit`, from the named runs of data/measured_kernels.csv.
// The values are for 910B and for 950.
// clang-format off

// From a vector instruction's start to its first result.
// Fitted on bank_a2_1, bank_a2_2, add_950_1:vector, add_950_4:vector.
SIM_CONSTANT(vector_startup_cycles, 22, 30.1)

// 910B: added to a repeat that reads and writes one bank.
// Fitted on bank_a2_5.
SIM_CONSTANT(read_write_conflict_cycles, 0.766, 0.766)

// 950: for each register that is loaded or stored.
// Fitted on add_950_1:vector, add_950_4:vector.
SIM_CONSTANT(ub_access_cycles, 0.676, 0.676)

// Of the scalar pipe, to issue a copy or a vector instruction.
// Fitted on add_a2_1:scalar.
SIM_CONSTANT(call_issue_cycles, 4.53, 4.53)

// For a GetValue or SetValue, with the arithmetic around it.
// Fitted on add_a2_0, add_950_0.
SIM_CONSTANT(scalar_access_cycles, 11.3, 10)

// From the start of one copy to the start of the next, at least.
// Fitted on copy_a2_1, copy_950_1.
SIM_CONSTANT(copy_interval_cycles, 21.2, 39.5)

// Of a read that misses L2.
// Fitted on add_a2_1, add_950_1.
SIM_CONSTANT(memory_latency_ns, 180, 324)

// The share of the nominal bandwidth that all cores reach together.
// Fitted on copy_a2_3, add_a2_5, copy_950_3.
SIM_CONSTANT(memory_efficiency, 0.794, 1.01)

// Of a misaligned burst, against an aligned one.
// Fitted on copy_a2_4, copy_950_4.
SIM_CONSTANT(misalignment_cost, 1.3, 1.02)

// L2's bandwidth, divided by the chip's cores.
// Fitted on copy_a2_6, copy_950_6.
SIM_CONSTANT(l2_gb_per_s_per_core, 123, 84.1)

// The share of L2 that fills before anything is evicted.
// Fitted on add_950_4, add_950_5.
SIM_CONSTANT(l2_usable_share, 0.892, 0.892)

// Of a byte that is written to memory, against one that is read.
// Fitted on add_a2_4, add_950_4, add_950_5.
SIM_CONSTANT(write_back_cost, 1.44, 1.36)
