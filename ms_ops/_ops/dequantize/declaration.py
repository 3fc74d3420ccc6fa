from typing import Any

from ms_ops._core import attribute
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.shape import Shape, Spec, Verdict

MODES = ("MIN_COMBINED", "MIN_FIRST", "SCALED")
CONVENTIONS = ("cann", "tensorflow")


def _may_broadcast(bound: Spec, x: Spec) -> bool:
    if not (bound.ranked and x.ranked):
        return True
    shape = x.shape or (1,)
    pairs = zip(reversed(bound.shape), reversed(shape), strict=False)
    return len(bound.shape) <= len(shape) and all(a in (1, b) or a < 0 or b < 0 for a, b in pairs)


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    for name, bound in (("min_range", call.min_range), ("max_range", call.max_range)):
        if not _may_broadcast(bound, call.x):
            verdict.refuse_shape(name, bound, f"broadcast to {list(call.x.shape)}, the shape of x")
    return {}


OPERATOR = Operator(
    "dequantize",
    dtypes={"C": ("int8", "uint8", "int32")},
    inputs={
        "x": Input("C", "..."),
        "min_range": Input("float32", numbers=True),
        "max_range": Input("float32", numbers=True),
    },
    options={
        "mode": attribute.choice("DequantizeMode", MODES, ("kMinCombined", "kMinFirst", "kScaled")),
        "convention": attribute.choice("Convention", CONVENTIONS, ("kCann", "kTensorFlow")),
        "out_type": attribute.dtype(FLOATS),
    },
    outputs={"y": Output("out_type", "...")},
    rule=_rule,
)
