"""MindSpore's dtypes by our names."""

import mindspore as ms

from ms_ops._core.dtypes import DTYPES

_SPELLINGS = {"int4": "qint4x2", "bool": "bool_"}
MINDSPORE_TYPES = {name: getattr(ms, _SPELLINGS.get(name, name)) for name in DTYPES}
