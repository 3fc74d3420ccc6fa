from typing import Any, NamedTuple

from ms_ops import _options
from ms_ops._options import FLOATS
from ms_ops._rules.shape import Spec, Verdict

_OP = "masked_scale"


class Options(NamedTuple):
    scale: float


def read(scale: Any) -> Options:
    return Options(_options.number(_OP, "scale", scale))


def infer(options: Options, x: Spec, mask: Spec) -> tuple[Spec, ...]:
    verdict = Verdict(_OP)
    verdict.need_dtype("x", x, FLOATS)
    verdict.need_dtype("mask", mask, ("bool", "uint8", "int8", *FLOATS))
    verdict.need_rank("x", x, 0)
    verdict.need_shape("mask", mask, x.shape, "the shape of x")
    return (x,)
