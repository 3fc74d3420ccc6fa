import itertools
from collections.abc import Iterator
from typing import Any

from ms_ops._core.dtypes import CODE_TYPES, FLOAT8S, FLOATS
from ms_ops._core.option import QUANT_MODES
from ms_ops._core.shape import Shape, quant_scale_shape
from ms_ops._ops.cases import OTHER_SHAPES, RAGGED, Case, Target, codes, floats, integers

TARGETS = (
    Target(
        "int8 [8192, 8192] per channel, to float16",
        "anti_quant x=int8:8192x8192 scale=float16:8192 offset=float16:8192",
        least_tb_per_s=1.35,
    ),
    Target(
        "int4 [8192, 8192] in groups of 128, to float16",
        "anti_quant x=int8:8192x4096 scale=float16:64x8192 offset=float16:64x8192 src_dtype=int4",
        least_tb_per_s=1.35,
    ),
)


def _inverse_cases() -> Iterator[Case]:
    for mode, code in itertools.product(QUANT_MODES, CODE_TYPES):
        y, options, stored_as = codes(RAGGED, code)
        shape = quant_scale_shape(RAGGED, mode)
        inputs = (y, floats(shape, "float32", 0.01, 1), floats(shape, "float32"))
        quick = (mode, code) == ("pertoken", "int8")
        yield Case("dynamic_dequant", inputs, {**options, "mode": mode}, quick, stored_as)


def cases() -> Iterator[Case]:
    def case(code: str, shape: Shape, scales: Shape, dtype: str, quick: bool = False, **options: Any) -> Case:
        x, source, stored_as = codes(shape, code)
        offset = None if options.get("transpose") else floats(scales, dtype)
        return Case(
            "anti_quant", (x, floats(scales, dtype, 0.01, 1), offset), source | options, quick, stored_as
        )

    rows, columns = RAGGED
    for code in CODE_TYPES:
        x, source, stored_as = codes(RAGGED, code)
        yield Case("anti_quant", (x, 0.5, 3), source, code in ("int8", FLOAT8S[0]), stored_as)
        yield case(code, RAGGED, (columns,), "float16", code == "int8")
        yield case(code, RAGGED, (rows,), "float16", transpose=True)
        yield case(code, RAGGED, (3, columns), "float16", code == "int4", group_size=16)
        yield case(code, RAGGED, (rows, 4), "float16", code == "int8", transpose=True, group_size=64)
    for scale_type, dtype in itertools.product(FLOATS, FLOATS):
        scale = floats((columns,), scale_type, 0.01, 1)
        yield Case("anti_quant", (integers(RAGGED, "int8"), scale), {"dtype": dtype})
    yield Case("anti_quant", (integers(RAGGED, "int32"), 0.25), {"src_dtype": "int4"})
    yield Case("anti_quant", (integers(RAGGED, "int8"), 0.25), {"src_dtype": "int4"}, True, "int4")
    for shape in OTHER_SHAPES:
        yield case("int8", shape, shape[-1:], "float16")
    yield from _inverse_cases()
