// A kernel that runs one small vector function on each row of its input: three registers in, two out.
// The source that includes this defines Body, which chooses by the tiling key.
#pragma once

#include "kernel_operator.h"

using namespace AscendC::MicroAPI;
using AscendC::CMPMODE, AscendC::DivAlgo, AscendC::RoundMode;

constexpr uint32_t kInBytes = 768, kOutBytes = 512;
constexpr auto kMerging = MaskMergeMode::MERGING, kZeroing = MaskMergeMode::ZEROING;
constexpr auto kUpdate = PostLiteral::POST_MODE_UPDATE;

struct Bench {
  __ubuf__ uint8_t *in, *out, *unwritten;

  template <typename T>
  __ubuf__ T* In(uint32_t index = 0) const {
    return reinterpret_cast<__ubuf__ T*>(in) + index;
  }
  template <typename T>
  __ubuf__ T* Out(uint32_t index = 0) const {
    return reinterpret_cast<__ubuf__ T*>(out) + index;
  }
  template <typename T>
  RegTensor<T> Get(uint32_t slot) const {
    RegTensor<T> values;
    LoadAlign(values, In<T>(slot * 256 / sizeof(T)));
    return values;
  }
  template <typename T>
  void Put(RegTensor<T>& values, uint32_t slot = 0) const {
    MaskReg all = CreateMask<T>();
    StoreAlign(Out<T>(slot * 256 / sizeof(T)), values, all);
  }
  // One byte for each bit.
  void Put(MaskReg& mask, uint32_t slot = 0) const {
    RegTensor<uint8_t> bits;
    Duplicate(bits, 1, mask);
    Put(bits, slot);
  }
  template <typename T>
  static MaskReg First(uint32_t count) {
    return UpdateMask<T>(count);
  }

  void Body(uint64_t key) const;
};

struct BenchTiling {
  uint32_t rows;
  uint32_t floats_overflow, keeps_nan, integers_saturate, casts_wrap, global;
};

inline void SetModes(const BenchTiling& modes) {
  AscendC::SetCtrlSpr<48, 48>(modes.floats_overflow);
  AscendC::SetCtrlSpr<50, 50>(modes.keeps_nan);
  AscendC::SetCtrlSpr<53, 53>(modes.integers_saturate);
  AscendC::SetCtrlSpr<59, 59>(modes.casts_wrap);
  AscendC::SetCtrlSpr<60, 60>(modes.global);
}

extern "C" __global__ __aicore__ void bench(GM_ADDR input, GM_ADDR output, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(BenchTiling, plan, tiling);
  AscendC::GlobalTensor<uint8_t> source, target;
  source.SetGlobalBuffer(input);
  target.SetGlobalBuffer(output);
  AscendC::TPipe pipe;
  AscendC::TBuf<AscendC::TPosition::VECCALC> in, out, unwritten;
  pipe.InitBuffer(in, kInBytes);
  pipe.InitBuffer(out, kOutBytes);
  pipe.InitBuffer(unwritten, 256);
  const auto address = [](auto& buffer) {
    return reinterpret_cast<__ubuf__ uint8_t*>(buffer.template Get<uint8_t>().GetPhyAddr());
  };
  const Bench bench{address(in), address(out), address(unwritten)};
  SetModes(plan);
  for (uint32_t row = 0; row < plan.rows; ++row) {
    AscendC::DataCopy(in.Get<uint8_t>(), source[row * kInBytes], kInBytes);
    AscendC::DataCopy(out.Get<uint8_t>(), target[row * kOutBytes], kOutBytes);
    AscendC::PipeBarrier<PIPE_ALL>();
    __VEC_SCOPE__ { bench.Body(TILING_KEY_VAR); }
    AscendC::PipeBarrier<PIPE_ALL>();
    AscendC::DataCopy(target[row * kOutBytes], out.Get<uint8_t>(), kOutBytes);
    AscendC::PipeBarrier<PIPE_ALL>();
  }
  SetModes({0, 0, 0, 0, 0, 1});
}
