from typing import Any, NamedTuple

from ms_ops._core import option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Spec, Verdict

_OP = "dequantize"


class Options(NamedTuple):
    mode: str
    convention: str
    out_type: str


def read(mode: Any, convention: Any, dtype: Any) -> Options:
    return Options(
        option.choice(_OP, "mode", mode, option.DEQUANTIZE_MODES),
        option.choice(_OP, "convention", convention, option.CONVENTIONS),
        option.dtype(_OP, "dtype", dtype, FLOATS),
    )


def _may_broadcast(bound: Spec, x: Spec) -> bool:
    if not (bound.ranked and x.ranked):
        return True
    shape = x.shape or (1,)
    pairs = zip(reversed(bound.shape), reversed(shape), strict=False)
    return len(bound.shape) <= len(shape) and all(a in (1, b) or a < 0 or b < 0 for a, b in pairs)


def infer(options: Options, x: Spec, min_range: Spec, max_range: Spec) -> tuple[Spec, ...]:
    verdict = Verdict(_OP)
    verdict.need_dtype("x", x, ("int8", "uint8", "int32"))
    verdict.need_dtype("min_range", min_range, ("float32",))
    verdict.need_dtype("max_range", max_range, ("float32",))
    verdict.need_rank("x", x, 0)
    for name, bound in (("min_range", min_range), ("max_range", max_range)):
        if not _may_broadcast(bound, x):
            verdict.refuse_shape(name, bound, f"broadcast to {list(x.shape)}, the shape of x")
    return (Spec(options.out_type, x.shape),)
