// Kernels for test_complaints.py.
#include "../bench.h"

// y = |x|, in spite of four broken rules. `faulty` adds one that ends the launch.
CASE(careless) {
  Bench k(memory);
  for (uint32_t at = 0; at < kFloats; at += 256) {
    DataCopy(k.b[at], k.x[at], 256);
    Abs(k.c[at], k.b[at], 256);
  }
  k.Reserve(8).GetValue(0);
  k.StoreC();
  if (faulty) Abs(k.a[1], k.b, 8);
  SetMaskCount();
}

// Leans on a queue's buffer to keep its contents, and leaves most of y alone.
CASE(contents_kept_over_a_free) {
  Bench k(memory);
  TQue<TPosition::VECOUT, 1> queue;
  k.pipe.InitBuffer(queue, 1, 32);
  LocalTensor<float> tile = queue.AllocTensor<float>();
  Duplicate(tile, 3.0f, 8);
  queue.FreeTensor(tile);
  if (!faulty) tile = queue.AllocTensor<float>();
  PipeBarrier<PIPE_ALL>();
  DataCopy(k.y, tile, 8);
  if (!faulty) queue.FreeTensor(tile);
}

// Rounds a copy up past the end of x. `faulty` also stores what it found there.
CASE(copy_rounded_up_past_an_input) {
  Bench k(memory);
  DataCopy(k.c, k.x[2 * kFloats - 8], 16);
  Sync<HardEvent::MTE2_MTE3>();
  DataCopy(k.y, k.c, faulty ? 16 : 8);
}

// Has more places that leave bytes undefined than a cause can number.
CASE(many_causes) {
  Bench k(memory);
  const LocalTensor<float> blank = k.Reserve(8);
  for (uint32_t line = 1; line <= 300; ++line) {
    Abs(k.c, blank, 8, sim::Site("made_up.cpp", line));
    PipeBarrier<PIPE_V>();
  }
  k.StoreC();
}
