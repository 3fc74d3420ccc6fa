// Stand-in for CANN's error reports. The launcher puts them in its exception, as aclGetRecentErrMsg would.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <string>

namespace sim {
namespace host {

// Each library of host code has its own, which the launcher reaches through the OpDef.
inline std::string& ReportedErrors() {
  static thread_local std::string errors;
  return errors;
}

}  // namespace host
}  // namespace sim

namespace ge {

__attribute__((format(printf, 2, 3))) inline int32_t ReportUserDefinedErrMsg(const char* /*error_code*/,
                                                                             const char* format, ...) {
  char message[1024];
  va_list values;
  va_start(values, format);
  std::vsnprintf(message, sizeof(message), format, values);
  va_end(values);
  std::string& errors = sim::host::ReportedErrors();
  errors += (errors.empty() ? "" : "\n") + std::string(message);
  return 0;
}

}  // namespace ge
