#include "settings.h"

#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace sim::timing {
namespace {

[[noreturn]] void Refuse(const std::string& name, const std::string& value, const std::string& needed) {
  throw std::invalid_argument("timing model: " + name + " must be " + needed + ", got '" + value + "'");
}

bool IsSecond(const std::string& name, const std::string& value, const char* first, const char* second) {
  if (value != first && value != second) Refuse(name, value, std::string(first) + " or " + second);
  return value == second;
}

double Number(const std::string& name, const std::string& value) {
  std::istringstream in(value);
  in.imbue(std::locale::classic());
  double number = 0;
  if (!(in >> number) || !in.eof() || number <= 0) Refuse(name, value, "a positive number");
  return number;
}

double& ConstantNamed(Settings& settings, const std::string& wanted) {
#define SIM_CONSTANT(name, for_910b, for_950) \
  if (wanted == #name) return settings.name;
#include "constants.inc"
#include "fitted.inc"
#undef SIM_CONSTANT
  throw std::invalid_argument("timing model: no option or constant is called '" + wanted + "'");
}

}  // namespace

Settings::Settings(const Chip& chip, std::string_view options) : chip(chip) {
  std::istringstream words{std::string(options)};
  for (std::string word; words >> word;) {
    const size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
    if (name == "l2") {
      warm_l2 = IsSecond(name, value, "cold", "warm");
    } else if (name == "startup") {
      const bool per_barrier = IsSecond(name, value, "instruction", "barrier");
      startup = per_barrier ? Startup::kPerBarrier : Startup::kPerInstruction;
    } else if (name == "timeline") {
      timeline_spans = static_cast<size_t>(Number(name, value));
    } else {
      double& constant = ConstantNamed(*this, name);
      constant = Number(name, value);
    }
  }
}

}  // namespace sim::timing
