// The state of one launch that its cores share.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core.h"
#include "global_memory.h"
#include "launch.h"

namespace sim {

struct Device {
  static inline Device* running = nullptr;

  // What a kernel has been found to need. It says so only as it runs, and the launch then starts again.
  struct Needs {
    Seating seating;
    bool by_key = false;  // Its key has a type of its own, which the default does not overrule.
  };

  Device(const Launch& launch, const Needs& needs)
      : launch(launch), seating(needs.seating), by_key(needs.by_key) {}

  // Where a site is in the trace's list.
  uint32_t SiteIndex(Site site) {
    // An address leaves its top 16 bits free for the line.
    const uint64_t key = reinterpret_cast<uintptr_t>(site.file) ^ static_cast<uint64_t>(site.line) << 48;
    const auto [entry, added] = site_indices.try_emplace(key, site_indices.size());
    if (added) outcome.trace.sites.push_back({site.file, site.line});
    return entry->second;
  }

  bool Waives(const char* rule) const;
  // Ends the launch. The caller must unwind its kernel.
  void Stop(Report report);
  // Throws Abort, unless the rule is waived or the launch is to keep going.
  void Complain(Report report);

  const Launch& launch;
  const Seating seating;
  const bool by_key;
  std::optional<Needs> restart;
  Outcome outcome;
  bool stopped = false;
  std::unordered_set<std::string> gists;  // Of the reports so far, so that each is listed once.
  Causes causes;
  GlobalMemory memory;
  class Scheduler* scheduler = nullptr;  // While RunBlocks runs.
  Channels channels;
  CrossCoreFlags cross_core;
  std::unordered_map<uint64_t, uint32_t> site_indices;
  bool key_tested = false, key_matched = false;
};

// `core` is -1, and `origin` is empty, if none is to blame.
Report Blame(const char* rule, int core, const Origin& origin, const std::string& detail);

void RunBlocks(Device& device);
// SyncAll in a launch that has cube cores.
void MeetThroughFlags(Core& core, bool vector_cores_only);
void RequireCrossCoreFlagsTaken(Device& device);

}  // namespace sim
