from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Limit, Operator, Output

MAX_STREAMS = 16

OPERATOR = Operator(
    "hc_post",
    dtypes={"T": FLOATS, "G": FLOATS},
    inputs={
        "x": Input("T", "... D"),
        "residual": Input("T", "... n D", "n streams shaped like x"),
        "post": Input("G", "... n", "a gate per token and stream"),
        "comb": Input("G", "... n n", "an n by n matrix per token"),
    },
    limits={"n": Limit(1, MAX_STREAMS, "streams")},
    outputs={"y": Output("T", "... n D")},
)
