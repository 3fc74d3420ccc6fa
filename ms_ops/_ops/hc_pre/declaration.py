from typing import Any

from ms_ops._core import attribute, option
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Limit, Operator, Output
from ms_ops._core.shape import UNKNOWN_DIM, Shape, Verdict
from ms_ops._ops.hc_post.declaration import MAX_STREAMS

_OP = "hc_pre"
MOST_ITERATIONS = 1000


def _read(
    residual: Any, weight: Any, gain: Any, bias: Any, iterations: Any, epsilon: Any, floor: Any
) -> dict[str, Any]:
    if option.positive_int(_OP, "iterations", iterations) > MOST_ITERATIONS:
        raise ValueError(f"{_OP}: iterations is {iterations}; it must be 1 to {MOST_ITERATIONS}")
    return {
        "iterations": int(iterations),
        "epsilon": option.magnitude(_OP, "epsilon", epsilon),
        "floor": option.magnitude(_OP, "floor", epsilon if floor is None else floor),
    }


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    n, columns = call.residual.from_end(2), call.residual.from_end(1)
    gates = UNKNOWN_DIM if n < 0 else n * (n + 2)
    width = UNKNOWN_DIM if min(n, columns) < 0 else n * columns
    verdict.need_shape("weight", call.weight, (gates, width), "which is [n * (n + 2), n * D]")
    verdict.need_shape("gain", call.gain, (3,), "one each for pre, post and comb")
    verdict.need_shape("bias", call.bias, (gates,), "one for each row of weight")
    return {}


OPERATOR = Operator(
    _OP,
    dtypes={"T": FLOATS},
    inputs={
        "residual": Input("T", "... n D"),
        "weight": Input("float32"),
        "gain": Input("float32"),
        "bias": Input("float32"),
    },
    options={
        "iterations": attribute.count(),
        "epsilon": attribute.magnitude(),
        "floor": attribute.magnitude(),
    },
    limits={"n": Limit(1, MAX_STREAMS, "streams")},
    outputs={
        "x": Output("T", "... D"),
        "post": Output("float32", "... n"),
        "comb": Output("float32", "... n n"),
    },
    read=_read,
    rule=_rule,
)
