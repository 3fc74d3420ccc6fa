// Issues the instructions that its tiling data lists, so that a test can state any stream in a few lines.
#include "../../../sim/timing/calibration/common.h"

enum Verb : uint32_t {
  kEnd,
  kAdd,
  kDiv,
  kAxpy,
  kRead,
  kWrite,
  kBarrier,
  kBarrierAll,
  kLoaded,
  kComputed,
  kToScalar,
  kGetValue,
  kSyncAll,
  kRegisters,
  kReduce,
  kReduceAll
};

struct Step {
  Verb verb;
  uint32_t times, cores;  // Only the first `cores` cores take the step.
  uint32_t dst, src0, src1, repeats, dst_block_stride, multiplies, divides, barriers;
  uint32_t address, advance, core_pitch, bursts, burst_bytes, gap, bypass_l2;
};

struct Script {
  Step steps[16];
};

// `repeats` times: a load, some arithmetic and a store.
void InRegisters([[maybe_unused]] const Step& step, [[maybe_unused]] Ub& ub) {
#if __NPU_ARCH__ == 3510
  float* const data = reinterpret_cast<float*>(ub.At<float>(0).GetPhyAddr());
  __VEC_SCOPE__ {
    Reg::RegTensor<float> value;
    Reg::MaskReg all = Reg::CreateMask<float, Reg::MaskPattern::ALL>();
    for (uint16_t i = 0; i < step.repeats; ++i) {
      Reg::LoadAlign(value, data + 64 * i);
      for (uint16_t j = 0; j < step.multiplies; ++j) Reg::Mul(value, value, value, all);
      for (uint16_t j = 0; j < step.divides; ++j) Reg::Div(value, value, value, all);
      Reg::StoreAlign(data + 64 * i, value, all);
    }
    for (uint16_t j = 0; j < step.barriers; ++j)
      Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
  }
#endif
}

extern "C" __global__ __aicore__ void script(GM_ADDR memory, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(Script);
  GET_TILING_DATA(plan, tiling);
  TPipe pipe;
  Ub ub(pipe, 180 * 1024);
  for (const Step& step : plan.steps) {
    if (GetBlockIdx() >= step.cores) continue;
    const LocalTensor<float> dst = ub.At<float>(step.dst), src0 = ub.At<float>(step.src0),
                             src1 = ub.At<float>(step.src1);
    const BinaryRepeatParams strides(step.dst_block_stride, 1, 1, step.dst_block_stride == 1 ? 8 : 1, 8, 8);
    for (uint64_t turn = 0; turn < step.times; ++turn) {
      const uint64_t address = step.address + turn * step.advance + GetBlockIdx() * uint64_t{step.core_pitch};
      const GlobalTensor<uint8_t> global = Global<uint8_t>(memory, step.bypass_l2)[address];
      switch (step.verb) {
        case kEnd:
          return;
        case kAdd:
          Add(dst, src0, src1, uint64_t{64}, step.repeats, strides);
          break;
        case kDiv:
          Div(dst, src0, src1, uint64_t{64}, step.repeats, strides);
          break;
        case kAxpy:
          Axpy(dst, src0, 2.0f, static_cast<int32_t>(64 * step.repeats));
          break;
        case kReduce:
          WholeReduceMax(dst, src0, 64, step.repeats, 1, 1, 8);
          break;
        case kReduceAll:  // Of `repeats` elements.
          ReduceMax(dst, src0, src1, static_cast<int32_t>(step.repeats));
          break;
        case kRead:
          DataCopyPad(ub.At<uint8_t>(0), global,
                      DataCopyExtParams(step.bursts, step.burst_bytes, step.gap, 0, 0),
                      DataCopyPadExtParams<uint8_t>{false, 0, 0, 0});
          break;
        case kWrite:
          DataCopyPad(global, ub.At<uint8_t>(0),
                      DataCopyExtParams(step.bursts, step.burst_bytes, 0, step.gap, 0));
          break;
        case kBarrier:
          PipeBarrier<PIPE_V>();
          break;
        case kBarrierAll:
          PipeBarrier<PIPE_ALL>();
          break;
        case kLoaded:
          Flags<HardEvent::MTE2_V, 1>(pipe).Pass(0);
          break;
        case kComputed:
          Flags<HardEvent::V_MTE3, 1>(pipe).Pass(0);
          break;
        case kToScalar:
          Flags<HardEvent::V_S, 1>(pipe).Pass(0);
          break;
        case kGetValue:
          global.GetValue(0);
          break;
        case kRegisters:
          InRegisters(step, ub);
          break;
        case kSyncAll:
          KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIV_1_0);
          SyncAll();
          break;
      }
    }
  }
}
