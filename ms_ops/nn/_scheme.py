"""The schemes, and how each turns a float weight `[..., N, K]` into the arrays that a layer holds."""

from typing import Any, NamedTuple

import numpy as np

from ms_ops import reference
from ms_ops._core import option
from ms_ops._core.shape import Shape, Spec

SCHEMES = ("w8a16", "w4a16", "w8a8")
_INT4_GROUP_SIZE = 32

Arrays = dict[str, np.ndarray]


class Scheme(NamedTuple):
    name: str
    group_size: int | None  # None: one scale per output channel

    @classmethod
    def read(cls, op: str, name: Any, group_size: Any) -> "Scheme":
        name = option.choice(op, "scheme", name, SCHEMES)
        if group_size is None:
            return cls(name, _INT4_GROUP_SIZE if name == "w4a16" else None)
        return cls(name, option.positive_int(op, "group_size", group_size))

    @property
    def int4(self) -> bool:
        return self.name == "w4a16"

    @property
    def quantizes_inputs(self) -> bool:
        return self.name == "w8a8"

    def _groups(self, depth: int) -> tuple[int, int, int]:
        """The stored K, which is even for int4, then the size and the number of its groups."""
        stored = depth + depth % 2 if self.int4 else depth
        size = min(self.group_size or stored, stored)
        return stored, size, -(-stored // size)

    def layout(self, weight_shape: Shape) -> dict[str, Spec]:
        """The name, dtype and shape of each array that `encode` returns."""
        *channels, depth = weight_shape
        stored, _, groups = self._groups(depth)
        scale = Spec("float32", (*channels, groups))
        layout = {"codes": Spec("int8", (*channels, stored // 2 if self.int4 else stored)), "scale": scale}
        if self.int4:
            layout["offset"] = scale
        if self.quantizes_inputs:
            layout["smooth_scales"] = Spec("float32", (*channels[:-1], depth))
        return layout

    def encode(self, weight: np.ndarray, smoothing: np.ndarray | None = None) -> Arrays:
        """Rounds to the nearest code. `smoothing` will divide the inputs, so it multiplies the weight."""
        *channels, depth = weight.shape
        weight = weight.astype(np.float32, copy=False)
        if smoothing is not None:
            weight = weight * smoothing[..., None, :]
        # Repeating the last value fills short and odd groups without changing their range.
        stored, size, groups = self._groups(depth)
        grouped = _repeat_edge(weight, groups * size - depth).reshape(*channels, groups, size)
        if self.int4:
            codes, scale, offset = reference.dynamic_quant(_repeat_edge(grouped, size % 2), dtype="int4")
            values = reference.unpack_int4(codes)[..., :size].reshape(*channels, -1)
            return {"codes": reference.pack_int4(values[..., :stored]), "scale": scale, "offset": -offset}

        codes, scale, _ = reference.dynamic_quant(grouped, symmetric=True)
        arrays = {"codes": np.ascontiguousarray(codes.reshape(*channels, -1)[..., :depth]), "scale": scale}
        if self.quantizes_inputs:
            plain = np.ones((*channels[:-1], depth), np.float32)
            arrays["smooth_scales"] = plain if smoothing is None else plain / smoothing
        return arrays

    def decode(self, arrays: Arrays, depth: int) -> np.ndarray:
        """The weight that the arrays stand for, still smoothed."""
        src_dtype = "int4" if self.int4 else None
        codes, scale, offset = arrays["codes"], arrays["scale"], arrays.get("offset")
        return reference.anti_quant(codes, scale, offset, True, self.group_size, src_dtype)[..., :depth]


def _repeat_edge(values: np.ndarray, count: int) -> np.ndarray:
    return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, count)], mode="edge") if count else values
