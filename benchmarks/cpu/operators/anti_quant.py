from collections.abc import Iterator
from itertools import product, starmap
from typing import Any

import mindspore as ms
from mindspore import Tensor

from benchmarks.cpu.cases import COLUMNS, ROWS, Case, Operand, Sizes
from ms_ops._core.dtypes import CODE_TYPES, FLOATS


def call(
    code: str = "int8",
    y: str = "float16",
    scales: int | str = 128,
    transpose: bool = False,
    shape: tuple[int, int] = (ROWS, COLUMNS),
) -> Case:
    """`scales` is a group size, "channel" or "tensor"."""
    options: dict[str, Any] = {"transpose": transpose, "src_dtype": "int4" if code == "int4" else None}
    if isinstance(scales, int):
        per: tuple[int, ...] = (
            (shape[0], -(-shape[1] // scales)) if transpose else (-(-shape[0] // scales), shape[1])
        )
        options["group_size"] = scales
    else:
        per = (shape[not transpose] if scales == "channel" else 1,)
    x = Operand("int8", (shape[0], shape[1] // 2)) if code == "int4" else Operand(code, shape)
    words = f"{code} {list(shape)} to {y}, " + ("groups of" if isinstance(scales, int) else "per")
    words += f" {scales}" + ", transposed" * transpose
    return Case("anti_quant", words, (x, Operand(y, per, 0.01, 0.1), Operand(y, per)), options)


def headline(sizes: Sizes) -> Case:
    return call(shape=(sizes.rows, sizes.columns))


def modes_and_dtypes() -> Iterator[Case]:
    yield from starmap(call, product(CODE_TYPES, FLOATS))
    for code, transpose in product(CODE_TYPES[:2], (False, True)):
        yield from (call(code, "bfloat16", scales, transpose) for scales in (32, "channel"))
    yield from (call(scales="tensor"), call(transpose=True))


def short_rows(shape: tuple[int, int]) -> Iterator[Case]:
    yield from (call(transpose=transpose, shape=shape) for transpose in (False, True))
    yield from (call(y=y, scales=32, transpose=True, shape=shape) for y in FLOATS[:2])
    yield call("hifloat8", "bfloat16", 32, True, shape)


def built_in(x: Tensor, scale: Tensor, offset: Tensor) -> Tensor:
    groups = x.reshape(scale.shape[0], -1, scale.shape[1]).astype(ms.float32)
    y = (groups + offset.astype(ms.float32).expand_dims(1)) * scale.astype(ms.float32).expand_dims(1)
    return y.astype(scale.dtype).reshape(x.shape)


def in_torch(x: Any, scale: Any, offset: Any) -> Any:
    groups = x.view(scale.shape[0], -1, scale.shape[1]).float()
    return ((groups + offset.float()[:, None]) * scale.float()[:, None]).to(scale.dtype).view(x.shape)
