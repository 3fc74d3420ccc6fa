// How the launcher fails. The C ABI catches these; none reaches its caller.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "core/launch.h"

namespace sim::host {

// The operator has no dtype row for the call on this chip.
struct UnsupportedDType : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The call is at fault: it does not fit the OpDef, or the operator's host code refused it.
struct BadCall : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The operator is at fault: its kernel or host code broke a rule, or does not compile.
struct BrokenRule : std::runtime_error {
  BrokenRule(const std::string& op, std::vector<Report> broken)
      : std::runtime_error(Describe(op, broken)), reports(std::move(broken)) {}
  BrokenRule(const std::string& op, const char* rule, const std::string& detail)
      : BrokenRule(op, {Report{rule, "", 0, -1, detail}}) {}

  std::vector<Report> reports;  // At least one.

 private:
  static std::string Describe(const std::string& op, const std::vector<Report>& reports) {
    if (reports.size() == 1) return op + ": " + reports[0].ToString();
    std::string text = op + ": " + std::to_string(reports.size()) + " complaints";
    for (const Report& report : reports) text += "\n  " + report.ToString();
    return text;
  }
};

}  // namespace sim::host
