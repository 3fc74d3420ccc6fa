from functools import partial
from typing import Any

from mindspore import Tensor

from benchmarks.cpu.operators import dynamic_quant, rms_norm

OVER_COPY = rms_norm.OVER_COPY

headline = partial(rms_norm.headline, op="rms_norm_quant")
modes_and_dtypes = partial(rms_norm.modes_and_dtypes, "rms_norm_quant", 4)
awkward_shapes = partial(rms_norm.awkward_shapes, "rms_norm_quant")


def built_in(x: Tensor, gamma: Tensor, residual: Tensor) -> tuple[Tensor, ...]:
    total = x + residual
    return *dynamic_quant.built_in(rms_norm.normalised(total, gamma)), total


def in_torch(x: Any, gamma: Any, residual: Any) -> tuple[Any, ...]:
    total = x + residual
    return *dynamic_quant.in_torch(rms_norm.normalised_in_torch(total, gamma)), total
