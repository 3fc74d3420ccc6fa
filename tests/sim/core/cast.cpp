// Casts x to y, between any two types and in any mode that the tiling data names.
#include "kernel_operator.h"

using namespace AscendC;

struct CastRequest {
  uint32_t count;  // A multiple of kTile.
  sim::Type from, to;
  RoundMode mode;
  bool keep_inf;
};

constexpr uint32_t kTile = 256;

template <typename To, typename From>
void CastTile(const LocalTensor<uint8_t>& to, const LocalTensor<uint8_t>& from, RoundMode mode) {
  Cast(to.ReinterpretCast<To>(), from.ReinterpretCast<From>(), mode, kTile);
}

template <typename... Types>
struct Caster {
  using Function = decltype(&CastTile<float, float>);

  template <typename From>
  static Function Find(sim::Type to) {
    Function found = nullptr;
    ((found = sim::kTypeOf<Types> == to ? CastTile<Types, From> : found), ...);
    return found;
  }

  static Function Find(sim::Type from, sim::Type to) {
    Function found = nullptr;
    ((found = sim::kTypeOf<Types> == from ? Find<Types>(to) : found), ...);
    return found;
  }
};

using AnyCaster = Caster<
#if __NPU_ARCH__ == 3510
    fp8_e4m3fn_t, fp8_e5m2_t, hifloat8_t,
#endif
    int4b_t, int8_t, uint8_t, int16_t, int32_t, int64_t, half, bfloat16_t, float>;

extern "C" __global__ __aicore__ void cast(GM_ADDR x, GM_ADDR y, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(CastRequest, request, tiling);
  const uint32_t from_bytes = kTile * sim::BitsOf(request.from) / 8,
                 to_bytes = kTile * sim::BitsOf(request.to) / 8;
  GlobalTensor<uint8_t> input, output;
  input.SetGlobalBuffer(x);
  output.SetGlobalBuffer(y);
  const LocalTensor<uint8_t> from(TPosition::VECIN, 0, from_bytes),
      to(TPosition::VECOUT, from_bytes, to_bytes);
  const auto cast_tile = AnyCaster::Find(request.from, request.to);

  SetDeqScale(half(1));
  if (request.keep_inf) SetCtrlSpr<48, 48>(1);
  for (uint32_t tile = 0; tile < request.count / kTile; ++tile) {
    DataCopy(from, input[tile * from_bytes], from_bytes);
    PipeBarrier<PIPE_ALL>();
    cast_tile(to, from, request.mode);
    PipeBarrier<PIPE_ALL>();
    DataCopy(output[tile * to_bytes], to, to_bytes);
  }
  if (request.keep_inf) SetCtrlSpr<48, 48>(0);
}
