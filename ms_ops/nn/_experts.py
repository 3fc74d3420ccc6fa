"""A mixture-of-experts feed-forward layer."""

from typing import Any

import mindspore as ms
from mindspore import Parameter, Tensor, mint, ops
from mindspore.common.initializer import Uniform, initializer

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Verdict, may_equal, with_tail
from ms_ops._ops.quant_matmul.blocks import from_blocks, to_blocks
from ms_ops._ops.swiglu import swiglu
from ms_ops._ops.swiglu_quant import swiglu_quant
from ms_ops._runtime import binding, builtin
from ms_ops._runtime.builtin import count_to, running_sum, sum_along, take_rows, with_spare_row
from ms_ops._runtime.folding import folded, need_tensor
from ms_ops.nn._code_input import (
    OWN_SMOOTHING,
    Codes,
    TakesCodes,
    check_codes,
    each_tensor,
    in_graph,
    needs_floats,
)
from ms_ops.nn._guards import check_indices, is_dynamic, narrowed, with_shape
from ms_ops.nn._precision import OwnPrecision, not_rewritten

_times_transposed = ops.BatchMatMul(transpose_b=True)


class ExpertDense(OwnPrecision):
    """A dense layer per expert, for rows sorted by expert. `group_index` holds each expert's end row."""

    def __init__(self, experts: int, in_channels: int, out_channels: int, dtype: Any) -> None:
        super().__init__()
        shape = (experts, out_channels, in_channels)
        self.weight = Parameter(initializer(Uniform(in_channels**-0.5), shape, dtype))

    def construct(self, rows: Tensor, group_index: Tensor) -> Tensor:
        blocks, owners, slots = to_blocks(rows, group_index)
        return from_blocks(
            _times_transposed(blocks, take_rows(self.weight.astype(rows.dtype), owners)), slots
        )


class QuantExpertDense(TakesCodes):
    replaces = (ExpertDense,)

    def construct(self, rows: Tensor | Codes, group_index: Tensor) -> Tensor:
        if isinstance(rows, tuple):
            return self._multiply_codes("Experts", rows, None, group_index)
        return self._multiply(rows, None, group_index)


@folded
def _product_type(dtype: Any, given: Any) -> Any:
    """The dtype to multiply matrices in. The CPU's matmul is fast, and complete, in float32 alone."""
    return dtype if binding.on_ascend() else ms.float32


@folded
def _check_routing(
    x: Any, expert_ids: Any, gates: Any, is_codes: bool, hidden_size: int, experts: int, given: Any
) -> Any:
    """Tells whether there is no choice at all, and whether the shapes are left to check at run time."""
    verdict = Verdict("Experts")
    for name, values, dtypes in (("x", x, ("int8",) if is_codes else FLOATS), ("gates", gates, FLOATS)):
        verdict.need_dtype(name, need_tensor("Experts", name, values), dtypes)
        verdict.need_rank(name, values, 1)
    check_indices("Experts", "expert_ids", expert_ids, given and given[1], experts)
    if not may_equal((x.from_end(1),), (hidden_size,)):
        verdict.refuse_shape("x", x, f"end in {hidden_size}")
    verdict.need_shape("gates", gates, with_tail(x.shape, 1, gates.from_end(1)), "k for each token")
    verdict.need_shape("expert_ids", expert_ids, gates.shape, "the shape of gates")
    return 0 in gates.shape, is_dynamic(x, expert_ids, gates)


@folded
def _check_quantized(is_quantized: bool, given: Any) -> None:
    if not is_quantized:
        raise TypeError("Experts: x is quantized; it must be floats, as the layer is not quantized")


def _rows_of(values: Tensor, tokens: Tensor, leading: tuple[int, ...] | None) -> Tensor:
    """Those of the tokens. Given the `leading` axes to check, it first appends a spare row."""
    width = ops.shape(values)[-1]
    if leading is None:
        return take_rows(values.reshape(-1, width), tokens)
    return take_rows(with_spare_row(with_shape(values, leading + (width,)).reshape(-1, width)), tokens)


