from typing import Any

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Spec, Verdict

_OP = "masked_scale"


def read(scale: Any) -> float:
    return option.number(_OP, "scale", scale)


def infer(options: tuple[()], x: Spec, mask: Spec) -> tuple[Spec, ...]:
    verdict = Verdict(_OP)
    verdict.need_dtype("x", x, FLOATS)
    verdict.need_dtype("mask", mask, ("bool", "uint8", "int8", *FLOATS))
    verdict.need_rank("x", x, 0)
    verdict.need_shape("mask", mask, x.shape, "the shape of x")
    return (x,)
