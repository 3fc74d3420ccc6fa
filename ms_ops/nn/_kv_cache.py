from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Verdict
from ms_ops._ops.anti_quant import anti_quant
from ms_ops._ops.dynamic_quant import dynamic_quant
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._indices import check_indices

_OP = "QuantKVCache"

_scatter = ops.ScatterNdUpdate()


@folded
def _check_write(key: Any, value: Any, positions: Any, cache: tuple[int, ...], given: Any) -> None:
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


class _Store(nn.Cell):
    """The keys, or the values, of every position."""

    def __init__(self, shape: tuple[int, ...], code_type: str, group_size: int) -> None:
        super().__init__()
        *places, head_dim = shape
        self.code_type, self.group_size, self.groups = code_type, group_size, head_dim // group_size
        self.width = head_dim // 2 if code_type == "int4" else head_dim
        self.codes = Parameter(ops.zeros((*places, self.width), ms.int8), requires_grad=False)
        self.scale = Parameter(ops.zeros((*places, self.groups), ms.float32), requires_grad=False)
        self.offset = Parameter(ops.zeros((*places, self.groups), ms.float32), requires_grad=False)

    def construct(self, new: Tensor, places: Tensor) -> Tensor:
        codes, scale, offset = dynamic_quant(
            new.reshape(-1, self.groups, self.group_size), dtype=self.code_type
        )
        _scatter(self.codes, places, codes.reshape(-1, self.width))
        _scatter(self.scale, places, scale)
        _scatter(self.offset, places, -offset)  # anti_quant adds its offset.
        return anti_quant(
            self.codes, self.scale, self.offset, True, self.group_size, self.code_type, new.dtype
        )


class QuantKVCache(nn.Cell):
    """The keys and values of one attention layer, kept as asymmetric int8 or int4.

    Its shapes are fixed and the positions are a tensor, so decoding does not recompile as it fills.

    Args:
        batch: The number of sequences.
        heads: The number of key and value heads.
        max_length: The number of positions.
        head_dim: The size of a head.
        dtype: "int8" or "int4".
        group_size: The values of a head that share a scale: by default all. It divides `head_dim`.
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

    def construct(self, key: Tensor, value: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Writes `[batch, heads, T, head_dim]` at `positions`, `[T]` or `[batch, T]`; returns the cache.

        Both results are `[batch, heads, max_length, head_dim]`, in the dtype given. The caller masks the
        positions that it has not written: they hold zeros, or an earlier sequence.
        """
        _check_write(key, value, positions, self._shape)
        batch, heads, _, _ = self._shape
        sequence = ops.arange(batch, dtype=ms.int32).reshape(-1, 1, 1)
        head = ops.arange(heads, dtype=ms.int32).reshape(1, -1, 1)
        position = positions.astype(ms.int32).expand_dims(-2)
        grid = (sequence + head + position) * 0
        places = ops.stack((grid + sequence, grid + head, grid + position), -1).reshape(-1, 3)
        return self.keys(key, places), self.values(value, places)
