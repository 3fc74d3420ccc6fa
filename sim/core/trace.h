// What each core executed, in program order: the input of the timing model.
//
// Calls are recorded as the instructions that CANN lowers them to. Queue steps appear as the flags that
// they set and wait for, and ReduceMax as its whole-repeat reductions and barriers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "chip.h"

namespace sim {

constexpr bool ReadsDestination(Op op) {
  return op == Op::kAxpy || op == Op::kMulAddDst || op == Op::kFusedMulAdd;
}

// Block b of repeat r is at address + 32 * (r * repeat_stride + b * block_stride).
struct UbOperand {
  uint32_t address;
  uint16_t block_stride;
  uint16_t repeat_stride;
  uint8_t blocks;  // Touched in each repeat: 8 for a full one, 4 on a cast's narrow side, 0 if absent.
};

// Ops on the vector pipe, but for kVectorFunction.
struct VectorWork {
  UbOperand dst, src0, src1;
  uint32_t repeats;  // Above 255 for a call by count, which is one instruction in counter mode.
  bool by_count;     // The scalar pipe also sets the mask mode and restores it.
};

// kCopyIn, kCopyOut and kFixpipe; also kGmLoad, kGmStore, kUbLoad and kUbStore, as one burst.
struct Transfer {
  uint64_t gm_address;  // See Trace::buffers.
  int64_t gm_pitch;     // Bytes from the start of one burst to the start of the next.
  uint32_t ub_address;
  uint32_t ub_pitch;
  uint32_t burst_bytes;
  uint16_t bursts;
  bool bypass_l2;
  bool padded;  // DataCopyPad.
};

// kSetFlag runs on `from` and kWaitFlag on `to`. A vector-to-scalar wait is the flag from kVector to kScalar.
struct Flag {
  Pipe from, to;
  uint8_t id;
  uint32_t set_index;  // For kWaitFlag: where its kSetFlag is in the core's instructions. Always earlier.
};

// kMove.
struct Move {
  uint32_t bytes;
  Space to;
};

// kMmad.
struct Product {
  uint16_t m, n, k;
};

// kCrossCoreSetFlag and kCrossCoreWaitFlag. A wait ends once `senders` cores have set the same meeting.
struct Meeting {
  uint32_t number, senders;
  bool spans_blocks;
};

// kVectorFunction (950): a range of CoreTrace::register_ops.
struct VectorFunction {
  uint32_t first_op, op_count;
};

// How often one call in a vector function's source ran, during one run of that function.
struct RegisterOp {
  const char* name;  // AscendC's, in static storage: "Add", "Cast", "LoadAlign", "LocalMemBar".
  Type type, source_type;
  uint32_t count;
};

// kPipeBarrier drains `pipe`, which may be kAll. kSyncAll drains every pipe, then waits for the
// same-numbered kSyncAll of each other core.
struct Instruction {
  Op op;
  Pipe pipe;
  Type type, source_type;  // Of the destination and of the sources.
  uint32_t site;           // Index into Trace::sites.
  union {
    VectorWork vector;
    Transfer transfer;
    Flag flag;
    VectorFunction function;
    Move move;
    Product product;
    Meeting meeting;
  };
};

struct CoreTrace {
  std::vector<Instruction> instructions;
  std::vector<RegisterOp> register_ops;
};

struct SourceLine {
  std::string file;
  uint32_t line;
};

// Where a launch's buffer lies in the trace's addresses. Each starts on 512 bytes, as on a device.
struct BufferRange {
  std::string name;
  uint64_t address, bytes;
};

// The cores of a launch. All vector cores are numbered before the cube cores.
struct Seating {
  uint32_t blocks = 1;  // There may be more than the chip runs at once.
  uint32_t cubes_each = 0, vectors_each = 1;

  uint32_t vector_cores() const { return blocks * vectors_each; }
  uint32_t cores() const { return blocks * (cubes_each + vectors_each); }
  bool IsCube(uint32_t core) const { return core >= vector_cores(); }
  uint32_t BlockOf(uint32_t core) const { return IsCube(core) ? core - vector_cores() : core / vectors_each; }
  uint32_t BlocksAtOnce(const Chip& chip) const { return cubes_each ? chip.cube_cores() : chip.cores; }
};

struct Trace {
  const Chip* chip = nullptr;
  Seating seating;
  std::vector<CoreTrace> cores;
  std::vector<SourceLine> sites;
  std::vector<BufferRange> buffers;  // In the order of Launch::buffers.
};

}  // namespace sim
