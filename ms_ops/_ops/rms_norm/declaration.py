from typing import Any

from ms_ops._core import attribute
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._core.shape import Shape, Verdict

PER_COLUMN = "as long as the last axis of x"
TINY = 2.0**-126  # Stands in for an epsilon of 0, so that a row of zeros stays zeros.


def _rule(verdict: Verdict, call: Any) -> dict[str, Shape]:
    """Without a residual the kernel writes no total, and the public function returns x for it."""
    return {"total": call.x.shape if call.has_residual else (0,)}


OPERATOR = Operator(
    "rms_norm",
    dtypes={"T": FLOATS, "G": FLOATS, "B": FLOATS},
    inputs={
        "x": Input("T", "... H"),
        "gamma": Input("G", "H", PER_COLUMN),
        "residual": Input("T", "... H", "the shape of x", flag="has_residual"),
        "beta": Input("B", "H", PER_COLUMN, flag="has_beta"),
    },
    options={"epsilon": attribute.magnitude()},
    outputs={"y": Output("T", "... H"), "total": Output("T")},
    rule=_rule,
)
