"""A mixture-of-experts feed-forward layer.

Tokens are laid out expert by expert in blocks of equal length, padded with zero rows, and each block is
multiplied by its expert's weight. So no shape depends on the routing, and a graph compiles once.
"""

from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops
from mindspore.common.initializer import Uniform, initializer

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Verdict, may_equal, with_tail
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._indices import check_indices
from ms_ops.nn._quantized import Quantized, product_type

_times_transposed = ops.BatchMatMul(transpose_b=True)


class ExpertDense(nn.Cell):
    """A dense layer per expert. `owners` is each block's expert; `group_index`, each expert's end row."""

    def __init__(self, experts: int, in_channels: int, out_channels: int, dtype: Any) -> None:
        super().__init__()
        shape = (experts, out_channels, in_channels)
        self.weight = Parameter(initializer(Uniform(in_channels**-0.5), shape, dtype))

    def construct(self, blocks: Tensor, owners: Tensor, group_index: Tensor) -> Tensor:
        return _times_transposed(blocks, ops.gather(self.weight.astype(blocks.dtype), owners, 0))


class QuantExpertDense(Quantized):
    def construct(self, blocks: Tensor, owners: Tensor, group_index: Tensor) -> Tensor:
        offset = None if self.offset is None else ops.gather(self.offset, owners, 0)
        codes, scale = ops.gather(self.codes, owners, 0), ops.gather(self.scale, owners, 0)
        weight = self._weight(codes, scale, offset, blocks.dtype)
        return _times_transposed(self._inputs(blocks, group_index, blocks.dtype), weight)


@folded
def _check_routing(x: Any, expert_ids: Any, gates: Any, hidden_size: int, experts: int, given: Any) -> Any:
    """Returns the dtype to multiply in."""
    verdict = Verdict("Experts")
    for name, values in (("x", x), ("gates", gates)):
        verdict.need_dtype(name, need_tensor("Experts", name, values), FLOATS)
        verdict.need_rank(name, values, 1)
    check_indices("Experts", "expert_ids", expert_ids, given and given[1], experts)
    if not may_equal(x.shape[-1:], (hidden_size,)):
        verdict.refuse_shape("x", x, f"end in {hidden_size}")
    verdict.need_shape("gates", gates, with_tail(x.shape, 1, gates.from_end(1)), "k for each token")
    verdict.need_shape("expert_ids", expert_ids, gates.shape, "the shape of gates")
    return product_type(x)


class Experts(nn.Cell):
    """SwiGLU experts: each token gets the gated sum of `down(silu(gate(x)) * up(x))` over its chosen experts.

    It starts as a float layer, and trains. `ms_ops.quantize` quantizes it with the rest of the network; with
    w8a8, each expert's inputs are smoothed by its own factors. Experts may get no token.

    `gate_up.weight` is `[experts, 2 * intermediate_size, hidden_size]`, the gate's rows first. `down.weight`
    is `[experts, hidden_size, intermediate_size]`.
    """

    def __init__(
        self, experts: int, hidden_size: int, intermediate_size: int, dtype: Any = ms.float32
    ) -> None:
        super().__init__()
        self.experts = option.positive_int("Experts", "experts", experts)
        self.hidden_size = option.positive_int("Experts", "hidden_size", hidden_size)
        intermediate_size = option.positive_int("Experts", "intermediate_size", intermediate_size)
        dtype = getattr(ms, option.dtype("Experts", "dtype", dtype, FLOATS))
        self.gate_up = ExpertDense(self.experts, self.hidden_size, 2 * intermediate_size, dtype)
        self.down = ExpertDense(self.experts, intermediate_size, self.hidden_size, dtype)

    def construct(self, x: Tensor, expert_ids: Tensor, gates: Tensor) -> Tensor:
        """`x` is `[..., hidden_size]`. `expert_ids` and `gates` are a router's top k, `[..., k]`."""
        dtype = _check_routing(x, expert_ids, gates, self.hidden_size, self.experts)
        if ops.size(gates) == 0:
            return x * 0

        top_k = ops.shape(gates)[-1]
        choices = ops.size(gates)
        length = (choices + self.experts - 1) // self.experts
        count = min(
            choices, (choices + self.experts * (length - 1)) // length
        )  # The most that any routing needs.
        slots, owners, group_index = self._lay_out(expert_ids.reshape(-1).astype(ms.int32), count, length)

        rows = ops.tile(x.astype(dtype).reshape(-1, self.hidden_size), (1, top_k)).reshape(
            -1, self.hidden_size
        )
        blocks = ops.unsorted_segment_sum(rows, slots, count * length).reshape(
            count, length, self.hidden_size
        )
        gate, up = ops.chunk(self.gate_up(blocks, owners, group_index), 2, -1)
        blocks = self.down(ops.silu(gate) * up, owners, group_index)
        rows = ops.gather(blocks.reshape(-1, self.hidden_size), slots, 0) * gates.astype(dtype).reshape(-1, 1)
        return rows.reshape(-1, top_k, self.hidden_size).sum(1).reshape(ops.shape(x)).astype(x.dtype)

    def _lay_out(self, ids: Tensor, count: int, length: int) -> tuple[Tensor, Tensor, Tensor]:
        """Each choice's row in `count` blocks of `length`, each block's expert, and each expert's end row."""
        chosen = (ids.expand_dims(1) == ops.arange(self.experts, dtype=ms.int32)).astype(ms.int32)
        blocks = (chosen.sum(0, ms.int32) + (length - 1)) // length
        ends = ops.cumsum(blocks, 0)
        places = (ops.cumsum(chosen, 0) * chosen).sum(1, ms.int32) - 1
        ids = ops.where(
            ids < 0, self.experts - ids, ids
        )  # Gather refuses a large index, but wraps a negative one.
        slots = ops.gather(ends - blocks, ids, 0) * length + places
        # The last expert takes the blocks that are left over.
        ends = ops.where(ops.arange(self.experts) == self.experts - 1, ops.zeros_like(ends) + count, ends)
        owners = (ops.arange(count, dtype=ms.int32).expand_dims(1) >= ends).sum(1, ms.int32)
        return slots, owners, ends * length
