// Launches the kernels behind bench.h without Python, for the sanitizers. It reads requests from its input,
// and answers each with a line: the rule that it broke or "passed", the output's checksum, and core 0's
// trace.
#include <cstdio>
#include <vector>

#include "core/launch.h"

extern const sim::Kernel kBench;

namespace {

struct Record {
  char tiling[64];
  uint32_t blocks;
  uint16_t pure_output;
  uint16_t strict;
  uint32_t workspace_bytes;
  uint8_t x[16384];
};

uint32_t Adler32(const std::vector<uint8_t>& bytes) {
  uint32_t low = 1, high = 0;
  for (const uint8_t byte : bytes) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return high << 16 | low;
}

}  // namespace

int main(int, char** arguments) {
  for (Record record; std::fread(&record, sizeof record, 1, stdin) == 1;) {
    std::vector<uint8_t> y(sizeof record.x / 2);
    sim::Launch launch;
    launch.chip = sim::FindChip(arguments[1]);
    launch.kernel = kBench;
    launch.blocks = record.blocks;
    launch.strict = record.strict;
    launch.keep_going = true;  // So that the sanitizers also see what follows a report.
    launch.buffers = {
        {"x", sim::Role::kInput, record.x, sizeof record.x},
        {"y", record.pure_output ? sim::Role::kOutput : sim::Role::kInOut, y.data(), y.size()},
        {"workspace", sim::Role::kWorkspace, nullptr,
         sim::SystemWorkspaceBytes(*launch.chip) + record.workspace_bytes},
        {"tiling", sim::Role::kTiling, record.tiling, sizeof record.tiling},
    };
    const sim::Outcome outcome = sim::Run(launch);
    std::printf("%s %u", outcome.reports.empty() ? "passed" : outcome.reports[0].rule.c_str(), Adler32(y));
    const std::vector<sim::Instruction>& checked = outcome.trace.cores[0].instructions;
    for (const sim::Instruction& instruction : checked) {
      std::printf(" %s:%s", NameOf(instruction.pipe), NameOf(instruction.op));
    }
    if (outcome.reports.empty()) {
      launch.mode = sim::Mode::kTraceOnly;
      if (sim::Run(launch).trace.cores[0].instructions.size() != checked.size()) {
        std::printf(" differs-without-data");
      }
    }
    std::printf("\n");
  }
}
