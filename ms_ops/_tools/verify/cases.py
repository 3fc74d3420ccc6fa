"""The calls of the self-test. Their data is seeded, so that two machines can compare reports."""

import itertools
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ms_ops import reference
from ms_ops._core import formats
from ms_ops._core.dtypes import CODE_TYPES, FLOAT8S, FLOATS, NUMPY_TYPES
from ms_ops._core.option import CONVENTIONS, DEQUANTIZE_MODES, QUANT_MODES

Shape = tuple[int, ...]

_RAGGED = (37, 202)  # No multiple of a 32-byte block or of the cores.
# Less than a block; aligned, and on every core; rows longer than the on-chip buffer.
_OTHER_SHAPES = ((1, 2), (192, 1024), (2, 100_002))


@dataclass(frozen=True)
class Case:
    function: str
    inputs: tuple[Any, ...]  # Arrays, numbers or None.
    options: dict[str, Any] = field(default_factory=dict)
    quick: bool = False
    stored_as: str | None = None  # The first input's dtype, where NumPy has none: "int4" or "hifloat8".

    def __str__(self) -> str:
        inputs = [
            f"{(i == 0 and self.stored_as) or one.dtype}{list(one.shape)}"
            if isinstance(one, np.ndarray)
            else str(one)
            for i, one in enumerate(self.inputs)
        ]
        return " ".join([*inputs, *(f"{name}={value}" for name, value in self.options.items())]).replace(
            ", ", ","
        )

    @property
    def dtypes(self) -> set[str]:
        arrays = {one.dtype.name for one in self.inputs if isinstance(one, np.ndarray)}
        return arrays | set(filter(None, [self.stored_as, self.options.get("dtype")]))

    def expected(self) -> tuple[np.ndarray, ...]:
        result = getattr(reference, self.function)(*self.inputs, **self.options)
        return result if isinstance(result, tuple) else (result,)


def _random(*key: Any) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(repr(key).encode()))


def _floats(shape: Shape, dtype: str, low: float = -4, high: float = 4) -> np.ndarray:
    values = _random(shape, low, high).uniform(low, high, shape).astype(np.float32)
    return values.astype(NUMPY_TYPES[dtype])


def _integers(shape: Shape, dtype: str) -> np.ndarray:
    limits = np.iinfo(dtype)
    return _random(shape, dtype).integers(limits.min, limits.max, shape, np.dtype(dtype), endpoint=True)


