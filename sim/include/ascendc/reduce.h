// Reductions: of each pair, block or repeat, and of a whole tensor.
#pragma once

#include "vector.h"

namespace AscendC {

enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

#define SIM_REDUCE_EACH(Name, order)                                                            \
  sim::runtime::ReduceEachRepeat(sim::UnaryCall(sim::Op::k##Name, site,                         \
                                                mask.Times<T, isSetMask>(repeatTime), dst, src, \
                                                {1, srcBlkStride, dstRepStride, srcRepStride}, 0, order))

// The rest are the parameters that follow the strides. A sum has no ReduceOrder.
#define SIM_WHOLE_REDUCE(Name, order, ...)                                                            \
  template <typename T, bool isSetMask = true>                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Mask mask, int32_t repeatTime, \
            int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, __VA_ARGS__) {          \
    SIM_REDUCE_EACH(Name, order);                                                                     \
  }

// These take the repeats before the mask.
#define SIM_PART_REDUCE(Name)                                                                         \
  template <typename T, bool isSetMask = true>                                                        \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, sim::Mask mask, \
            int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, SIM_SITE) {             \
    SIM_REDUCE_EACH(Name, ReduceOrder::ORDER_ONLY_VALUE);                                             \
  }

// The rest are the parameters that follow the extent. ReduceSum lacks calIndex.
#define SIM_REDUCE_ALL(Name, finds_index, ...)                                                               \
  template <typename T>                                                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,     \
            int32_t count, __VA_ARGS__) {                                                                    \
    sim::runtime::ReduceAll(                                                                                 \
        sim::UnaryCall(sim::Op::kWhole##Name, site, sim::Count(count), dst, src, {}, 0, finds_index),        \
        sharedTmpBuffer.sim_ref());                                                                          \
  }                                                                                                          \
  template <typename T>                                                                                      \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,     \
            sim::Mask mask, int32_t repeatTime, int32_t srcRepStride, __VA_ARGS__) {                         \
    sim::runtime::ReduceAll(sim::UnaryCall(sim::Op::kWhole##Name, site, mask.Times<T>(repeatTime), dst, src, \
                                           {1, 1, 1, srcRepStride}, 0, finds_index),                         \
                            sharedTmpBuffer.sim_ref());                                                      \
  }

SIM_WHOLE_REDUCE(WholeReduceMax, order, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, SIM_SITE)
SIM_WHOLE_REDUCE(WholeReduceMin, order, ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, SIM_SITE)
SIM_WHOLE_REDUCE(WholeReduceSum, ReduceOrder::ORDER_ONLY_VALUE, SIM_SITE)
SIM_PART_REDUCE(BlockReduceMax)
SIM_PART_REDUCE(BlockReduceMin)
SIM_PART_REDUCE(BlockReduceSum)
SIM_PART_REDUCE(PairReduceSum)
SIM_REDUCE_ALL(ReduceMax, calIndex, bool calIndex = false, SIM_SITE)
SIM_REDUCE_ALL(ReduceMin, calIndex, bool calIndex = false, SIM_SITE)
SIM_REDUCE_ALL(ReduceSum, false, SIM_SITE)

// The names that CANN 9.1 prefers.
enum class ReduceType : uint8_t { SUM, MAX, MIN };

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Mask mask, int32_t repeatTime,
                  int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  [[maybe_unused]] ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, SIM_SITE) {
  static_assert(IsSameType<T, U>::value, "dst and src have one type");
  if constexpr (type == ReduceType::SUM) SIM_REDUCE_EACH(WholeReduceSum, ReduceOrder::ORDER_ONLY_VALUE);
  if constexpr (type == ReduceType::MAX) SIM_REDUCE_EACH(WholeReduceMax, order);
  if constexpr (type == ReduceType::MIN) SIM_REDUCE_EACH(WholeReduceMin, order);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Mask mask, int32_t repeatTime,
                     int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, SIM_SITE) {
  static_assert(IsSameType<T, U>::value, "dst and src have one type");
  if constexpr (type == ReduceType::SUM) SIM_REDUCE_EACH(BlockReduceSum, ReduceOrder::ORDER_ONLY_VALUE);
  if constexpr (type == ReduceType::MAX) SIM_REDUCE_EACH(BlockReduceMax, ReduceOrder::ORDER_ONLY_VALUE);
  if constexpr (type == ReduceType::MIN) SIM_REDUCE_EACH(BlockReduceMin, ReduceOrder::ORDER_ONLY_VALUE);
}

template <ReduceType type, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Mask mask, int32_t repeatTime,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, SIM_SITE) {
  static_assert(type == ReduceType::SUM, "pairs can only be summed");
  PairReduceSum<T, isSetMask>(dst, src, repeatTime, mask, dstRepStride, srcBlkStride, srcRepStride, site);
}

// The result of the last ReduceSum by count.
template <typename T>
T GetReduceRepeatSumSpr(SIM_SITE) {
  static_assert(SupportType<T, half, float>(), "a sum is half or float");
  return sim::FromBits<T>(sim::runtime::Accumulator(site));
}

// Its name before CANN 9.
template <typename T = int64_t>
T GetAccVal(SIM_SITE) {
  return sim::FromBits<T>(sim::runtime::Accumulator(site));
}

#undef SIM_REDUCE_EACH
#undef SIM_WHOLE_REDUCE
#undef SIM_PART_REDUCE
#undef SIM_REDUCE_ALL

}  // namespace AscendC
