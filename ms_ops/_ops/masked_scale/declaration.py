from ms_ops._core import attribute
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output

OPERATOR = Operator(
    "masked_scale",
    dtypes={"T": FLOATS, "M": ("bool", "uint8", "int8", *FLOATS)},
    inputs={"x": Input("T", "..."), "mask": Input("M", "...", "the shape of x")},
    options={"scale": attribute.number(varying=True)},
    outputs={"y": Output("T", "...")},
)
