// Reductions. Sums are taken in pairs, as a binary tree, with each step rounded to the element type.
#include <cinttypes>

#include "numeric.h"
#include "overlap.h"

namespace sim::runtime {
namespace {

constexpr uint32_t kMaxLanes = kRepeatBytes / 2;

// AscendC's ReduceOrder.
enum class Order : uint8_t { kValueIndex, kIndexValue, kValue, kIndex };

enum class Fold : uint8_t { kMax, kMin, kSum };

Fold FoldOf(Op op) {
  if (op == Op::kWholeReduceMax || op == Op::kBlockReduceMax) return Fold::kMax;
  return op == Op::kWholeReduceMin || op == Op::kBlockReduceMin ? Fold::kMin : Fold::kSum;
}

struct Partial {
  float value;
  uint32_t index;
  bool present;
  Cause cause;
};

class Reducer {
 public:
  Reducer(const Core& core, const VectorCall& call)
      : fold_(FoldOf(call.op)), type_(call.src0.type), saturate_(core.Saturates(type_)) {}

  // Reduces in place, and leaves the result in the first.
  void Reduce(Partial* partials, size_t count) const {
    for (size_t step = 1; step < count; step *= 2) {
      for (size_t i = 0; i + step < count; i += 2 * step) Combine(partials[i], partials[i + step]);
    }
  }

  float Identity() const { return fold_ == Fold::kSum ? 0 : fold_ == Fold::kMax ? -INFINITY : INFINITY; }
  uint32_t Encode(float value) const { return EncodeFloat(type_, value, Round::kNearestEven, saturate_); }

 private:
  // Of equal extremes the first wins, and NaN beats any number.
  void Combine(Partial& a, const Partial& b) const {
    if (!b.present) return;
    const Cause cause = a.cause ? a.cause : b.cause;
    if (a.present && fold_ == Fold::kSum) {
      a.value = type_ == Type::kFloat ? a.value + b.value : DecodeFloat(type_, Encode(a.value + b.value));
    } else if (!a.present ||
               (!std::isnan(a.value) && !(fold_ == Fold::kMax ? b.value <= a.value : b.value >= a.value))) {
      a = b;
    }
    a.cause = cause;
  }

