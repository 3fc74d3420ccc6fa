// 950's copy along several axes. The trace gets one contiguous copy of as many bytes.
#include <cstring>

#include "core/device.h"
#include "step.h"

namespace sim::runtime {

void CopyAlongAxes(Operand dst, GmRef src, const AxesCopy& copy, Site site) {
  Core& core = Enter("DataCopy", site);
  core.RequireOperand(dst.ref, "dst");
  const uint32_t width = BitsOf(dst.type) / 8;
  if (width == 8 && (copy.pads_with_nearest || copy.padding))
    Fail(rule::kCopyLimit, "64-bit elements can only be padded with 0");
  uint64_t count = 1, last_source = 0, last_target = 0;
  for (const CopyAxis& axis : copy.axes) {
    RequireRange(rule::kCopyLimit, "loopSize", axis.size, 0, (1 << 20) - 1);
    RequireRange(rule::kCopyLimit, "loopDstStride", axis.dst_step, 0, (1 << 20) - 1);
    RequireRange(rule::kCopyLimit, "loopSrcStride", axis.src_step, 0, (int64_t{1} << 40) - 1);
    if (axis.size == 0) return;
    count *= axis.Length();
    last_source += (axis.size - 1) * axis.src_step;
    last_target += (axis.Length() - 1) * axis.dst_step;
  }
  core.Locate(dst.ref, last_target * width, width);
  if (count > last_target + 1) Fail(rule::kOverlap, "its axes write some elements of dst twice");
  const auto [buffer, start] = core.device.memory.Locate(src, (last_source + 1) * width);
  const uint32_t bytes = count * width, to_address = dst.ref.address;
  Transfer& traced = core.Issue(Op::kCopyIn, Pipe::kMte2, dst.type, dst.type).transfer;
  traced = {buffer.trace_address() + start, bytes, to_address, 0, bytes, 1, src.bypass_l2, false};

  for (uint64_t element = 0; core.checked && element < count; ++element) {
    uint64_t from = 0, to = 0, rest = element;
    bool is_padding = false;
    for (const CopyAxis& axis : copy.axes) {
      const int64_t place = rest % axis.Length(), inner = place - axis.left;
      const int64_t nearest = std::clamp<int64_t>(inner, 0, axis.size - 1);
      rest /= axis.Length();
      is_padding |= nearest != inner && !copy.pads_with_nearest;
      from += nearest * axis.src_step * width;
      to += place * axis.dst_step * width;
    }
    Shadows shadows;
    if (!is_padding) buffer.Read(core, start + from, width, shadows);
    const void* value = is_padding ? static_cast<const void*>(&copy.padding) : buffer.data() + start + from;
    std::memcpy(core.Write(dst.ref, to, width, shadows), value, width);
  }
}

}  // namespace sim::runtime
