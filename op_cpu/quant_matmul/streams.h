// How the kernels for a few rows read the weights.
#pragma once

#include "op_cpu/quant_matmul/product.h"

namespace ms_ops::cpu::MS_OPS_ISA {

// A float sum of more terms than this could lose more than the contract allows. Then doubles take over.
constexpr int kMostFloatTerms = 32;

// An array that is read in whole vectors, so past the end of each channel. Its last channels are copied.
class ByChannel {
 public:
  // The bytes are those of one channel.
  ByChannel(const char* data, int64_t channels, int64_t bytes, int64_t bytes_read)
      : data_(data),
        bytes_(bytes),
        excess_(bytes_read - bytes),
        copied_(Smaller(channels, DivideUp(excess_, bytes))),
        first_copied_(channels - copied_) {}

  // Carve this, and then call CopyLast().
  Share<char> Room() { return Take(&copy_, copied_ * bytes_ + excess_); }
  void CopyLast() {
    std::memcpy(copy_, data_ + first_copied_ * bytes_, copied_ * bytes_);
    std::memset(copy_ + copied_ * bytes_, 0, excess_);
  }

  MS_OPS_INLINE int64_t bytes() const { return bytes_; }
  MS_OPS_INLINE const char* Of(int64_t channel) const {
    return channel < first_copied_ ? data_ + channel * bytes_ : copy_ + (channel - first_copied_) * bytes_;
  }

 private:
  const char* data_;
  int64_t bytes_, excess_, copied_, first_copied_;
  char* copy_ = nullptr;
};

// Memory delivers four streams a fifth faster than one. So a batch of channels is cut into as many streams as
// a tile has channels, and each step takes the next channel of every stream. Short streams would be slower
// than one, so then a tile's channels follow each other.
template <int kStreams>
class Streams {
 public:
  // The bytes are those of one channel.
  MS_OPS_INLINE Streams(int64_t channels, int64_t bytes)
      : channels_(channels),
        bytes_(bytes),
        steps_(DivideUp(channels, kStreams)),
        lead_(DivideUp(kLookAhead / kStreams, bytes)),
        is_cut_(steps_ * bytes >= kLeastBytes) {}

  MS_OPS_INLINE int64_t steps() const { return steps_; }
  // The last channel fills up its tile.
  MS_OPS_INLINE int64_t Channel(int stream, int64_t step) const {
    return Smaller(is_cut_ ? stream * steps_ + step : step * kStreams + stream, channels_ - 1);
  }
  // How many bytes after a channel the one to request lies. A stream goes on in the next batch.
  MS_OPS_INLINE int64_t Ahead(int64_t step) const {
    if (!is_cut_) return lead_ * kStreams * bytes_;
    return (step + lead_ < steps_ ? lead_ : lead_ + channels_ - steps_) * bytes_;
  }

 private:
  static constexpr int64_t kLeastBytes = 8192;  // Of a stream.

  int64_t channels_, bytes_, steps_;
  int64_t lead_;  // In steps.
  bool is_cut_;
};

// Requests a line of weights, which are read once.
class Requester {
 public:
  MS_OPS_INLINE void operator()(const void* data, int64_t ahead) const {
    const Fetch fetch = Fetch::Ahead(data, DType::kInt8, ahead);
    spares_last_cache_ ? fetch.RequestLineOnce() : fetch.RequestLine();
  }

 private:
  bool spares_last_cache_ = Fetch::CanSpareLastCache();
};

}  // namespace ms_ops::cpu::MS_OPS_ISA
