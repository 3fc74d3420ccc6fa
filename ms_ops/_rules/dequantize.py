from typing import Any, NamedTuple

from ms_ops import _options
from ms_ops._rules.shape import Spec, Verdict

_OP = "dequantize"


class Options(NamedTuple):
    mode: str
    convention: str
    out_type: str


def read(mode: Any, convention: Any, dtype: Any) -> Options:
    return Options(
        _options.choice(_OP, "mode", mode, _options.DEQUANTIZE_MODES),
        _options.choice(_OP, "convention", convention, _options.CONVENTIONS),
        _options.dtype(_OP, "dtype", dtype, _options.FLOATS),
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
