"""MindSpore's indexing operators, in the form that each device has a kernel for.

MindSpore 2.10 has no aclnn kernel for Gather, GatherNd, ScatterNdUpdate, CumSum or Range, and no CPU kernel
for their aclnn counterparts. The CPU's operators refuse an index that is too large. A device's do not.
"""

from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, mint, ops
from mindspore.ops.auto_generate import Index, IndexSelect, InplaceIndexPut

from ms_ops._runtime import binding
from ms_ops._runtime.folding import folded

_index, _index_put = Index(), InplaceIndexPut()
_gather, _gather_nd, _scatter_nd = ops.Gather(), ops.GatherNd(), ops.ScatterNdUpdate()
_reduce_sum = ops.ReduceSum()
_select_in_place, _gather_in_place = (
    one.add_prim_attr("side_effect_mem", True) for one in (IndexSelect(), ops.Gather())
)


@folded
def _uses_aclnn(given: Any) -> bool:
    return binding.on_ascend()


@folded
def refuses_bad_indices(given: Any) -> bool:
    return not binding.on_ascend()


@folded
def in_graph(given: Any) -> bool:
    return given is None


def take_rows(table: Tensor, rows: Tensor) -> Tensor:
    """`table[rows]`, for `rows` of rank 1."""
    return mint.index_select(table, 0, rows) if _uses_aclnn() else _gather(table, rows, 0)


def take_own_rows(table: Parameter, rows: Tensor) -> Tensor:
    """`take_rows` of the parameter itself, and not of its value at this point of a graph.

    A graph that needs a parameter's value at two points, with a write to any other between them, may copy it
    for each. That would befall a tied embedding around a KV cache, at every step.
    """
    if not in_graph():  # A trace would keep the first result of a node with a side effect, as a constant.
        return take_rows(table, rows)
    return _select_in_place(table, 0, rows) if _uses_aclnn() else _gather_in_place(table, rows, 0)


def take(table: Tensor, places: Tensor) -> Tensor:
    """The last axis of `places` holds an index into each of the first axes of `table`."""
    return _index(table, mint.unbind(places, -1)) if _uses_aclnn() else _gather_nd(table, places)


def put(table: Tensor, places: Tensor, values: Tensor) -> None:
    """The inverse of `take`, in place."""
    if _uses_aclnn():
        _index_put(table, mint.unbind(places, -1), values, False)
    else:
        _scatter_nd(table, places, values)


def sum_along(values: Tensor, axis: int) -> Tensor:
    return mint.sum(values, axis, dtype=values.dtype) if _uses_aclnn() else _reduce_sum(values, axis)


def running_sum(counts: Tensor) -> Tensor:
    return mint.cumsum(counts, 0, ms.int32) if _uses_aclnn() else ops.cumsum(counts, 0)


def count_to(end: int) -> Tensor:
    """0 to `end` - 1, in int32."""
    return (
        mint.arange(end, dtype=ms.int32)
        if _uses_aclnn()
        else ops.range(0, end, 1, 2**31 - 1).astype(ms.int32)
    )


def with_spare_row(rows: Tensor) -> Tensor:
    """Appends a row of zeros, for an operator that refuses an empty tensor."""
    return mint.cat((rows, mint.zeros((1,) + ops.shape(rows)[1:], dtype=rows.dtype)))
