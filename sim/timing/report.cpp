#include "report.h"

#include <iomanip>
#include <locale>
#include <sstream>

#include "model.h"

namespace sim::timing {
namespace {

template <typename Items, typename WriteItem>
void WriteList(std::ostream& out, const char* key, const Items& items, WriteItem write_item) {
  out << ",\"" << key << "\":[";
  for (size_t i = 0; i < items.size(); ++i) {
    if (i != 0) out << ',';
    write_item(items[i], i);
  }
  out << ']';
}

}  // namespace

double ModelledUs(const Trace& trace, std::string_view options) {
  return Time(trace, Settings(*trace.chip, options)).us;
}

std::string Report(const Trace& trace, std::string_view options) {
  const Settings settings(*trace.chip, options);
  const Result result = Time(trace, settings);
  const auto us = [&](double cycles) { return settings.UsOfCycles(cycles); };

  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << std::setprecision(12) << "{\"soc\":\"" << trace.chip->soc << "\",\"us\":" << result.us
      << ",\"launch_us\":" << settings.launch_us << ",\"read_bytes\":" << result.read_bytes
      << ",\"written_bytes\":" << result.written_bytes
      << ",\"memory_read_bytes\":" << result.traffic.read_bytes
      << ",\"memory_written_bytes\":" << result.traffic.written_bytes
      << ",\"memory_us\":" << us(result.memory_cycles) << ",\"l2_us\":" << us(result.l2_cycles)
      << ",\"write_back_us\":" << us(result.write_back_cycles);
  WriteList(out, "cores", result.cores, [&](const CoreUse& core, size_t) {
    const auto write_us = [&](double cycles, size_t) { out << us(cycles); };
    out << "{\"end_us\":" << us(core.end) << ",\"conflict_us\":" << us(core.conflict_cycles);
    WriteList(out, "busy_us", core.busy, write_us);
    WriteList(out, "work_us", core.work, write_us);
    out << '}';
  });
  WriteList(out, "lines", result.sites, [&](const SiteUse& site, size_t i) {
    out << '[' << std::quoted(trace.sites[i].file) << ',' << trace.sites[i].line << ",\"" << NameOf(site.op)
        << "\"," << static_cast<int>(site.pipe) << ',' << site.calls << ',' << us(site.cycles) << ','
        << us(site.conflict_cycles) << ']';
  });
  WriteList(out, "timeline", result.timeline, [&](const Span& span, size_t) {
    out << '[' << span.core << ',' << static_cast<int>(span.pipe) << ",\"" << NameOf(span.op) << "\","
        << span.site << ',' << us(span.start) << ',' << us(span.end) << ']';
  });
  out << '}';
  return out.str();
}

}  // namespace sim::timing
