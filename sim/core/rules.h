// The rules that a report can name, and how to report one. docs/simulator.md explains each.
#pragma once

#include <cstdint>
#include <string>

#include "../include/ascendc/machine.h"

namespace sim {
namespace rule {

constexpr char kUnsupported[] = "unsupported";
constexpr char kAlignment[] = "alignment";
constexpr char kOverlap[] = "overlap";
constexpr char kRepeatLimit[] = "repeat-limit";
constexpr char kStrideLimit[] = "stride-limit";
constexpr char kCopyLimit[] = "copy-limit";
constexpr char kMask[] = "mask";
constexpr char kZeroCount[] = "zero-count";
constexpr char kArgument[] = "argument";

constexpr char kUbCapacity[] = "ub-capacity";
constexpr char kUbBounds[] = "ub-bounds";
constexpr char kUnwrittenRead[] = "unwritten-read";
constexpr char kUseAfterFree[] = "use-after-free";

constexpr char kGmBounds[] = "gm-bounds";
constexpr char kInputWritten[] = "input-written";
constexpr char kOutputUnwritten[] = "output-unwritten";
constexpr char kCoreRace[] = "core-race";
constexpr char kDataCache[] = "data-cache";

constexpr char kMissingSync[] = "missing-sync";
constexpr char kUnpairedFlag[] = "unpaired-flag";
constexpr char kFlagOverflow[] = "flag-overflow";
constexpr char kEventId[] = "event-id";
constexpr char kQueueMisuse[] = "queue-misuse";
constexpr char kBufferLimit[] = "buffer-limit";
constexpr char kLeak[] = "leak";
constexpr char kDeadlock[] = "deadlock";

constexpr char kModeNotRestored[] = "mode-not-restored";
constexpr char kVectorFunction[] = "vector-function";
constexpr char kTiling[] = "tiling";
constexpr char kLaunch[] = "launch";
constexpr char kAssertion[] = "assertion";
constexpr char kCrash[] = "crash";

// Those that Complain is called with.
constexpr const char* kWaivable[] = {
    kAlignment, kOverlap,      kZeroCount,       kUbCapacity, kUbBounds,        kUnwrittenRead, kUseAfterFree,
    kGmBounds,  kInputWritten, kOutputUnwritten, kCoreRace,   kDataCache,       kMissingSync,   kUnpairedFlag,
    kEventId,   kQueueMisuse,  kBufferLimit,     kLeak,       kModeNotRestored, kAssertion};

}  // namespace rule

// Unwinds a kernel once its launch has been stopped.
struct Abort {};

// Reports against the running core's current call, and throws Abort.
[[noreturn]] void Fail(const char* rule, const char* format, ...) __attribute__((format(printf, 2, 3)));

// As Fail, where the kernel can run on. It returns if the rule is waived, or if the launch is to keep going.
[[gnu::cold]] void Complain(const char* rule, const char* format, ...) __attribute__((format(printf, 2, 3)));

// Fails unless least <= value <= most.
void RequireRange(const char* rule, const char* what, int64_t value, int64_t least, int64_t most);

// Where an instruction came from.
struct Origin {
  const char* call = nullptr;  // Null if no call is to blame.
  Site site{nullptr, 0};

  // "Add at add.cpp:12"
  std::string ToString() const;
};

}  // namespace sim