  const Fold fold_;
  const Type type_;
  const bool saturate_;
};

// Reads the source, and calls visit(repeat, partials) with one Partial for each lane.
template <typename Visit>
void ForEachRepeat(Core& core, const Operand& source, const Lanes& lanes, Visit visit) {
  static std::vector<uint8_t> scratch;
  std::vector<float> values(lanes.size());
  Shadows shadows;
  DecodeFloats(source.type, LoadPacked(core, source, lanes, scratch, shadows), values.size(), values.data());
  size_t next = 0;
  for (uint32_t repeat = 0; repeat < lanes.repeats(); ++repeat) {
    Partial partials[kMaxLanes];
    std::fill_n(partials, lanes.per_repeat(), Partial{});
    lanes.ForEachRun(repeat, [&](uint32_t first, uint32_t count) {
      for (uint32_t lane = first; lane < first + count; ++lane, ++next) {
        partials[lane] = {values[next], lane, true,
                          shadows.any() ? shadows.OfLane(next, BitsOf(source.type)) : kDefined};
      }
    });
    visit(repeat, partials);
  }
}

// Over all repeats.
Partial Total(Core& core, const VectorCall& call, const Lanes& lanes, const Reducer& reducer) {
  std::vector<Partial> totals;
  ForEachRepeat(core, call.src0, lanes, [&](uint32_t repeat, Partial* partials) {
    reducer.Reduce(partials, lanes.per_repeat());
    totals.push_back(partials[0]);
    totals.back().index += repeat * call.src0.repeat_stride * kBlockBytes * 8 / BitsOf(call.src0.type);
  });
  reducer.Reduce(totals.data(), totals.size());
  ReductionVerdict verdict;
  verdict.Count(totals[0].cause);
  verdict.Give(core.causes);
  return totals[0];
}

// The bits that stand in dst for one result.
uint64_t Lay(Order order, uint64_t value, uint64_t index, uint32_t bits) {
  if (order == Order::kValueIndex) return value | index << bits;
  if (order == Order::kIndexValue) return index | value << bits;
  return order == Order::kValue ? value : index;
}

// The later reductions, barriers and flags inside CANN's ReduceMax cost time. Before 950 its result passes
// through the scalar pipe. An extreme's ragged last repeat is reduced apart, and then with the rest's result.
void RecordLaterRounds(Core& core, const VectorCall& call, UbRef scratch, const Lanes& lanes) {
  if (lanes.size() == 0) return;
  const UbOperand partials{static_cast<uint32_t>(scratch.address), 1, kBlocksPerRepeat, kBlocksPerRepeat};
  const auto record_round = [&](uint32_t repeats) {
    core.Record(Op::kPipeBarrier, Pipe::kVector);
    core.Record(call.op, Pipe::kVector, call.dst.type, call.dst.type).vector = {
        {partials.address, 0, 0, 1}, partials, {}, repeats, false};
  };
  const auto record_scalar_pass = [&] {
    for (const Event event : {Event{Pipe::kVector, Pipe::kScalar}, Event{Pipe::kScalar, Pipe::kVector}}) {
      const Flag flag{event.from, event.to, 0, static_cast<uint32_t>(core.trace.instructions.size())};
      core.Record(Op::kSetFlag, event.from).flag = flag;
      core.Record(Op::kWaitFlag, event.to).flag = flag;
    }
  };

  const bool is_sum = call.op == Op::kWholeReduceSum;
  for (uint32_t repeats = lanes.repeats(); repeats > 1;) {
    repeats = CeilDiv(repeats * (is_sum ? 1 : 2), lanes.per_repeat());
    record_round(repeats);
  }
  if (core.chip.arch == Arch::k950) return;
  record_scalar_pass();
  const bool is_ragged = call.extent.form == Extent::kCount && lanes.size() % lanes.per_repeat() != 0;
  if (is_sum || !is_ragged || lanes.repeats() == 1) return;
  for (int round = 0; round < 2; ++round) {
    record_round(1);
    record_scalar_pass();
  }
}

// 910B adds the repeats up in a register, and its page says that it leaves the scratch tensor alone.
bool SumsInRegister(const Core& core, const VectorCall& call) {
  return core.chip.arch == Arch::k910B && call.op == Op::kWholeReduceSum &&
         call.extent.form == Extent::kCount;
}

// Whether CANN's ReduceMax, ReduceMin or ReduceSum ends with V_S, a scalar store of the result, S_V and
// S_MTE3. The headers of 8.1 and 9.1 agree. The reference does not promise it, but shipped kernels lean on
// it.
bool EndsWithFlags(const Core& core, const VectorCall& call, const Lanes& lanes) {
  if (core.chip.arch == Arch::k950) return false;
  if (call.op == Op::kWholeReduceSum)
    return SumsInRegister(core, call) || lanes.repeats() <= lanes.per_repeat();
  return !call.mode || lanes.repeats() > 1;
}

bool IssueReduction(Core& core, const VectorCall& call, const Lanes& lanes, uint32_t result_bytes) {
  if (!RequireWork(core, lanes.size())) return false;
  const UbOperand dst{static_cast<uint32_t>(call.dst.ref.address), 1,
                      static_cast<uint16_t>(call.dst.repeat_stride * result_bytes / kBlockBytes),
                      static_cast<uint8_t>(CeilDiv(result_bytes, kBlockBytes))};
  core.Issue(call.op, Pipe::kVector, call.dst.type, call.src0.type).vector = {
      dst, lanes.Describe(call.src0), {}, lanes.repeats(), call.extent.form == Extent::kCount};
  return core.checked;
}

// A result may land on the start of its own repeat's source, or on an earlier repeat's.
void RequireNoLaterRead(const Operand& source, const Lanes& lanes, uint32_t repeat, uint64_t address,
                        uint32_t bytes) {
  if (address >= source.ref.address + lanes.Reach(source)) return;
  for (uint32_t later = repeat; later < lanes.repeats(); ++later) {
    const uint64_t start = source.ref.address + later * source.repeat_stride * kBlockBytes;
    if (start >= address + bytes) return;
    if (later == repeat && start == address) continue;
    lanes.ForEachSpan(source, later, [&](uint64_t offset, uint64_t length) {
      if (source.ref.address + offset < address + bytes && address < source.ref.address + offset + length) {
        Complain(rule::kOverlap, "repeat %u writes UB 0x%" PRIx64 ", which repeat %u reads", repeat, address,
                 later);
      }
    });
  }
}

}  // namespace

void ReduceEachRepeat(const VectorCall& call) {
  const Type type = call.src0.type;
  Core& core = EnterVector(call, type);
  const auto order = static_cast<Order>(call.mode);
  const bool whole =
      call.op == Op::kWholeReduceMax || call.op == Op::kWholeReduceMin || call.op == Op::kWholeReduceSum;
  if (whole && call.op != Op::kWholeReduceSum && order >= Order::kValue && core.chip.arch == Arch::k310P) {
    Fail(rule::kUnsupported, "%s always writes both the value and its index", core.chip.family);
  }
  const Lanes lanes(core, call);
  const uint32_t group = whole                           ? lanes.per_repeat()
                         : call.op == Op::kPairReduceSum ? 2
                                                         : lanes.per_repeat() / kBlocksPerRepeat;
  const uint32_t width =
      order == Order::kIndex ? sizeof(uint32_t) : BitsOf(type) / 8 * (order == Order::kValue ? 1 : 2);
  const uint32_t results = lanes.per_repeat() / group, result_bytes = results * width;
  RequireStrided(core, call.dst, "dst", 1, kMax16Bits, std::min(result_bytes, kBlockBytes));
  RequireStrided(core, call.src0, "src", kMax16Bits, kMax16Bits);
  if (!IssueReduction(core, call, lanes, result_bytes)) return;

  // Where the mask leaves a whole group out, 950 writes the identity and 910B nothing. So does 310P for a
  // pair, but for a block CANN does not say.
  const bool fills_gaps = core.chip.arch == Arch::k950;
  const bool spoils_gaps = core.chip.arch == Arch::k310P && call.op != Op::kPairReduceSum;
  const Reducer reducer(core, call);
  ReductionVerdict verdict;
  ForEachRepeat(core, call.src0, lanes, [&](uint32_t repeat, Partial* partials) {
    const uint64_t start = uint64_t{repeat} * call.dst.repeat_stride * result_bytes;
    RequireNoLaterRead(call.src0, lanes, repeat, call.dst.ref.address + start, result_bytes);
    for (uint32_t i = 0; i < results; ++i) reducer.Reduce(partials + i * group, group);
    const auto present = [&](uint32_t i) { return partials[i * group].present || fills_gaps; };
    for (uint32_t first = 0, end; first < results; first = end) {
      end = first + 1;
      while (end < results && present(end) == present(first)) ++end;
      if (!present(first) && !spoils_gaps) continue;
      uint8_t* target = core.Write(call.dst.ref, start + first * width, (end - first) * width);
      Shadows shadows;
      for (uint32_t i = first; i < end; ++i) {
        const Partial& result = partials[i * group];
        const uint64_t bits = Lay(order, reducer.Encode(result.present ? result.value : reducer.Identity()),
                                  result.index, BitsOf(type));
        std::memcpy(target + (i - first) * width, &bits, width);
        shadows.Spoil((i - first) * width, width, result.cause);
        if (result.present) verdict.Count(result.cause);
      }
      if (shadows.any()) core.ub.PutShadows(target - core.ub.data(), (end - first) * width, shadows, 0);
      if (!present(first)) core.ub.Forget(target - core.ub.data(), (end - first) * width);
    }
  });
  verdict.Give(core.causes);
}

void ReduceAll(const VectorCall& call, UbRef scratch) {
  const Type type = call.src0.type;
  Core& core = EnterVector(call, type);
  const Fold fold = FoldOf(call.op);
  core.origin.call = fold == Fold::kSum ? "ReduceSum" : fold == Fold::kMax ? "ReduceMax" : "ReduceMin";
  const uint32_t width = BitsOf(type) / 8, result_bytes = width * (call.mode ? 2 : 1);
  RequireStrided(core, call.dst, "dst", 1, kMax16Bits, result_bytes);
  RequireStrided(core, call.src0, "src", 1, kMax16Bits);
  core.RequireOperand(scratch, "sharedTmpBuffer");
  // This call is a loop, so its repeats may pass 255.
  VectorCall first_repeat = call;
  first_repeat.extent.repeats = 1;
  Lanes lanes(core, first_repeat);
  if (call.extent.form != Extent::kCount) lanes.Repeat(call.extent.repeats);
  const bool execute = IssueReduction(core, call, lanes, 2 * width);
  // CANN's ReduceSum by count waits for the accumulator itself.
  const bool accumulates = fold == Fold::kSum && call.extent.form == Extent::kCount;
  if (accumulates) core.accumulator = core.accumulated = 0;
  RecordLaterRounds(core, call, scratch, lanes);
  if (!execute) return;

  const Reducer reducer(core, call);
  const Partial total = Total(core, call, lanes, reducer);
  if (accumulates) core.accumulator = reducer.Encode(total.value);
  if (call.mode && type == Type::kHalf) {
    RequireRange(rule::kArgument, "the index", total.index, 0, kMax16Bits);
  }

  // Each round's results follow the last's when the index is wanted, and replace them otherwise.
  uint64_t scratch_bytes = 0;
  for (uint32_t results = lanes.repeats(); core.chip.arch != Arch::k950 && !SumsInRegister(core, call);
       results = CeilDiv(2 * results, lanes.per_repeat())) {
    scratch_bytes += AlignUp(results * width * (fold == Fold::kSum ? 1 : 2), kBlockBytes);
    if (!call.mode || results == 1) break;
  }
  if (scratch_bytes) core.Write(scratch, 0, scratch_bytes);
  core.ub.Forget(scratch.address, scratch_bytes);
  const uint64_t bits = Lay(Order::kValueIndex, reducer.Encode(total.value), total.index, BitsOf(type));
  std::memcpy(core.Write(call.dst.ref, 0, result_bytes), &bits, result_bytes);
  if (core.strict || !EndsWithFlags(core, call, lanes)) return;
  core.order.Acquire(Pipe::kScalar, core.order.Release(Pipe::kVector));
  for (const Pipe pipe : {Pipe::kVector, Pipe::kMte3})
    core.order.Acquire(pipe, core.order.Release(Pipe::kScalar));
}

void Accumulate(const VectorCall& call) {
  Require(Core::running->chip.arch == Arch::k910B, "vcadd into the accumulator", call.site);
  Core& core = EnterVector(call, call.src0.type);
  RequireStrided(core, call.src0, "src", kMax16Bits, kMax16Bits);
  const Lanes lanes(core, call);
  core.accumulator = 0;
  if (!IssueReduction(core, call, lanes, 0)) return;
  const Reducer reducer(core, call);
  core.accumulator = reducer.Encode(Total(core, call, lanes, reducer).value);
  core.accumulated = core.order.now();
}

uint64_t Accumulator(Site site) {
  Require(Core::running->chip.arch != Arch::k310P, "GetAccVal", site);
  Core& core = Enter("GetAccVal", site);
  if (!core.accumulator) Fail(rule::kArgument, "it needs a ReduceSum by count first");
  if (core.checked) {
    core.order.Issue(Pipe::kScalar, core.origin);
    if (!core.order.Precedes(Pipe::kVector, core.accumulated)) {
      core.order.ComplainUnordered("the accumulator", false, Pipe::kVector, core.accumulated, true);
    }
  }
  return *core.accumulator;
}

}  // namespace sim::runtime
