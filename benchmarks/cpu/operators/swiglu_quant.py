from functools import partial
from typing import Any

from mindspore import Tensor

from benchmarks.cpu.operators import dynamic_quant, swiglu

OVER_COPY = swiglu.OVER_COPY

headline = partial(swiglu.headline, op="swiglu_quant")
modes_and_dtypes = partial(swiglu.modes_and_dtypes, "swiglu_quant")
awkward_shapes = partial(swiglu.awkward_shapes, "swiglu_quant")


def built_in(x: Tensor) -> tuple[Tensor, Tensor]:
    return dynamic_quant.built_in(swiglu.gated(x))


def in_torch(x: Any) -> tuple[Any, Any]:
    return dynamic_quant.in_torch(swiglu.gated_in_torch(x))
