"""msModelSlim, from its older and its newer writer. A JSON file gives each tensor's type."""

from pathlib import Path
from typing import Any

import numpy as np

from ms_ops._convert.file_format import Entry
from ms_ops._convert.pretrained import coded
from ms_ops._convert.pretrained.coded import Coded, Parts
from ms_ops._convert.pretrained.settings import Settings, read_json
from ms_ops._convert.tensor_file import Stored
from ms_ops._core import formats
from ms_ops._core.dtypes import FLOATS
from ms_ops.nn._scheme import Arrays

# The bits of the weights and of the inputs.
_TYPES = {"W8A8": (8, 8), "W8A8_DYNAMIC": (8, 8), "W8A16": (8, 16), "W4A16": (4, 16), "W4A8_DYNAMIC": (4, 8)}
_NUMBERS = (*FLOATS, "int8", "int32", "int64")


def layers(description: Path, tensors: dict[str, Stored]) -> dict[str, Coded]:
    content = read_json(description)
    settings = Settings({description: content})
    types = {name: str(kind).upper() for name, kind in content.items() if name in tensors}
    for name, kind in types.items():
        if kind not in (*_TYPES, "FLOAT"):
            settings.refuse(f"{kind} in {name}", ", ".join(_TYPES))
    if settings.section("metadata").get(dict, "quarot"):
        settings.refuse("QuaRot's rotations at run time")
    found = {}
    for name in coded.layers_with("weight", tensors):
        if name.endswith(".module") and f"{name.removesuffix('.module')}.weight" in tensors:
            for part in ("weight", "bias"):  # The older writer's second copy of a smoothed norm.
                tensors.pop(f"{name}.{part}", None)
        elif (kind := types.get(f"{name}.weight", "FLOAT")) != "FLOAT":
            parts = Parts(name, tensors, description)
            found[name] = _static_layer(parts) if kind == "W8A8" else _layer(parts, kind, settings)
    return found


def _static_layer(parts: Parts) -> Coded:
    weight = parts.take("weight", ("int8",), (-1, -1))
    channels, depth = weight.shape
    entry = Entry(coded.scheme_for(8, 8, -1, depth, static_inputs=True), weight.shape)
    input_scale = parts.take("input_scale", FLOATS, (1,), ())
    input_offset = parts.take("input_offset", _NUMBERS, (1,), ())
    deq_scale = parts.take("deq_scale", ("float32", "int64"), (channels,), (1,))
    quant_bias = parts.take("quant_bias", ("int32",), (channels,))
    parts.take_if_there("weight_scale", FLOATS, (channels, 1), (channels,), (1,))  # deq_scale holds it.
    weight_offset = parts.take_if_there("weight_offset", _NUMBERS, (channels, 1), (channels,), (1,))
    bias = parts.peek("bias")

    def read() -> Arrays:
        if weight_offset is not None and weight_offset.read().any():
            parts.contradict(f"{weight_offset} is not zero, and W8A8 is symmetric")
        inputs, product = coded.static_inputs(input_scale, input_offset), deq_scale.read()
        if product.dtype == np.int64:  # It holds the bits of a float32.
            product = product.astype(np.int32).view(np.float32)
        if not np.isfinite(product).all():
            raise ValueError(f"{deq_scale} holds NaN or Inf")
        scale = np.broadcast_to((product / inputs["input_scale"])[:, None], (channels, 1))
        # quant_bias holds the float bias too, which the layer adds by itself.
        added = quant_bias.read() * product.astype(np.float64)
        if bias is not None and bias.shape == added.shape:
            added -= coded.finite(bias)
        return (
            coded.held(entry, weight.read(), scale, None) | inputs | {"input_bias": added.astype(np.float32)}
        )

    return Coded(entry, parts.taken, read)


def _layer(parts: Parts, kind: str, settings: Settings) -> Coded:
    bits, input_bits = _TYPES[kind]
    weight = parts.take("weight", ("int8",), (-1, -1))
    rows, depth = weight.shape
    heights = (rows, 2 * rows) if bits == 4 else (rows,)
    first = parts.take(
        "weight_scale", FLOATS, *((one, -1) for one in heights), *((one,) for one in heights), (1,)
    )
    first_offset = (
        parts.take_if_there("weight_offset", _NUMBERS, first.shape)
        if input_bits == 8
        else parts.take("weight_offset", _NUMBERS, first.shape)
    )
    channels = rows if first.shape == (1,) else first.shape[0]
    # The older W4A8 rounds twice: to int8 by channel, and those codes to int4 by group.
    second = parts.take_if_there("weight_scale_second", FLOATS, (channels, -1))
    second_offset = second and parts.take("weight_offset_second", _NUMBERS, second.shape)
    parts.take_if_there("scale_bias", FLOATS, (channels, -1))  # Only for a matmul that splits int8 inputs.
    groups = (*(second or first).shape, 1)[1]
    is_packed_along_k = kind == "W4A16" and channels == rows and groups == 1 and settings.get(str, "version")
    depth *= 2 if is_packed_along_k else 1
    size = settings.get(int, "group_size", default=0)
    if size < 1 or -(-depth // size) != groups:  # It states one size, and layers may have others.
        size = depth // groups
        if depth % groups:
            parts.contradict(f"{second or first} has {groups} groups for {depth} inputs")
    entry = Entry(coded.scheme_for(bits, input_bits, size, depth), (channels, depth))

    def read_codes() -> np.ndarray:
        if channels == rows:
            return weight.read() if is_packed_along_k else coded.from_int8(entry, weight, parts)
        pairs = weight.read()
        return coded.packed_by_rows(
            entry, lambda some: formats.unpack_int4(pairs[some.start // 2 : some.stop // 2].T).T
        )

    def per_group(tensor: Stored | None) -> Any:
        values = np.zeros(1, np.float32) if tensor is None else coded.finite(tensor)
        return np.broadcast_to(values.reshape(len(values), -1), (channels, groups))

    def read() -> Arrays:
        scale, offset = per_group(first), -per_group(first_offset)
        if second is not None:
            step = per_group(second)
            offset = np.divide(offset, step, out=np.zeros_like(offset), where=step != 0) - per_group(
                second_offset
            )
            scale = scale * step
        return coded.held(entry, read_codes(), scale, offset)

    return Coded(entry, parts.taken, read)
