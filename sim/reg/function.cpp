#include "function.h"

#include <cstring>
#include <exception>

#include "core/device.h"
#include "core/numeric.h"
#include "hazards.h"
#include "support.h"

namespace sim::reg {
namespace {

struct Tally {
  Form form;
  uint32_t count;
};

// Cores take turns, and never within a function, so one of these serves them all.
struct {
  uint64_t run = 0;
  int depth = 0;
  Site site{nullptr, 0};
  std::vector<Tally> calls;
  std::vector<std::pair<const Stream*, Origin>> open_stores;
} function;

const Vector kUndefined = [] {
  Vector vector;
  std::memset(vector.bytes, LocalMemory::kPoison, kBytes);
  std::memset(vector.undefined, kUnwrittenRegister, kBytes);
  vector.ancestry = {};
  return vector;
}();

// CANN's headers build a better Div from the fast one and about this many simple calls, by a count of the
// calls in CANN 9.1's kernel_reg_compute_vec_binary_impl.h.
uint32_t CallsAroundDivision(uint8_t flags) {
  return (flags & kRoundsCorrectly ? 40 : 0) + (flags & kKeepsSubnormals ? 100 : 0);
}

void RecordCalls(Core& core) {
  std::vector<RegisterOp>& ops = core.trace.register_ops;
  const uint32_t first = ops.size();
  for (const auto& [form, count] : function.calls) {
    ops.push_back({NameOf(form.opcode), form.type, form.source_type, count});
    if (form.opcode == Opcode::kDiv && form.mode) {
      ops.push_back({NameOf(Opcode::kSelect), form.type, form.type, count * CallsAroundDivision(form.mode)});
    }
  }
  core.trace.instructions.back().function = {first, static_cast<uint32_t>(ops.size() - first)};
}

void CountFirst(Core& core, Form form) {
  if (const std::string objection = Objection(form); !objection.empty()) {
    Fail(rule::kUnsupported, "%s", objection.c_str());
  }
  if (function.calls.empty()) {
    const Origin call = core.origin;
    core.origin = {"the vector function", function.site.file ? function.site : call.site};
    core.Issue(Op::kVectorFunction, Pipe::kVector);
    core.origin = call;
  }
  function.calls.push_back({form, 1});
}

}  // namespace

void BeginFunction(Site site) {
  Core& core = *Core::running;
  function.depth = core.in_vector_function ? function.depth + 1 : 1;
  if (function.depth > 1) return;
  core.in_vector_function = true;
  ++function.run;
  function.site = site;
  function.calls.clear();
  function.open_stores.clear();
  if (core.checked) hazards.Restart(core.ub.size());
}

void EndFunction() {
  if (--function.depth > 0) return;
  Core& core = *Core::running;
  // Also while a report unwinds the kernel, whose destructors may make calls.
  core.in_vector_function = false;
  if (std::uncaught_exceptions()) return;
  if (!function.open_stores.empty()) {
    core.origin = function.open_stores.front().second;
    Fail(rule::kVectorFunction,
         "its stream never gets a StoreUnAlignPost, so the last bytes stay in a register");
  }
  if (core.device.launch.record_trace && !function.calls.empty()) RecordCalls(core);
}

bool Issue(Form form, Site site) {
  Core& core = *Core::running;
  core.origin = {NameOf(form.opcode), site};
  if (!core.in_vector_function) {
    Fail(rule::kVectorFunction,
         "a register call belongs in __VEC_SCOPE__, or in a function that asc_vf_call runs");
  }
  for (Tally& tally : function.calls) {
    if (BitCast<uint64_t>(tally.form) != BitCast<uint64_t>(form)) continue;
    ++tally.count;
    return core.checked;
  }
  CountFirst(core, form);
  return core.checked;
}

uint64_t FunctionRun() { return function.run; }

const Vector& ValueOf(const Vector& source) { return source.function == function.run ? source : kUndefined; }

void Assign(Vector& dst, const Vector& value) {
  dst = value;
  dst.function = function.run;
}

void OpenStores(Stream& stream) {
  stream.function = function.run;
  function.open_stores.emplace_back(&stream, Core::running->origin);
}

void CloseStores(Stream& stream) {
  stream.function = 0;
  auto& open = function.open_stores;
  const auto last =
      std::find_if(open.rbegin(), open.rend(), [&](auto& entry) { return entry.first == &stream; });
  if (last != open.rend()) open.erase(std::next(last).base());
}

}  // namespace sim::reg
