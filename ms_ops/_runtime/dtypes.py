"""MindSpore's dtypes by our names, and which of them each chip lacks."""

import mindspore as ms

from ms_ops._core.option import FLOAT8S

MINDSPORE_TYPES = {
    name: getattr(ms, name)
    for name in ("float32", "float16", "bfloat16", "int8", "uint8", "int32", "int64", *FLOAT8S)
} | {"int4": ms.qint4x2, "bool": ms.bool_}

MISSING_ON_CHIP = {
    "ascend310p": ("bfloat16", *FLOAT8S),
    "ascend910b": FLOAT8S,
    "ascend910_93": FLOAT8S,
    "ascend950": (),
}
