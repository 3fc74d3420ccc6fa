// Loads and stores. A load cannot be masked, so reading unwritten bytes or past the end of its buffer only
// makes those lanes undefined. A store passes that on to UB, and an index or a mask must be defined.
#include <cinttypes>

#include "lanes.h"

namespace sim::reg {
namespace {

// From a pointer to the end of its buffer.
UbRef Aligned(const void* pointer, uint32_t alignment) {
  const UbRef place = Core::running->TensorAt(reinterpret_cast<uintptr_t>(pointer));
  Core::running->RequireOperand(place, "the access", alignment);
  return place;
}

// Reads `count` bytes, from `offset` past the place.
void Read(UbRef place, uint64_t offset, uint32_t count, uint8_t* bytes, uint8_t* undefined) {
  LocalMemory& ub = Core::running->ub;
  const uint32_t address = std::min<uint64_t>(place.address + offset, place.end);
  const uint32_t inside = std::min(count, place.end - address);
  const bool defined = ub.Read(address, inside);
  hazards.Load(address, inside);
  std::memcpy(bytes, ub.data() + address, inside);
  std::memset(undefined, kDefined, inside);
  if (!defined) {
    Shadows shadows;
    ub.TakeShadows(address, inside, shadows, 0);
    for (size_t at = shadows.begin(); at < shadows.end(); ++at) undefined[at] = shadows[at].cause;
  }
  if (inside == count) return;
  std::memset(bytes + inside, LocalMemory::kPoison, count - inside);
  const Cause cause = Core::running->causes.ReadHere(kPastTheEnd, [&] { return DescribeLocal(place.end); });
  std::memset(undefined + inside, cause, count - inside);
}

void WriteBytes(UbRef place, uint64_t offset, const uint8_t* bytes, const uint8_t* undefined, uint32_t count,
                Ancestry ancestry) {
  Shadows shadows;
  if (Any(undefined, count)) {
    for (uint32_t at = 0; at < count; ++at) shadows.Spoil(at, 1, undefined[at]);
  }
  std::memcpy(Core::running->Write(place, offset, count, shadows), bytes, count);
  hazards.Store(place.address + offset, count, ancestry);
}

// Writes `count` bytes of `source`, from `first`, to `offset` past the place.
void Write(UbRef place, uint64_t offset, const Vector& source, uint32_t first, uint32_t count) {
  WriteBytes(place, offset, source.bytes + first, source.undefined + first, count, source.ancestry);
}

[[gnu::cold]] void ComplainOfMask(uint32_t bit, Cause cause) {
  Core::running->causes.Complain("uses bit " + std::to_string(bit) + " of the mask", cause);
}

bool IsOn(const Vector& mask, uint32_t at) {
  if (mask.undefined[at]) ComplainOfMask(at, mask.undefined[at]);
  return mask.bytes[at];
}

// Calls write(first, count) for each run of selected lanes among the lanes `begin` to `end`.
template <typename Write>
void ForEachRun(const Vector& mask, uint32_t width, uint32_t begin, uint32_t end, Write write) {
  for (uint32_t lane = begin; lane < end; ++lane) {
    const uint32_t first = lane;
    while (lane < end && IsOn(mask, lane * width)) ++lane;
    if (lane > first) write(first, lane - first);
  }
}

// The byte offset that a lane of `indices` names, or nothing if the lane is undefined.
std::optional<uint64_t> OffsetAt(Form form, const Vector& indices, uint32_t lane) {
  const uint32_t width = WidthOf(form.source_type);
  const uint8_t* causes = indices.undefined + lane * width;
  if (const Cause cause = *std::max_element(causes, causes + width)) {
    Core::running->causes.Complain("uses index " + std::to_string(lane), cause);
    return std::nullopt;
  }
  uint64_t index = 0;
  std::memcpy(&index, indices.bytes + lane * width, width);
  return index * WidthOf(form.type);
}

// Loads `count` bytes, and gives lane i the element pick(i) of them. The elements are `width` bytes wide.
template <uint32_t width, uint32_t count, typename Pick>
void LoadAs(Vector& dst, Vector* second, const void* pointer, Pick pick) {
  Span span;
  Vector result;
  result.ancestry = hazards.NextAccess();
  Read(Aligned(pointer, std::min(count, kBlockBytes)), 0, count, span.bytes, span.undefined);
  Shuffle(width, result, span, pick);
  Assign(dst, result);
  if (!second) return;
  Shuffle(width, result, span, [&](uint32_t i) { return pick(i) + 1; });
  Assign(*second, result);
}

// Stores the low `kept` bytes of each selected lane, side by side.
template <uint32_t width, uint32_t kept>
void StoreAs(void* pointer, const Vector& source, const Vector& mask) {
  const UbRef place = Aligned(pointer, kBlockBytes);
  Vector packed;
  Shuffle(kept, packed, source, [](uint32_t i) { return i * (width / kept); }, kBytes / (width / kept));
  packed.ancestry = source.ancestry | mask.ancestry;
  ForEachRun(mask, width, 0, kBytes / width, [&](uint32_t first, uint32_t count) {
    Write(place, first * kept, packed, first * kept, count * kept);
  });
}

// No mask applies.
void StoreInterleaved(uint32_t width, void* pointer, const Vector& even, const Vector& odd) {
  const UbRef place = Aligned(pointer, kBlockBytes);
  Span both, mixed;
  both.Put(0, even);
  both.Put(kBytes, odd);
  Shuffle(width, mixed, both, [=](uint32_t i) { return i % 2 * (kBytes / width) + i / 2; }, 2 * kBytes);
  WriteBytes(place, 0, mixed.bytes, mixed.undefined, 2 * kBytes, even.ancestry | odd.ancestry);
}

}  // namespace

void LoadMask(Form form, Vector& dst, const void* address, Site site) {
  if (!Issue(form, site)) return;
  const auto dist = static_cast<MaskDist>(form.mode);
  const uint32_t bits = dist == MaskDist::DIST_US   ? kBytes / 2
                        : dist == MaskDist::DIST_DS ? kBytes * 2
                                                    : kBytes;
  Span span;
  const Ancestry ancestry = hazards.NextAccess();
  Read(Aligned(address, std::min(bits / 8, kBlockBytes)), 0, bits / 8, span.bytes, span.undefined);
  Vector mask = SpreadBits(span.bytes, span.undefined, [=](uint32_t i) { return i * bits / kBytes; });
  mask.ancestry = ancestry;
  Assign(dst, mask);
}

void StoreMask(Form form, void* address, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  hazards.NextAccess();
  const Vector& bits = ValueOf(mask);
  const uint32_t step = static_cast<MaskDist>(form.mode) == MaskDist::DIST_PACK ? 2 : 1,
                 count = kBytes / step;
  Vector packed = Zeros(bits.ancestry);
  for (uint32_t i = 0; i < count; ++i) {
    packed.bytes[i / 8] |= bits.bytes[i * step] << i % 8;
    packed.undefined[i / 8] = std::max(packed.undefined[i / 8], bits.undefined[i * step]);
  }
  Write(Aligned(address, count / 8), 0, packed, 0, count / 8);
}

void Load(Form form, Vector& dst, Vector* second, const void* address, Site site) {
  if (!Issue(form, site)) return;
  const auto same = [](uint32_t i) { return i; };
  const auto first = [](uint32_t) { return 0; };
  const auto twice = [](uint32_t i) { return i / 2; };
  const auto even = [](uint32_t i) { return 2 * i; };
  const auto spread = [](uint32_t i) { return i % 2 ? kZeroLane : i / 2; };
  const auto spread4 = [](uint32_t i) { return i % 4 ? kZeroLane : i / 4; };
  // clang-format off
  switch (static_cast<LoadDist>(form.mode)) {
#define SIM_LOAD(dist, width, count, ...) \
    case LoadDist::DIST_##dist: return LoadAs<width, count>(dst, second, address, __VA_ARGS__)
    SIM_LOAD(NORM,       4, kBytes,      same);
    SIM_LOAD(BRC_B8,     1, 1,           first);
    SIM_LOAD(BRC_B16,    2, 2,           first);
    SIM_LOAD(BRC_B32,    4, 4,           first);
    SIM_LOAD(US_B8,      1, kBytes / 2,  twice);
    SIM_LOAD(US_B16,     2, kBytes / 2,  twice);
    SIM_LOAD(DS_B8,      1, kBytes * 2,  even);
    SIM_LOAD(DS_B16,     2, kBytes * 2,  even);
    SIM_LOAD(UNPACK_B8,  1, kBytes / 2,  spread);
    SIM_LOAD(UNPACK_B16, 2, kBytes / 2,  spread);
    SIM_LOAD(UNPACK_B32, 4, kBytes / 2,  spread);
    SIM_LOAD(UNPACK4_B8, 1, kBytes / 4,  spread4);
    SIM_LOAD(BLK,        4, kBlockBytes, [](uint32_t i) { return i % 8; });
    SIM_LOAD(E2B_B16,    2, 16,          [](uint32_t i) { return i / 16; });
    SIM_LOAD(E2B_B32,    4, 32,          [](uint32_t i) { return i / 8; });
    SIM_LOAD(DINTLV_B8,  1, kBytes * 2,  even);
    SIM_LOAD(DINTLV_B16, 2, kBytes * 2,  even);
    SIM_LOAD(DINTLV_B32, 4, kBytes * 2,  even);
#undef SIM_LOAD
  }
  // clang-format on
}

void Store(Form form, void* address, const Vector& source, const Vector* second, const Vector& mask,
           Site site) {
  if (!Issue(form, site)) return;
  hazards.NextAccess();
  const Vector &value = ValueOf(source), &selected = ValueOf(mask);
  // The distributions of one kind are numbered by their width.
  const auto width_from = [&](StoreDist narrowest) {
    return 1u << (form.mode - static_cast<int>(narrowest));
  };
  const auto store_whole = [&](uint32_t width) {
    WithWidth(width, [&](auto lane) { StoreAs<sizeof lane, sizeof lane>(address, value, selected); });
  };
  switch (static_cast<StoreDist>(form.mode)) {
    case StoreDist::DIST_NORM:
      return store_whole(WidthOf(form.type));
    case StoreDist::DIST_NORM_B8:
    case StoreDist::DIST_NORM_B16:
    case StoreDist::DIST_NORM_B32:
      return store_whole(width_from(StoreDist::DIST_NORM_B8));
    case StoreDist::DIST_FIRST_ELEMENT_B8:
    case StoreDist::DIST_FIRST_ELEMENT_B16:
    case StoreDist::DIST_FIRST_ELEMENT_B32: {
      const uint32_t width = width_from(StoreDist::DIST_FIRST_ELEMENT_B8);
      return Write(Aligned(address, width), 0, value, 0, width);
    }
    case StoreDist::DIST_PACK_B16:
      return StoreAs<2, 1>(address, value, selected);
    case StoreDist::DIST_PACK_B32:
      return StoreAs<4, 2>(address, value, selected);
    case StoreDist::DIST_PACK_B64:
      return StoreAs<8, 4>(address, value, selected);
    case StoreDist::DIST_PACK4_B32:
      return StoreAs<4, 1>(address, value, selected);
    default:
      return StoreInterleaved(width_from(StoreDist::DIST_INTLV_B8), address, value, ValueOf(*second));
  }
}

void LoadBlocks(Form form, Vector& dst, const void* address, uint32_t stride, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  const UbRef place = Aligned(address, kBlockBytes);
  const uint32_t width = WidthOf(form.type);
  Vector result = Zeros(hazards.NextAccess() | ValueOf(mask).ancestry);
  for (uint32_t at = 0; at < kBytes; at += kBlockBytes) {
    bool wanted = false;
    for (uint32_t bit = at; bit < at + kBlockBytes; bit += width) wanted |= IsOn(ValueOf(mask), bit);
    if (wanted) Read(place, uint64_t{at} * stride, kBlockBytes, result.bytes + at, result.undefined + at);
  }
  Assign(dst, result);
}

void StoreBlocks(Form form, void* address, const Vector& source, uint32_t stride, const Vector& mask,
                 Site site) {
  if (!Issue(form, site)) return;
  hazards.NextAccess();
  const UbRef place = Aligned(address, kBlockBytes);
  const uint32_t width = WidthOf(form.type);
  for (uint32_t at = 0; at < kBytes; at += kBlockBytes) {
    ForEachRun(ValueOf(mask), width, at / width, (at + kBlockBytes) / width,
               [&](uint32_t first, uint32_t count) {
                 Write(place, uint64_t{at} * stride + first * width - at, ValueOf(source), first * width,
                       count * width);
               });
  }
}

void StartLoads(Form form, Stream& stream, const void* address, Site site) {
  if (Issue(form, site)) stream = {FunctionRun(), reinterpret_cast<uintptr_t>(address)};
}

void LoadNext(Form form, Vector& dst, Stream& stream, const void* address, uint64_t advance, Site site) {
  if (!Issue(form, site)) return;
  const UbRef place = Aligned(address, WidthOf(form.type));
  if (stream.function != FunctionRun() || stream.next != reinterpret_cast<uintptr_t>(address)) {
    Fail(rule::kVectorFunction, "UB 0x%" PRIx64 " needs a LoadUnAlignPre of its own", place.address);
  }
  Vector result;
  result.ancestry = hazards.NextAccess();
  Read(place, 0, kBytes, result.bytes, result.undefined);
  Assign(dst, result);
  // The stream keeps only a block that it has read.
  stream.next = advance <= kBytes ? stream.next + advance : 0;
}

void StoreNext(Form form, void* address, const Vector& source, Stream& stream, uint64_t bytes, Site site) {
  if (!Issue(form, site)) return;
  hazards.NextAccess();
  const UbRef place = Aligned(address, WidthOf(form.type));
  if (bytes > kBytes) Fail(rule::kArgument, "a register does not hold %" PRIu64 " bytes", bytes);
  if (stream.function != FunctionRun()) {
    OpenStores(stream);
  } else if (stream.next != reinterpret_cast<uintptr_t>(address)) {
    Fail(rule::kVectorFunction, "the stream jumps to UB 0x%" PRIx64 " without StoreUnAlignPost",
         place.address);
  }
  if (bytes) Write(place, 0, ValueOf(source), 0, bytes);
  stream.next = reinterpret_cast<uintptr_t>(address) + bytes;
}

void FinishStores(Form form, Stream& stream, const void* address, Site site) {
  if (!Issue(form, site) || stream.function != FunctionRun()) return;
  if (stream.next != reinterpret_cast<uintptr_t>(address)) {
    Fail(rule::kVectorFunction, "it needs the address at which the last StoreUnAlign ended");
  }
  CloseStores(stream);
}

void Gather(Form form, Vector& dst, const void* base, const Vector& indices, const Vector& mask, Site site) {
  if (!Issue(form, site)) return;
  const UbRef place = Aligned(base, kBlockBytes);
  const uint32_t width = WidthOf(form.source_type), bytes = WidthOf(form.type);
  Vector result = Zeros(hazards.NextAccess() | ValueOf(indices).ancestry | ValueOf(mask).ancestry);
  for (uint32_t at = 0; at < kBytes; at += width) {
    if (!IsOn(ValueOf(mask), at)) continue;
    const auto offset = OffsetAt(form, ValueOf(indices), at / width);
    if (!offset) continue;
    Core::running->Locate(place, *offset, bytes);
    Read(place, *offset, bytes, result.bytes + at, result.undefined + at);
  }
  Assign(dst, result);
}

void Scatter(Form form, void* base, const Vector& source, const Vector& indices, const Vector& mask,
             Site site) {
  if (!Issue(form, site)) return;
  hazards.NextAccess();
  const UbRef place = Aligned(base, kBlockBytes);
  const uint32_t width = WidthOf(form.source_type);
  uint64_t offsets[kBytes], *end = offsets;
  for (uint32_t at = 0; at < kBytes; at += width) {
    if (!IsOn(ValueOf(mask), at)) continue;
    const auto offset = OffsetAt(form, ValueOf(indices), at / width);
    if (!offset) continue;
    *end = *offset;
    if (std::find(offsets, end, *end) != end) {
      Complain(rule::kOverlap, "two lanes go to UB 0x%" PRIx64, place.address + *end);
    }
    Write(place, *end++, ValueOf(source), at, WidthOf(form.type));
  }
}

void Barrier(Memory earlier, Memory later, Site site) {
  if (!Issue({Opcode::kLocalMemBar, Type::kBool, Type::kBool}, site)) return;
  const auto is_all = [](Memory kind) { return kind == Memory::VEC_ALL || kind == Memory::SCALAR_ALL; };
  const auto is_load = [](Memory kind) { return kind == Memory::VEC_LOAD || kind == Memory::SCALAR_LOAD; };
  const auto is_vector = [](Memory kind) { return kind <= Memory::VEC_LOAD || kind == Memory::VEC_ALL; };
  if (is_all(earlier) != is_all(later) || (is_load(earlier) && is_load(later)) ||
      !(is_vector(earlier) || is_vector(later))) {
    Fail(rule::kUnsupported, "950 has no LocalMemBar between these two kinds of access");
  }
  hazards.Barrier(earlier, later);
}

}  // namespace sim::reg
