from ms_ops._core.dtypes import FLOATS
from ms_ops._core.operator import Input, Operator, Output
from ms_ops._ops.rms_norm import declaration as plain

OPERATOR = Operator(
    "rms_norm_quant",
    dtypes={**plain.OPERATOR.dtypes, "S": FLOATS},
    inputs={**plain.OPERATOR.inputs, "smooth_scales": Input("S", "H", plain.PER_COLUMN, flag="has_smooth")},
    options=plain.OPERATOR.options,
    outputs={"y": Output("int8", "... H"), "scale": Output("float32", "..."), "total": Output("T")},
    rule=plain.OPERATOR.rule,
)
