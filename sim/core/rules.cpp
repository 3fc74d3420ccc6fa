#include "rules.h"

#include <algorithm>
#include <cctype>
#include <cinttypes>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <utility>

#include "device.h"

namespace sim {

const char* NameOf(Op op) {
#define SIM_OP(name) #name,
  static constexpr const char* kNames[] = {SIM_OPS(SIM_OP)};
#undef SIM_OP
  return kNames[static_cast<int>(op)];
}

const char* NameOf(Pipe pipe) {
  constexpr const char* kNames[] = {"S", "V", "MTE2", "MTE3", "MTE1", "M", "FIX", "ALL"};
  return kNames[static_cast<int>(pipe)];
}

const char* NameOf(Space space) {
  constexpr const char* kNames[] = {"UB", "L1", "L0A", "L0B", "L0C", "the bias table"};
  return kNames[static_cast<int>(space)];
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

namespace {

// Against the running core's current call.
Report MakeReport(const char* rule, const char* format, va_list arguments) {
  char detail[1024];
  std::vsnprintf(detail, sizeof detail, format, arguments);
  const Core* core = Core::running;
  return core ? Blame(rule, core->index, core->origin, detail) : Blame(rule, -1, {}, detail);
}

// What a report has in common with its repetitions on other addresses and cores: all but the numbers,
// though line numbers stay.
std::string Gist(const Report& report) {
  std::string gist = report.rule + report.file + ":" + std::to_string(report.line);
  bool in_number = false;
  char previous = ' ';
  for (const unsigned char c : report.detail) {
    in_number = in_number ? std::isalnum(c) : previous == ' ' && std::isdigit(c);
    if (!in_number) gist += c;
    previous = c;
  }
  return gist;
}

}  // namespace

Report Blame(const char* rule, int core, const Origin& origin, const std::string& detail) {
  if (!origin.call) return {rule, "", 0, core, detail};
  return {rule, origin.site.file, origin.site.line, core, origin.call + (": " + detail)};
}

bool Device::Waives(const char* rule) const {
  return std::find(launch.waived.begin(), launch.waived.end(), rule) != launch.waived.end();
}

void Device::Stop(Report report) {
  if (std::exchange(stopped, true)) return;
  if (Waives(report.rule.c_str()))
    report.detail += "; the rule is waived, but the kernel cannot run on from here";
  outcome.reports.push_back(std::move(report));
}

void Device::Complain(Report report) {
  if (Waives(report.rule.c_str())) return;
  if (!launch.keep_going) {
    Stop(std::move(report));
    throw Abort{};
  }
  if (!stopped && gists.insert(Gist(report)).second) outcome.reports.push_back(std::move(report));
}

void Fail(const char* rule, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  Report report = MakeReport(rule, format, arguments);
  va_end(arguments);
  Device::running->Stop(std::move(report));
  throw Abort{};
}

void Complain(const char* rule, const char* format, ...) {
  if (Device::running->Waives(rule)) return;
  va_list arguments;
  va_start(arguments, format);
  Report report = MakeReport(rule, format, arguments);
  va_end(arguments);
  Device::running->Complain(std::move(report));
}

void RequireRange(const char* rule, const char* what, int64_t value, int64_t least, int64_t most) {
  if (value < least || value > most) {
    Fail(rule, "%s is %" PRId64 ", outside %" PRId64 " to %" PRId64, what, value, least, most);
  }
}

}  // namespace sim
