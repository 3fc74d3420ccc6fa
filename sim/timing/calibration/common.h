// What the calibration kernels share. They place their buffers by hand, as the published runs did.
#pragma once

#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
__aicore__ inline T Smaller(T a, T b) {
  return a < b ? a : b;
}

// Part `index` of `count` things in `parts` parts. The first parts take the remainder.
struct Share {
  __aicore__ inline Share(uint32_t count, uint32_t parts, uint32_t index)
      : begin(index * (count / parts) + Smaller(index, count % parts)),
        end(begin + count / parts + (index < count % parts)) {}

  uint64_t begin, end;
};

template <typename T>
__aicore__ inline GlobalTensor<T> Global(GM_ADDR address, bool bypass_l2 = false) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  if (bypass_l2) tensor.SetL2CacheHint(CacheMode::CACHE_MODE_DISABLE);
  return tensor;
}

// The first `bytes` of the unified buffer.
class Ub {
 public:
  __aicore__ inline Ub(TPipe& pipe, uint32_t bytes) { pipe.InitBuffer(buffer_, bytes); }

  template <typename T>
  __aicore__ inline LocalTensor<T> At(uint32_t address) {
    return buffer_.Get<T>()[address / sizeof(T)];
  }

 private:
  TBuf<TPosition::VECCALC> buffer_;
};

// One flag for each of up to `kSlots` buffers.
template <HardEvent kEvent, uint32_t kSlots = 2>
class Flags {
 public:
  __aicore__ inline explicit Flags(TPipe& pipe) : pipe_(pipe) {
    for (TEventID& id : ids_) id = pipe.AllocEventID<kEvent>();
  }
  __aicore__ inline ~Flags() {
    for (TEventID id : ids_) pipe_.ReleaseEventID<kEvent>(id);
  }

  __aicore__ inline void Set(uint32_t slot) { SetFlag<kEvent>(ids_[slot]); }
  __aicore__ inline void Wait(uint32_t slot) { WaitFlag<kEvent>(ids_[slot]); }
  __aicore__ inline void Pass(uint32_t slot) {
    Set(slot);
    Wait(slot);
  }

 private:
  TPipe& pipe_;
  TEventID ids_[kSlots];
};

// The flags between the load, the arithmetic and the store of a tile.
struct OnVectorPipe {
  static constexpr HardEvent kLoaded = HardEvent::MTE2_V, kInputFree = HardEvent::V_MTE2;
  static constexpr HardEvent kComputed = HardEvent::V_MTE3, kOutputFree = HardEvent::MTE3_V;
};
struct OnScalarPipe {
  static constexpr HardEvent kLoaded = HardEvent::MTE2_S, kInputFree = HardEvent::S_MTE2;
  static constexpr HardEvent kComputed = HardEvent::S_MTE3, kOutputFree = HardEvent::MTE3_S;
};

// Takes each tile through Load, Compute and Store of `steps`, in one set of buffers or in two by turns.
template <typename Events = OnVectorPipe, typename Steps>
__aicore__ inline void RunTiles(TPipe& pipe, Steps& steps, uint32_t tiles, uint32_t slots) {
  Flags<Events::kLoaded> loaded(pipe);
  Flags<Events::kInputFree> input_free(pipe);
  Flags<Events::kComputed> computed(pipe);
  Flags<Events::kOutputFree> output_free(pipe);
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    const uint32_t slot = tile % slots;
    const bool was_used = tile >= slots, is_used_again = tile + slots < tiles;
    if (was_used) input_free.Wait(slot);
    steps.Load(tile, slot);
    loaded.Pass(slot);
    if (was_used) output_free.Wait(slot);
    steps.Compute(tile, slot);
    if (is_used_again) input_free.Set(slot);
    computed.Pass(slot);
    steps.Store(tile, slot);
    if (is_used_again) output_free.Set(slot);
  }
}