def _codes(shape: Shape, code_type: str) -> tuple[np.ndarray, dict[str, str], str | None]:
    """Codes for that many values, the option that names their type, and the dtype to store them as."""
    if code_type == "int4":
        return _integers((*shape[:-1], shape[-1] // 2), "int8"), {"src_dtype": "int4"}, None
    if code_type == "hifloat8":
        return formats.encode_hifloat8(_floats(shape, "float32")), {"src_dtype": code_type}, code_type
    return _integers(shape, "int8") if code_type == "int8" else _floats(shape, code_type), {}, None


def _dynamic_quant() -> Iterator[Case]:
    def case(dtype: str, shape: Shape, *more: Any, quick: bool = False, **options: Any) -> Case:
        return Case("dynamic_quant", (_floats(shape, dtype), *more), options, quick)

    for mode, symmetric, code in itertools.product(QUANT_MODES, (False, True), CODE_TYPES):
        quick = code == ("int4" if symmetric else "int8")
        x = _floats(_RAGGED, "float16")
        yield Case("dynamic_quant", (x,), {"dtype": code, "symmetric": symmetric, "mode": mode}, quick)
    yield Case("dynamic_quant", (_floats(_RAGGED, "float16"),), {"dtype": "hifloat8", "dtype_max": 56.0})
    rows, columns = _RAGGED
    for dtype, smooth_type in itertools.product(FLOATS, FLOATS):
        smooth = _floats((columns,), smooth_type, 0.5, 2)
        yield case(dtype, _RAGGED, smooth, quick=dtype == smooth_type == "float16")
    yield case("float16", _RAGGED, _floats((rows,), "float16", 0.5, 2), mode="perchannel")
    for mode, index_type in itertools.product(QUANT_MODES[:2], ("int32", "int64")):
        groups = (_floats((3, columns), "float16", 0.5, 2), np.array([5, 5, rows], index_type))
        yield case("float16", _RAGGED, *groups, mode=mode, quick=(mode, index_type) == ("pertoken", "int32"))
    for shape, mode in itertools.product(_OTHER_SHAPES, QUANT_MODES):
        yield case("float32", shape, mode=mode)


def _dynamic_dequant() -> Iterator[Case]:
    for mode, code in itertools.product(QUANT_MODES, CODE_TYPES):
        y, options, stored_as = _codes(_RAGGED, code)
        shape = {"pertoken": _RAGGED[:1], "pertensor": (1,), "perchannel": _RAGGED[1:]}[mode]
        inputs = (y, _floats(shape, "float32", 0.01, 1), _floats(shape, "float32"))
        quick = (mode, code) == ("pertoken", "int8")
        yield Case("dynamic_dequant", inputs, {**options, "mode": mode}, quick, stored_as)


def _dequantize() -> Iterator[Case]:
    for dtype, mode, convention in itertools.product(
        ("int8", "uint8", "int32"), DEQUANTIZE_MODES, CONVENTIONS
    ):
        quick = dtype == "int8" and convention == ("tensorflow" if mode == "SCALED" else "cann")
        options = {"mode": mode, "convention": convention}
        yield Case("dequantize", (_integers(_RAGGED, dtype), -10.0, 2.25), options, quick)
    rows, columns = _RAGGED
    for shape, dtype in itertools.product([(columns,), (rows, 1), _RAGGED], FLOATS):
        ranges = (_floats(shape, "float32", -8, -1), _floats(shape, "float32", 1, 8))
        quick = (shape, dtype) == ((columns,), "float32")
        yield Case("dequantize", (_integers(_RAGGED, "int8"), *ranges), {"dtype": dtype}, quick)
    for shape in _OTHER_SHAPES:
        yield Case("dequantize", (_integers(shape, "uint8"), -1.0, 3.0))


def _masked_scale() -> Iterator[Case]:
    def mask(shape: Shape, dtype: str) -> np.ndarray:
        if dtype == "bool":
            return _integers(shape, "int8") > 0
        return _floats(shape, dtype, -1, 1) if dtype in FLOATS else _integers(shape, dtype)

    for dtype, mask_type in itertools.product(FLOATS, ("bool", "uint8", "int8", *FLOATS)):
        quick = (dtype, mask_type) in (("float16", "bool"), ("bfloat16", "uint8"))
        yield Case("masked_scale", (_floats(_RAGGED, dtype), mask(_RAGGED, mask_type), 1.1), quick=quick)
    for shape in _OTHER_SHAPES:
        yield Case("masked_scale", (_floats(shape, "float16"), mask(shape, "bool"), 2))


def _anti_quant() -> Iterator[Case]:
    def case(code: str, shape: Shape, scales: Shape, dtype: str, quick: bool = False, **options: Any) -> Case:
        x, source, stored_as = _codes(shape, code)
        offset = None if options.get("transpose") else _floats(scales, dtype)
        return Case(
            "anti_quant", (x, _floats(scales, dtype, 0.01, 1), offset), source | options, quick, stored_as
        )

    rows, columns = _RAGGED
    for code in CODE_TYPES:
        x, source, stored_as = _codes(_RAGGED, code)
        yield Case("anti_quant", (x, 0.5, 3), source, code in ("int8", FLOAT8S[0]), stored_as)
        yield case(code, _RAGGED, (columns,), "float16", code == "int8")
        yield case(code, _RAGGED, (rows,), "float16", transpose=True)
        yield case(code, _RAGGED, (3, columns), "float16", code == "int4", group_size=16)
        yield case(code, _RAGGED, (rows, 4), "float16", code == "int8", transpose=True, group_size=64)
    for scale_type, dtype in itertools.product(FLOATS, FLOATS):
        scale = _floats((columns,), scale_type, 0.01, 1)
        yield Case("anti_quant", (_integers(_RAGGED, "int8"), scale), {"dtype": dtype})
    yield Case("anti_quant", (_integers(_RAGGED, "int32"), 0.25), {"src_dtype": "int4"})
    yield Case("anti_quant", (_integers(_RAGGED, "int8"), 0.25), {"src_dtype": "int4"}, True, "int4")
    for shape in _OTHER_SHAPES:
        yield case("int8", shape, shape[-1:], "float16")


def _hc_post() -> Iterator[Case]:
    def case(shape: Shape, streams: int, dtype: str, gate_type: str, quick: bool = False) -> Case:
        tokens, width = shape
        values = (_floats(shape, dtype), _floats((tokens, streams, width), dtype))
        gates = (
            _floats((tokens, streams), gate_type, 0, 2),
            _floats((tokens, streams, streams), gate_type, 0, 1),
        )
        return Case("hc_post", values + gates, quick=quick)

    for dtype, gate_type in itertools.product(FLOATS, FLOATS):
        yield case(_RAGGED, 4, dtype, gate_type, quick=gate_type == "float32" and dtype != "float32")
    for streams in (1, 3, 16):
        yield case(_RAGGED, streams, "float32", "float32")
    for shape in _OTHER_SHAPES:
        yield case(shape, 4, "float16", "float32")


_GENERATORS: tuple[Callable[[], Iterator[Case]], ...] = (
    _dynamic_quant,
    _dynamic_dequant,
    _dequantize,
    _masked_scale,
    _anti_quant,
    _hc_post,
)


def cases(quick: bool = False) -> list[Case]:
    return [case for generate in _GENERATORS for case in generate() if case.quick or not quick]
