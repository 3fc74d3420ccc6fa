import numpy as np
import pytest

from ms_ops.sim import Kernel
from tests.mutation.mutants import Mutants
from tests.mutation.steps import find, instrument, step_names

SOURCE = """\
#include "kernel_operator.h"
using namespace AscendC;

// A comment's PipeBarrier<PIPE_V>() is no step, and neither is this helper's own name.
inline void Wait() { PipeBarrier<PIPE_ALL>(); }

__simd_vf__ inline void Quadruple(__ubuf__ float* values) {
  Reg::MaskReg all = Reg::CreateMask<float>();
  Reg::RegTensor<float> lanes;
  for (uint16_t i = 0; i < 2; ++i) {
    Reg::LoadAlign(lanes, values);
    Reg::Add(lanes, lanes, lanes, all);
    Reg::StoreAlign(values, lanes, all);
    Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
  }
}

extern "C" __global__ __aicore__ void sample(GM_ADDR x, GM_ADDR y) {
  GlobalTensor<float> input, output;
  input.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
  output.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y));
  TPipe pipe;
  TQue<TPosition::VECIN, 1> queues[1];
  pipe.InitBuffer(queues[0], 1, 256);
  LocalTensor<float> tile = queues[0].AllocTensor<float>();
  DataCopy(tile, input, 64);
  queues[0].EnQue(tile);
  tile = queues[0].DeQue<float>();
  PipeBarrier<PIPE_V>();
  asc_vf_call<Quadruple>(reinterpret_cast<__ubuf__ float*>(tile.GetPhyAddr()));
  if (GetBlockIdx() > 0) Wait();
  Wait();
  DataCopy(output, tile, 64);
  queues[0].FreeTensor(tile);
}
"""


def test_steps_are_the_calls_of_canns_steps_and_of_their_wrappers():
    assert [step.text for step in find("sample.cpp", SOURCE, step_names([SOURCE]))] == [
        "PipeBarrier<PIPE_ALL>()",
        "Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>()",
        "queues[0].AllocTensor<float>()",
        "queues[0].EnQue(tile)",
        "queues[0].DeQue<float>()",
        "PipeBarrier<PIPE_V>()",
        "Wait()",
        "Wait()",
        "queues[0].FreeTensor(tile)",
    ]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project/op_kernel").mkdir(parents=True)
    (tmp_path / "project/op_kernel/sample.cpp").write_text(SOURCE)
    return tmp_path / "project"


def test_needed_steps_are_caught_and_the_others_are_named(project, tmp_path):
    mutants = Mutants(instrument(project, tmp_path / "copy"))
    kernel = Kernel(tmp_path / "copy/op_kernel/sample.cpp", "ascend950")
    x, y = np.arange(64, dtype=np.float32), np.zeros(64, np.float32)
    mutants.challenge(lambda: kernel.launch([x], [y]))

    np.testing.assert_array_equal(y, 4 * x)
    assert [str(step) for step in mutants.survivors()] == ["op_kernel/sample.cpp:29: PipeBarrier<PIPE_V>()"]
    assert [str(step) for step in mutants.unreached()] == ["op_kernel/sample.cpp:31: Wait()"]
    assert {mutants.steps[number].line: rule for number, rule in mutants.caught.items()} == {
        5: "missing-sync",
        14: "missing-sync",
        25: "ub-bounds",
        27: "queue-misuse",
        28: "queue-misuse",
        32: "missing-sync",
        34: "leak",
    }
