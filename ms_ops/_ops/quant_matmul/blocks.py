"""Lays out rows that are sorted by expert in blocks of equal length, for a batched matmul.

No shape depends on the routing, so a graph compiles once.
"""

import mindspore as ms
from mindspore import Tensor, mint, ops

from ms_ops._runtime.builtin import count_to, running_sum, sum_along, take_rows


def owners(count: int, ends: Tensor) -> Tensor:
    """The expert of each of `count` items, given each expert's end. The last expert takes those left over."""
    passed = (count_to(count).reshape(-1, 1) >= ends).astype(ms.int32)
    return mint.clamp(sum_along(passed, 1), max=ops.shape(ends)[0] - 1)


def _starts(ends: Tensor) -> Tensor:
    return mint.cat((mint.zeros((1,), dtype=ends.dtype), mint.narrow(ends, 0, 0, ops.shape(ends)[0] - 1)))


def to_blocks(rows: Tensor, group_index: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the blocks `[count, length, K]`, each block's expert, and where each row is among the blocks.

    An expert's last block is filled up with other rows, whose products are never read.
    """
    total, depth = ops.shape(rows)
    experts = ops.shape(group_index)[0]
    # The last term makes it 1 for no rows. A graph cannot take `max` of a dynamic size.
    length = (total + experts - 1) // experts + 1 // (total + 1)
    count = (total + experts * (length - 1)) // length  # The most that any routing needs.

    starts = _starts(group_index)
    needed = (group_index - starts + (length - 1)) // length
    block_ends = running_sum(needed)
    shifts = (block_ends - needed) * length - starts  # From an expert's rows to its places in the blocks.

    block_owners = owners(count, block_ends)
    places = count_to(count * length).reshape(count, length)
    sources = mint.clamp(places - take_rows(shifts, block_owners).reshape(count, 1), max=total - 1)
    blocks = take_rows(rows, sources.reshape(count * length)).reshape(count, length, depth)
    return blocks, block_owners, count_to(total) + take_rows(shifts, owners(total, group_index))


def from_blocks(blocks: Tensor, slots: Tensor) -> Tensor:
    count, length, width = ops.shape(blocks)
    return take_rows(blocks.reshape(count * length, width), slots)
