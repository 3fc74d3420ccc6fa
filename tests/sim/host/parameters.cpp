// Entries with each kind of parameter, written as CANN 9's examples are.
#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
#include "kernel_tiling/kernel_tiling.h"
#include "lib/math/kernel_operator_sin_intf.h"
#include "lib/matmul_intf.h"

using namespace AscendC;
using namespace matmul;

struct Line {
  float slope;
  int32_t count;
};

template <typename T>
GlobalTensor<T> Global(__gm__ T* address) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(address);
  return tensor;
}

// y = slope * (the sum of a list's tensors) + offset + step, with `bias` added if there is one. It leaves its
// barriers to the compiler.
template <typename T, int kLength>
__global__ __vector__ void combine(GM_ADDR list, int16_t step, __gm__ T* bias, __gm__ T* y, half offset,
                                   Line line) {
  InitSocState();
  ICachePreLoad(1);
  WaitPreTaskEnd();
  LocalMemAllocator<Hardware::UB> ub;
  const LocalTensor<T> sum = ub.Alloc<T, kLength>(), term = ub.Alloc<T, kLength>();
  const auto add = [&](const GlobalTensor<T>& tensor) {
    PipeBarrier<PIPE_ALL>();
    DataCopy(term, tensor, kLength);
    PipeBarrier<PIPE_ALL>();
    Add(sum, sum, term, kLength);
  };
  Duplicate(sum, T(0), kLength);
  const ListTensorDesc tensors(list);
  ascendc_assert(static_cast<int32_t>(tensors.GetSize()) == line.count, "%u tensors\n", tensors.GetSize());
  for (uint32_t i = 0; i < tensors.GetSize(); ++i) {
    uint64_t extents[2];
    TensorDesc<T> desc;
    desc.SetShapeAddr(extents);
    tensors.GetDesc(desc, i);
    ASSERT(desc.GetIndex() == i && desc.GetDim() == 2 && desc.GetShape(0) == i + 1);
    ASSERT(desc.GetDataPtr() == tensors.GetDataPtr<T>(i));
    add(desc.GetDataObj());
  }
  Muls(sum, sum, T(line.slope), kLength);
  Adds(sum, sum, T(offset + step), kLength);
  if (bias != nullptr || step < 0) add(Global(bias));
  if (step == 0) {
    printf("offset %.1f\n", offset);
    PRINTF("step %d\n", step);
    DumpTensor(sum, 5, 2);
    DumpAccChkPoint(Global(tensors.GetDataPtr<T>(0)), 6, 1, 1);
  }
  sum.SetValue(kLength - 1, sum.GetValue(0));
  if (step != 99) PipeBarrier<PIPE_ALL>();
  DataCopy(Global(y), sum, kLength);
  if (step == 98) DataCopy(sum, Global(bias), kLength);
  SetNextTaskStart();
}

// Host code beside a kernel compiles, and is never called.
void combine_do(void* stream, GM_ADDR list, float* y) {
  combine<float, 8><<<1, nullptr, stream>>>(list, 0, nullptr, y, 0, {});
}