@not_rewritten
class Experts(OwnPrecision):
    """SwiGLU experts: each token gets the gated sum of `down(silu(gate(x)) * up(x))` over its chosen experts.

    It starts as a float layer, and trains. `ms_ops.quantize` quantizes it with the rest of the network; with
    int8 inputs, each expert's inputs are smoothed by its own factors. Experts may get no token.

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

    def construct(self, x: Any, expert_ids: Tensor, gates: Tensor) -> Tensor:
        """`x` is `[..., hidden_size]`, in any form that `QuantDense` takes.

        `expert_ids` and `gates` are a router's top k, `[..., k]`.
        """
        is_codes = isinstance(x, tuple)
        if is_codes:
            _check_quantized(isinstance(self.gate_up, TakesCodes))
            check_codes("Experts", *x[:3])
        values = x[0] if is_codes else x
        is_empty, is_unchecked = _check_routing(
            values, expert_ids, gates, is_codes, self.hidden_size, self.experts
        )
        x = x if is_codes else self._as_float_type(x)
        dtype = self.gate_up._float_type_of(x) if is_codes else x.dtype
        if is_empty:
            return values.astype(dtype) * 0

        leading, top_k = ops.shape(gates)[:-1] if is_unchecked else None, ops.shape(gates)[-1]
        if is_unchecked:
            expert_ids = with_shape(expert_ids, ops.shape(gates))
        ids, gates = expert_ids.reshape(-1, top_k), gates.reshape(-1, top_k)
        if is_unchecked:  # There may turn out to be no token, which several built-ins refuse.
            y = self._mix(x, leading, with_spare_row(ids), with_spare_row(gates), _product_type(dtype))
            y = mint.narrow(y, 0, 0, ops.shape(ids)[0])
        else:
            y = self._mix(x, leading, ids, gates, _product_type(dtype))
        return y.reshape(ops.shape(values)).astype(dtype)

    def _mix(self, x: Any, leading: tuple[int, ...] | None, ids: Tensor, gates: Tensor, dtype: Any) -> Tensor:
        top_k = ops.shape(gates)[-1]
        ids, gates = self._valid_choices(ids.reshape(-1), gates.astype(dtype).reshape(-1))
        slots, order, group_index = self._sort(ids)
        if isinstance(x, tuple):
            rows = each_tensor(x, _rows_of, order // top_k, leading)
        else:
            rows = _rows_of(x.astype(dtype), order // top_k, leading)
        hidden = self._activate(self.gate_up(rows, group_index).astype(dtype), group_index)
        rows = take_rows(self.down(hidden, group_index), slots) * gates.reshape(-1, 1)
        return sum_along(rows.reshape(-1, top_k, self.hidden_size), 1)

    def _activate(self, x: Tensor, group_index: Tensor) -> Any:
        """SwiGLU, and in the same pass the rounding of `down`'s input, if it takes int8."""
        if not isinstance(self.down, TakesCodes) or self.down.smooth_scales is None or needs_floats():
            return swiglu(x)
        codes, scale = swiglu_quant(x, self.down.smooth_scales, group_index)
        return codes, scale, x.dtype, OWN_SMOOTHING, swiglu(x) if in_graph() else None

    def _valid_choices(self, ids: Tensor, gates: Tensor) -> tuple[Tensor, Tensor]:
        """An unknown expert is an error. Where none can be raised, it makes its token's output NaN."""
        ids = narrowed(ids, self.experts)
        unknown = mint.logical_or(ids < 0, ids >= self.experts)
        if builtin.refuses_bad_indices():
            return take_rows(count_to(self.experts), ids.masked_fill(unknown, self.experts)), gates
        return ids.masked_fill(unknown, 0), gates.masked_fill(unknown, float("nan"))

    def _sort(self, ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Sorts by expert. Returns each choice's row, each row's choice, and each expert's end row."""
        choices = ops.shape(ids)[0]
        chosen = (count_to(self.experts).reshape(-1, 1) == ids).astype(ms.int32)
        ranks = running_sum(chosen.reshape(-1)).reshape(self.experts, choices)
        slots = sum_along(ranks * chosen, 0) - 1
        order = ops.tensor_scatter_elements(slots, slots, count_to(choices))
        return slots, order, running_sum(sum_along(chosen, 1))
