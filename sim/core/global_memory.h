// The launch's buffers, each in a guarded mapping, and who has read and written which of their bytes.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "../include/ascendc/runtime.h"
#include "data_cache.h"
#include "launch.h"
#include "ordering.h"
#include "shadow.h"

namespace sim {

class GlobalBuffer {
 public:
  GlobalBuffer(const Buffer& source, uint64_t bytes, uint64_t trace_address, bool checked);
  GlobalBuffer(const GlobalBuffer&) = delete;
  ~GlobalBuffer();

  uint8_t* data() const { return data_; }
  uint64_t size() const { return size_; }
  uint64_t trace_address() const { return trace_address_; }
  const Buffer& source() const { return source_; }
  bool read_only() const { return source_.role == Role::kInput || source_.role == Role::kTiling; }
  // Whether an address is in the buffer or in the guards around it.
  bool Surrounds(uintptr_t address) const;
  void SetAddressAt(uint64_t offset, const uint8_t* address);
  // "byte 96 of y"
  std::string Describe(int64_t offset) const { return source_.Describe(offset); }

  // Each checks an access by the core's current instruction against the earlier ones, and records it.
  // The shadow of the first byte is shadows[at].
  void Read(const Core& core, uint64_t offset, uint64_t bytes, Shadows& shadows, size_t at = 0);
  // Writes of one kind commute, so cores may make them in any order.
  enum class WriteKind : uint8_t {
    kPlain,
    kWorkspaceZeros,
    kAtomicAdd,
    kAtomicMax,
    kAtomicMin,
    kScalarAtomic
  };
  void Write(const Core& core, uint64_t offset, uint64_t bytes, WriteKind kind = WriteKind::kPlain,
             const Shadows& shadows = {}, size_t at = 0);

  void CleanCache(const Core& core, uint64_t offset, uint64_t bytes) { cache_.Clean(core, offset, bytes); }
  // For SyncAll's counters: the core must know the bytes to be zero.
  void RequireZeroed(const Core& core, uint64_t offset, uint64_t bytes);
  // For the end of the launch. Until then, a later write may still replace an undefined byte.
  void RequireFullyWritten() const;
  void RequireDefined() const;
  // Lets a kernel that runs on after a report touch the bytes up to `end`.
  void Unprotect(uint64_t end);

 private:
  struct Access {
    int32_t core = -1;  // -1 if there was none.
    uint32_t epoch = 0;
    Stamp stamp = 0;
    Pipe pipe = Pipe::kScalar;
    Origin origin;
  };
  // Bytes with one history.
  struct Segment {
    uint64_t end;
    Shadow shadow;  // Of each byte.
    WriteKind kind = WriteKind::kPlain;
    // The last of each, and one by another core that is unordered with it.
    Access write{}, scalar_read{}, copy_read{}, rival_write{}, rival_read{};
  };
  using Segments = std::map<uint64_t, Segment>;

  static Access CurrentAccess(const Core& core);
  static bool Races(const Access& earlier, const Core& core);
  void RequireOrder(const Core& core, uint64_t offset, bool writes, const Access& earlier,
                    bool earlier_writes) const;
  void RequireOwnLine(const Core& core, uint64_t offset);
  void PutShadows(uint64_t offset, uint64_t bytes, const Shadows& shadows, size_t at);
  Segments::iterator SplitAt(uint64_t offset);

  const Buffer& source_;
  const uint64_t size_, trace_address_;
  uint8_t* data_;
  Segments segments_;
  DataCache cache_{source_};
};

class GlobalMemory {
 public:
  void Map(const Launch& launch, Trace& trace);

  struct Place {
    GlobalBuffer& buffer;
    uint64_t offset;
  };
  // Fails unless the bytes are within one buffer, and in a strict launch within the tensor's own size.
  // They may pass its end by `slack`.
  Place Locate(GmRef tensor, uint64_t bytes, uint32_t slack = 0) const;
  // Null if the address is near no buffer.
  GlobalBuffer* Near(uintptr_t address) const;

  const std::vector<std::unique_ptr<GlobalBuffer>>& buffers() const { return buffers_; }
  uint8_t* const* arguments() const { return arguments_.data(); }
  // Checks that the outputs are complete and defined.
  void RequireResults() const;
  // Gives them to the caller.
  void Commit() const;

 private:
  std::vector<std::unique_ptr<GlobalBuffer>> buffers_;
  std::vector<uint8_t*> arguments_;
};

}  // namespace sim
