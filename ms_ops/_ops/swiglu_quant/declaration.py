from typing import Any

from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.shape import UNKNOWN_DIM, Shape, Verdict
from ms_ops._ops.swiglu import declaration as plain


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    shapes = plain.halved(verdict, call)
    columns = max(call.x.from_end(1) // 2, UNKNOWN_DIM)
    if call.has_group:
        experts = call.group_index.from_end(1)
        if not call.has_smooth:
            raise ValueError(f"{verdict.op}: group_index needs smooth_scales")
        if experts == 0:
            verdict.refuse_shape("group_index", call.group_index, "hold at least one expert")
        why = "a row for each entry of group_index"
        verdict.need_shape("smooth_scales", call.smooth_scales, (experts, columns), why)
    elif call.has_smooth:
        verdict.need_shape(
            "smooth_scales", call.smooth_scales, (columns,), "half as long as the last axis of x"
        )
    return shapes


OPERATOR = Operator(
    "swiglu_quant",
    dtypes={"T": FLOATS, "S": FLOATS, "I": ("int32", "int64")},
    inputs={
        "x": Input("T", "... W"),
        "smooth_scales": Input("S", flag="has_smooth"),
        "group_index": Input("I", "E", flag="has_group"),
    },
    options=plain.OPERATOR.options,
    outputs={"y": Output("int8"), "scale": Output("float32", "...")},
    rule=_rule,
)
