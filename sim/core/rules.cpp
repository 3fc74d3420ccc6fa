#include "rules.h"

#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "device.h"

namespace sim {

const char* NameOf(Op op) {
#define SIM_OP(name) #name,
  static constexpr const char* kNames[] = {SIM_OPS(SIM_OP)};
#undef SIM_OP
  return kNames[static_cast<int>(op)];
}

const char* NameOf(Pipe pipe) {
  constexpr const char* kNames[] = {"S", "V", "MTE2", "MTE3", "ALL"};
  return kNames[static_cast<int>(pipe)];
}

std::string Origin::ToString() const {
  const char* slash = std::strrchr(site.file, '/');
  return std::string(call) + " at " + (slash ? slash + 1 : site.file) + ":" + std::to_string(site.line);
}

std::string Report::ToString() const {
  std::string text = file.empty() ? "" : file + ":" + std::to_string(line) + ": ";
  text += rule;
  if (core >= 0) text += " on core " + std::to_string(core);
  return text + ": " + detail;
}

void Fail(const char* rule, const char* format, ...) {
  char detail[1024];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(detail, sizeof detail, format, arguments);
  va_end(arguments);

  Report report{rule, "", 0, -1, detail};
  if (const Core* core = Core::running) {
    report.core = core->index;
    if (core->origin.call) {
      report.file = core->origin.site.file;
      report.line = core->origin.site.line;
      report.detail = core->origin.call + (": " + report.detail);
    }
  }
  std::optional<Report>& first = Device::running->outcome.report;
  if (!first) first = std::move(report);
  throw Abort{};
}

void RequireRange(const char* rule, const char* what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    Fail(rule, "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, what, value, least, most);
  }
}

}  // namespace sim
