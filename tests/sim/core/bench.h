// Many small kernels behind one entry, so that a chip needs one compile. The tiling data names the one to
// run.
#pragma once

#include <cstring>

#include "kernel_operator.h"

using namespace AscendC;

struct Request {
  char name[61];
  bool faulty;
  int16_t undefined_block;
};

// The launch's buffers.
struct Memory {
  GM_ADDR x;
  GM_ADDR y;
  GM_ADDR workspace;
  GM_ADDR tiling;
  int16_t undefined_block;  // Of a Bench's a and b together, or -1.
};

struct Case {
  static inline const Case* last = nullptr;

  Case(const char* name, void (*body)(const Memory&, bool)) : name(name), body(body), previous(last) {
    last = this;
  }

  const char* name;
  void (*body)(const Memory&, bool);
  const Case* previous;
};

#define CASE(name)                            \
  static void name(const Memory&, bool);      \
  static const Case name##_case(#name, name); \
  static void name([[maybe_unused]] const Memory& memory, [[maybe_unused]] bool faulty)

// A kernel that breaks `rule` on `chips` if `faulty`, at the line marked "Blamed", and otherwise breaks none.
// cases.py reads the arguments; the last may be the number of blocks. After "strict" among the chips,
// only a strict launch minds the fault.
#define RULE(name, rule, ...) CASE(name)

extern "C" __global__ __aicore__ void bench(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Request);
  GET_TILING_DATA(request, tiling);
  const Case* found = Case::last;
  while (std::strcmp(found->name, request.name) != 0) found = found->previous;
  found->body({x, y, GetUserWorkspace(workspace), tiling, request.undefined_block}, request.faulty);
}

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
  return tensor;
}

template <HardEvent event>
void Sync() {
  const TEventID id = GetTPipePtr()->FetchEventID(event);
  SetFlag<event>(id);
  WaitFlag<event>(id);
}

template <typename T, typename U>
LocalTensor<T> As(const LocalTensor<U>& tensor) {
  return tensor.template ReinterpretCast<T>();
}

constexpr uint32_t kBytes = 8192;  // Of each of a Bench's tensors, and of y. x has twice as many.
constexpr uint32_t kFloats = kBytes / sizeof(float);

// `a` and `b` start as the halves of x, and `c` as zeros, with every pipe idle.
struct Bench {
  explicit Bench(const Memory& memory)
      : x(Global<float>(memory.x)), y(Global<float>(memory.y)), workspace(Global<float>(memory.workspace)) {
    a = Reserve(kFloats);
    b = Reserve(kFloats);
    c = Reserve(kFloats);
    DataCopy(a, x, kFloats);
    DataCopy(b, x[kFloats], kFloats);
    Duplicate(c, 0.0f, kFloats);
    PipeBarrier<PIPE_ALL>();
    if (memory.undefined_block < 0) return;
    const uint32_t first = memory.undefined_block * 8;
    DataCopy((first < kFloats ? a : b)[first % kFloats], workspace[4096 * 8 - 8], 8);
    PipeBarrier<PIPE_ALL>();
  }

  LocalTensor<float> Reserve(uint32_t count) {
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, count * sizeof(float));
    return buffer.Get<float>();
  }

  void StoreC() {
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, c, kFloats);
  }

  TPipe pipe;
  GlobalTensor<float> x, y, workspace;
  LocalTensor<float> a, b, c;
};
