import numbers
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import Tensor, mint, ops

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Verdict
from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.cache_attention import cache_attention
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._runtime import builtin
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._guards import check_indices, is_dynamic, narrowed, with_shape
from ms_ops.nn._parameters import StateParameter
from ms_ops.nn._precision import OwnPrecision, not_rewritten

_OP = "QuantKVCache"


@folded
def _check_write(key: Any, value: Any, positions: Any, cache: tuple[int, ...], given: Any) -> bool:
    """Tells whether the shapes are left to check at run time."""
    batch, heads, max_length, head_dim = cache
    verdict = Verdict(_OP)
    check_indices(_OP, "positions", positions, given and given[2], max_length)
    verdict.need_rank("positions", positions, 1, 2)
    tokens = positions.from_end(1)
    if len(positions.shape) == 2:
        verdict.need_shape("positions", positions, (batch, tokens), "a row for each sequence")
    for name, new in (("key", key), ("value", value)):
        verdict.need_dtype(name, need_tensor(_OP, name, new), FLOATS)
        verdict.need_shape(name, new, (batch, heads, tokens, head_dim), "a head for each position")
    return is_dynamic(key, value, positions)


@folded
def _check_positions(positions: Any, max_length: int, given: Any) -> None:
    check_indices(_OP, "positions", positions, given and given[0], max_length)


@folded
def _sequences_to_reset(sequence: Any, batch: int, given: Any) -> tuple[tuple[int], ...]:
    if sequence is None:
        return tuple((one,) for one in range(batch))
    if (
        isinstance(sequence, bool)
        or not isinstance(sequence, numbers.Integral)
        or not 0 <= int(sequence) < batch
    ):
        raise ValueError(
            f"{_OP}: sequence is {sequence!r}; it must be None, or an integer from 0 to {batch - 1}"
        )
    return ((int(sequence),),)


class _Store(OwnPrecision):
    """The keys, or the values, of every position."""

    def __init__(self, shape: tuple[int, ...], code_type: str, group_size: int) -> None:
        super().__init__()
        *places, head_dim = shape
        self.code_type, self.group_size, self.groups = code_type, group_size, head_dim // group_size
        self.width = head_dim // 2 if code_type == "int4" else head_dim
        self.codes = StateParameter(ops.zeros((*places, self.width), ms.int8))
        self.scale = StateParameter(ops.zeros((*places, self.groups), ms.float32))
        self.offset = StateParameter(ops.zeros((*places, self.groups), ms.float32))

    def construct(self, new: Tensor, places: Tensor, refused: Tensor | None) -> Tensor:
        """The sequences that `refused` marks keep what they hold, and are returned as NaN."""
        new, heads = self._as_float_type(new), ops.shape(places)[:-1]
        codes, scale, offset = dynamic_quant(
            new.reshape(heads + (self.groups, self.group_size)), dtype=self.code_type
        )
        codes = codes.reshape(heads + (self.width,))
        # dynamic_quant's offset is subtracted, and anti_quant's is added.
        for held, written in ((self.codes, codes), (self.scale, scale), (self.offset, -offset)):
            kept = written if refused is None else mint.where(refused, builtin.take(held, places), written)
            builtin.put(held, places, kept)
        scale = self.scale if refused is None else self.scale.masked_fill(refused, float("nan"))
        return anti_quant(self.codes, scale, self.offset, True, self.group_size, self.code_type, new.dtype)

    def reset(self, sequences: tuple[tuple[int], ...]) -> None:
        for held in (self.codes, self.scale, self.offset):
            blank = mint.zeros((len(sequences),) + held.shape[1:], dtype=held.dtype)
            builtin.put(held, Tensor(sequences, ms.int32), blank)


