#include "step.h"

#include <cinttypes>
#include <cstring>

#include "core/numeric.h"

namespace sim {

uint64_t Elements::Bits(size_t index) const {
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * width], width);
  return bits;
}

double Elements::Number(size_t index) const {
  const uint64_t bits = Bits(index);
  if (IsFloat(type)) return DecodeFloat(type, bits);
  return IsSigned(type) ? static_cast<double>(DecodeInteger(type, bits)) : bits;
}

void Result::SetBits(size_t index, uint64_t bits, Cause cause) {
  std::memcpy(&bytes[index * width], &bits, width);
  shadows.Spoil(index * width, width, cause);
  is_set_[index] = true;
}

void Result::SetNumber(size_t index, double value, Cause cause) {
  constexpr Round kRound = Round::kNearestEven;
  SetBits(index,
          IsFloat(type) ? EncodeFloat(type, value, kRound, core_.Saturates(type))
                        : EncodeInteger(type, value, kRound, true),
          cause);
}

void Result::Move(size_t index, const Elements& source, size_t source_index) {
  SetBits(index, source.Bits(source_index));
  shadows.Copy(index * width, source.shadows, source_index * source.width, std::min(width, source.width));
}

LibraryStep::LibraryStep(const char* name, Site site, const PerChip& types, Type type)
    : core(Enter(name, site)) {
  RequireIn(types.On(core.chip), core.chip, type);
}

bool LibraryStep::Issue(const LibraryCall& call, uint64_t count) {
  const VectorCall pass = WithDenseStrides({Op::kLibrary, call.site, Count(count), call.dst, call.src});
  return IssueVector(core, pass, Lanes(core, pass));
}

const Elements& LibraryStep::Read(Operand tensor, uint64_t count, const char* name, uint32_t alignment) {
  const uint64_t bytes = count * BitsOf(tensor.type) / 8;
  core.RequireOperand(tensor.ref, name, alignment);
  Shadows shadows;
  const uint8_t* data = core.Read(tensor.ref, 0, bytes, shadows);
  Elements& source = sources_.emplace_back(tensor.type, count);
  std::copy_n(data, bytes, source.bytes.begin());
  source.shadows = std::move(shadows);
  Touches(tensor.ref, bytes, name, false);
  return source;
}

Result& LibraryStep::Writes(Operand tensor, uint64_t count, const char* name, uint32_t alignment) {
  const uint64_t bytes = count * BitsOf(tensor.type) / 8;
  core.RequireOperand(tensor.ref, name, alignment);
  core.Locate(tensor.ref, 0, bytes);
  Touches(tensor.ref, bytes, name, true);
  return results_.emplace_back(core, tensor, count);
}

void LibraryStep::Touches(UbRef tensor, uint64_t bytes, const char* name, bool writes) {
  ranges_.push_back({tensor.address, tensor.address + bytes, name, writes});
}

void LibraryStep::UseScratch(const Scratch& scratch, uint64_t bytes) {
  // On 950 most calls keep their intermediate values in registers, and need no buffer at all.
  if (core.chip.arch == Arch::k950 && !(scratch.given && scratch.ref.buffer)) return;
  const UbRef buffer = scratch.given ? scratch.ref : core.pipe->Stack();
  if (scratch.given) core.RequireOperand(buffer, "sharedTmpBuffer");
  bytes = std::min(bytes, buffer.end - std::min<uint64_t>(buffer.address, buffer.end));
  if (bytes == 0) {
    return Complain(rule::kUbCapacity, "%s no room for its intermediate values",
                    scratch.given ? "sharedTmpBuffer has" : "the buffers leave");
  }
  for (const Range& range : ranges_) {
    if (range.begin >= buffer.address + bytes || buffer.address >= range.end) continue;
    Complain(rule::kOverlap, "its temporary buffer and %s share UB 0x%" PRIx64, range.name,
             std::max(range.begin, buffer.address));
  }
  // The kernel cannot name the stack, so it is CANN's to order the uses of that.
  if (scratch.given) core.Write(buffer, 0, bytes);
  core.ub.Forget(buffer.address, bytes);
}

void LibraryStep::Finish(InPlace in_place) {
  for (const Range& written : ranges_) {
    for (const Range& other : ranges_) {
      if (!written.writes || &other == &written || other.begin >= written.end || written.begin >= other.end)
        continue;
      if (in_place == InPlace::kYes && !other.writes && other.begin == written.begin) continue;
      Complain(rule::kOverlap, "%s and %s share UB 0x%" PRIx64 "%s", written.name, other.name,
               std::max(written.begin, other.begin),
               in_place == InPlace::kYes ? "" : ", and this call cannot work in place");
    }
  }
  for (const Result& result : results_) {
    result.ForEachRun([&](size_t offset, size_t bytes) {
      std::memcpy(core.Write(result.ref, offset, bytes, result.shadows, offset), &result.bytes[offset],
                  bytes);
    });
  }
}

void RequireWholeBlocks(const char* what, uint64_t count, Type type) {
  if (count * BitsOf(type) % (8 * kBlockBytes) == 0) return;
  Complain(rule::kAlignment, "%s is %" PRIu64 " of %s, which is not a multiple of 32 bytes", what, count,
           NameOf(type));
}

}  // namespace sim
