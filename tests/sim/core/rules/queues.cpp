// The rules for TPipe and its queues.
#include "../bench.h"

// An input queue of one buffer, and an output queue of two.
struct Queues : Bench {
  explicit Queues(const Memory& memory) : Bench(memory) {
    pipe.InitBuffer(in, 1, 32);
    pipe.InitBuffer(out, 2, 32);
  }

  LocalTensor<float> Fetch() {
    const LocalTensor<float> tile = in.AllocTensor<float>();
    DataCopy(tile, x, 8);
    in.EnQue(tile);
    return in.DeQue<float>();
  }

  TQue<TPosition::VECIN, 1> in;
  TQue<TPosition::VECOUT, 1> out;
};

RULE(use_after_free, "use-after-free", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.Fetch();
  if (faulty) k.in.FreeTensor(tile);
  Abs(k.c, tile, 8);  // Blamed.
  if (!faulty) k.in.FreeTensor(tile);
}

RULE(handle_from_an_earlier_allocation, "use-after-free", "all") {
  Queues k(memory);
  LocalTensor<float> first = k.Fetch();
  k.in.FreeTensor(first);
  LocalTensor<float> second = k.Fetch();
  Abs(k.c, faulty ? first : second, 8);  // Blamed.
  k.in.FreeTensor(second);
}

RULE(double_free, "use-after-free", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();
  k.in.FreeTensor(tile);
  if (faulty) k.in.FreeTensor(tile);  // Blamed.
}

RULE(use_after_reset, "use-after-free", "all") {
  Bench k(memory);
  k.pipe.Reset();
  const LocalTensor<float> fresh = k.Reserve(8);
  Duplicate(faulty ? k.a : fresh, 1.0f, 8);  // Blamed.
}

RULE(contents_do_not_outlive_a_free, "unwritten-read", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.Fetch();
  k.in.FreeTensor(tile);
  tile = faulty ? k.in.AllocTensor<float>() : k.Fetch();
  WholeReduceSum(k.c, tile, 8, 1, 1, 1, 8);  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(queue_skipped, "missing-sync", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();
  DataCopy(tile, k.x, 8);
  if (!faulty) k.in.EnQue(tile);
  if (!faulty) tile = k.in.DeQue<float>();
  Abs(k.c, tile, 8);  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(input_queue_does_not_order_a_store, "missing-sync", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.Fetch();
  if (!faulty) Sync<HardEvent::V_MTE3>();
  DataCopy(k.y, tile, 8);  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(free_does_not_wait_for_a_scalar_write, "missing-sync", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.Fetch();
  Sync<HardEvent::V_S>();
  tile.SetValue(0, 1.0f);
  if (!faulty) Sync<HardEvent::S_MTE2>();
  k.in.FreeTensor(tile);
  tile = k.in.AllocTensor<float>();
  DataCopy(tile, k.x, 8);  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(use_while_queued, "queue-misuse", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();
  k.in.EnQue(tile);
  if (faulty) DataCopy(tile, k.x, 8);  // Blamed.
  tile = k.in.DeQue<float>();
  k.in.FreeTensor(tile);
}

RULE(dequeue_from_empty, "queue-misuse", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();
  if (!faulty) k.in.EnQue(tile);
  tile = k.in.DeQue<float>();  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(enqueue_beyond_the_depth, "queue-misuse", "all") {
  Queues k(memory);
  LocalTensor<float> tiles[] = {k.out.AllocTensor<float>(), k.out.AllocTensor<float>()};
  for (LocalTensor<float>& tile : tiles) {
    k.out.EnQue(tile);  // Blamed.
    if (faulty) continue;
    tile = k.out.DeQue<float>();
    k.out.FreeTensor(tile);
  }
}

RULE(freed_to_another_queue, "queue-misuse", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();
  if (faulty) k.out.FreeTensor(tile);  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(queue_without_buffers, "queue-misuse", "all") {
  Bench k(memory);
  TQue<TPosition::VECIN, 1> queue;
  if (!faulty) k.pipe.InitBuffer(queue, 1, 32);
  LocalTensor<float> tile = queue.AllocTensor<float>();  // Blamed.
  queue.FreeTensor(tile);
}

RULE(second_pipe, "queue-misuse", "all") {
  Bench k(memory);
  if (!faulty) k.pipe.Destroy();
  TPipe second;  // Blamed.
}

RULE(static_tensor_beside_a_pipe, "queue-misuse", "all") {
  Bench k(memory);
  if (!faulty) k.pipe.Destroy();
  const LocalTensor<float> placed(TPosition::VECCALC, 0, 8);  // Blamed.
  Duplicate(placed, 1.0f, 8);
}

RULE(allocate_with_none_free, "deadlock", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();
  if (!faulty) k.in.FreeTensor(tile);
  tile = k.in.AllocTensor<float>();  // Blamed.
  k.in.FreeTensor(tile);
}

RULE(dequeue_for_another_path, "deadlock", "all") {
  Bench k(memory);
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
  k.pipe.InitBuffer(queue, 1, 32);
  queue.EnQue<TPosition::GM, TPosition::VECIN>(queue.AllocTensor<float>());
  if (faulty) queue.DeQue<float>();  // Blamed.
  LocalTensor<float> tile = queue.DeQue<TPosition::GM, TPosition::VECIN, float>();
  queue.FreeTensor(tile);
}

RULE(never_freed, "leak", "all") {
  Queues k(memory);
  LocalTensor<float> tile = k.in.AllocTensor<float>();  // Blamed.
  if (!faulty) k.in.FreeTensor(tile);
}

RULE(never_dequeued, "leak", "all") {
  Queues k(memory);
  k.in.EnQue(k.in.AllocTensor<float>());  // Blamed.
  if (faulty) return;
  LocalTensor<float> tile = k.in.DeQue<float>();
  k.in.FreeTensor(tile);
}

RULE(too_many_buffers_at_a_position, "buffer-limit", "all") {
  Queues k(memory);
  TQue<TPosition::VECIN, 1> more;
  k.pipe.InitBuffer(more, faulty ? 8 : 7, 32);  // Blamed.
}

RULE(position_not_given_up, "buffer-limit", "all") {
  Queues k(memory);
  if (!faulty) k.in.FreeAllEvent();
  TQue<TPosition::VECIN, 1> more;
  k.pipe.InitBuffer(more, 8, 32);  // Blamed.
}

RULE(too_many_buffers, "buffer-limit", "all") {
  Bench k(memory);
  TBuf<> buffer;
  for (int i = 3; i < 64 + faulty; ++i) k.pipe.InitBuffer(buffer, 32);  // Blamed.
}

RULE(dequeue_in_place_of_another_tensor, "queue-misuse", "all") {
  Bench k(memory);
  TQue<TPosition::VECIN, 0> queue;
  k.pipe.InitBuffer(queue, 2, 32);
  LocalTensor<float> first, second;
  queue.AllocTensor(first);
  queue.AllocTensor(second);
  queue.EnQue(second);
  queue.DeQue(faulty ? first : second);  // Blamed.
  queue.FreeTensor(first);
  queue.FreeTensor(second);
}