@not_rewritten
class QuantKVCache(OwnPrecision):
    """The keys and values of one attention layer, kept as asymmetric int8 or int4.

    Its shapes are fixed and the positions are a tensor, so decoding does not recompile as it fills.

    Args:
        batch: The number of sequences.
        heads: The number of key and value heads.
        max_length: The number of positions.
        head_dim: The size of a head.
        dtype: "int8" or "int4".
        group_size: The values of a head that share a scale: by default all. It divides `head_dim`,
            for `attend` into at most 32 groups.
    """

    def __init__(
        self,
        batch: int,
        heads: int,
        max_length: int,
        head_dim: int,
        dtype: Any = "int8",
        group_size: int | None = None,
    ) -> None:
        super().__init__()
        sizes = {"batch": batch, "heads": heads, "max_length": max_length, "head_dim": head_dim}
        self._shape = tuple(option.positive_int(_OP, *size) for size in sizes.items())
        code_type = option.dtype(_OP, "dtype", dtype, ("int8", "int4"))
        size = option.positive_int(_OP, "group_size", head_dim if group_size is None else group_size)
        if head_dim % size or (code_type == "int4" and size % 2):
            raise ValueError(f"{_OP}: groups of {size} must divide head_dim {head_dim}, and be even for int4")
        self.keys = _Store(self._shape, code_type, size)
        self.values = _Store(self._shape, code_type, size)
        # The sequence and head of each place that a call writes. It adds the position, along the third axis.
        self._heads = Tensor(np.indices((batch, heads, 1), np.int32).transpose(1, 2, 3, 0).copy())
        self._position_axis = Tensor([0, 0, 1], ms.int32)

    def construct(self, key: Tensor, value: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Writes `[batch, heads, T, head_dim]` at `positions`, `[T]` or `[batch, T]`; returns the cache.

        Both results are `[batch, heads, max_length, head_dim]`, in the dtype given. The caller masks the
        positions that it has not written: they hold zeros, or an earlier sequence.
        """
        batch, heads, max_length, head_dim = self._shape
        if _check_write(key, value, positions, self._shape):
            tokens = ops.shape(positions)[-1]
            key = with_shape(key, (batch, heads, tokens, head_dim))
            value = with_shape(value, (batch, heads, tokens, head_dim))
            positions = with_shape(positions, (batch, tokens)[-ops.rank(positions) :])

        positions = narrowed(positions, max_length)
        positions = positions.reshape(ops.shape(positions)[:-1] + (1, ops.shape(positions)[-1], 1))
        refused = None
        if not builtin.refuses_bad_indices():
            inside = mint.clamp(positions, 0, max_length - 1)
            # MindSpore leaves the result unwritten when it reduces an empty axis.
            spare = mint.zeros(ops.shape(positions)[:-2] + (1, 1), dtype=ms.bool_)
            positions, refused = inside, mint.any(mint.cat((inside != positions, spare), -2), -2, True)
        places = self._heads + positions * self._position_axis
        return self.keys(key, places, refused), self.values(value, places, refused)

    def attend(
        self,
        query: Tensor,
        key: Tensor | None,
        value: Tensor | None,
        positions: Tensor,
        scale: float | None = None,
        rotary: Tensor | None = None,
    ) -> Tensor:
        """Writes `key` and `value` as a call does, and returns causal attention, shaped as `query`.

        A token at position p attends to positions 0 to p, and no later one is read. Gradients stop here.

        Args:
            query: `[batch, query heads, T, head_dim]`, with a multiple of the cache's heads. If `key` and
                `value` are None, it is the output of a joined projection: `[batch, T, width]`, or for one
                sequence `[T, width]`. The result then has the width of the queries.
            key: `[batch, heads, T, head_dim]`, as is `value`.
            positions: `[T]` or `[batch, T]`.
            scale: Multiplies the scores. By default it is `head_dim ** -0.5`.
            rotary: float32 `[max_length, 2, head_dim]`: the cosines and sines by which to turn the queries
                and the keys first. Value i is paired with value `i + head_dim / 2`.
        """
        _check_positions(positions, self._shape[2])
        if key is not None and value is not None:
            key, value = self._as_float_type(key), self._as_float_type(value)
        keys, values = self.keys, self.values
        held = keys.codes, keys.scale, keys.offset, values.codes, values.scale, values.offset
        return cache_attention(
            self._as_float_type(query), key, value, positions, *held, rotary, scale, keys.code_type
        )

    def reset(self, sequence: int | None = None) -> None:
        """Empties the cache, or one of its sequences. Compiled graphs see the change."""
        sequences = _sequences_to_reset(sequence, self._shape[0])
        self.keys.reset(sequences)
        self.values.reset(sequences)
