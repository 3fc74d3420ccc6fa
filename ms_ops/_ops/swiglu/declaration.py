import math
from typing import Any

from ms_ops._core import attribute, option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.shape import Shape, Verdict, with_tail


def _read_limit(op: str, argument: str, value: Any) -> float:
    limit = math.inf if value is None else option.number(op, argument, value)
    if not limit > 0:
        raise ValueError(f"{op}: {argument} is {value}; it must be above 0, or None")
    return limit


def halved(verdict: Verdict, call: Any) -> dict[str, Shape]:
    width = call.x.from_end(1)
    if width > 0 and width % 2:
        verdict.refuse_shape("x", call.x, "have an even last axis, for the gate and the values")
    return {"y": with_tail(call.x.shape, 1, width // 2)}


OPERATOR = Operator(
    "swiglu",
    dtypes={"T": FLOATS},
    inputs={"x": Input("T", "... W")},
    options={"limit": attribute.number()._replace(read=_read_limit)},
    outputs={"y": Output("T")},
    rule=halved,
)
