// Says in JSON where a launch's time went, for ms_ops/_tools/timing/profile.py.
#include <exception>

#include "../host/json.h"
#include "model.h"

namespace sim::timing {
namespace {

using host::Json;

Json Report(const Trace& trace, const Settings& settings) {
  const Result result = Time(trace, settings);
  const auto us = [&](double cycles) { return settings.UsOfCycles(cycles); };
  const auto core = [&](const CoreUse& use) {
    return Json::Object({{"is_cube", use.is_cube},
                         {"end_us", us(use.end)},
                         {"busy_us", Json::Array(use.busy, us)},
                         {"work_us", Json::Array(use.work, us)},
                         {"conflict_us", us(use.conflict_cycles)}});
  };
  const auto line = [&](const SiteUse& use) {
    const SourceLine& site = trace.sites[&use - result.sites.data()];
    return Json::Object({{"file", site.file},
                         {"line", site.line},
                         {"op", NameOf(use.op)},
                         {"pipe", static_cast<int>(use.pipe)},
                         {"calls", use.calls},
                         {"us", us(use.cycles)},
                         {"conflict_us", us(use.conflict_cycles)}});
  };
  const auto span = [&](const Span& one) {
    return Json::Object({{"core", one.core},
                         {"pipe", static_cast<int>(one.pipe)},
                         {"op", NameOf(one.op)},
                         {"site", one.site},
                         {"start_us", us(one.start)},
                         {"end_us", us(one.end)}});
  };
  return Json::Object({{"soc", trace.chip->soc},
                       {"us", result.us},
                       {"launch_us", settings.launch_us},
                       {"read_bytes", result.read_bytes},
                       {"written_bytes", result.written_bytes},
                       {"memory_read_bytes", result.traffic.read_bytes},
                       {"memory_written_bytes", result.traffic.written_bytes},
                       {"memory_us", us(result.memory_cycles)},
                       {"l2_us", us(result.l2_cycles)},
                       {"write_back_us", us(result.write_back_cycles)},
                       {"cores", Json::Array(result.cores, core)},
                       {"lines", Json::Array(result.sites, line)},
                       {"timeline", Json::Array(result.timeline, span)}});
}

}  // namespace
}  // namespace sim::timing

// It answers as sim/host/abi.h does. Settings describes `options`.
extern "C" const char* MsOpsSimProfile(const sim::Trace* trace, const char* options) {
  using sim::host::Json;
  thread_local Json answer;
  try {
    answer = sim::timing::Report(*trace, sim::timing::Settings(*trace->chip, options));
  } catch (const std::exception& error) {
    answer = Json::Object({{"error", "call"}, {"message", error.what()}});
  }
  return answer.Text().c_str();
}
