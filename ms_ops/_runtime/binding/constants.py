"""On the CPU device each argument costs time, so those that never change stay on the primitive."""

import struct
from typing import Any

from ms_ops._core.operator import Variant
from ms_ops._runtime import source

_SCALAR_FORMATS = {bool: ("bool", "?"), int: ("int64", "q"), float: ("float32", "f")}


class Constants:
    """A variant's placeholders, and its attributes but for the varying ones."""

    def __init__(self, variant: Variant) -> None:
        operator, self._variant = variant.operator, variant
        self._values = dict.fromkeys(variant.absent) | dict(
            zip(operator.attributes, variant.attributes, strict=False)
        )
        self.passed = [name for name in operator.arguments if name not in self._values]

    @property
    def text(self) -> str:
        """As op_cpu/mindspore/constants.h reads them. MindIR files hold it."""
        places = enumerate(self._variant.operator.arguments)
        return " ".join(
            self._described(place, self._values[name]) for place, name in places if name in self._values
        )

    def _described(self, place: int, value: Any) -> str:
        if value is None:
            return f"{place} {self._variant.input_types[place]} 1 0"
        dtype, layout = _SCALAR_FORMATS[type(value)]
        return f"{place} {dtype} 0 {int.from_bytes(struct.pack(layout, value), 'little')}"

    def bprop(self) -> Any:
        """The variant's, for a primitive that takes only the passed arguments."""
        operator = self._variant.operator
        every = [
            name if name in self._values or name in operator.inputs else f"float({name})"
            for name in operator.arguments
        ]
        wanted = "".join(f"_all[{operator.arguments.index(name)}], " for name in self.passed)
        return source.function(
            "bprop",
            [*self.passed, "_outputs", "_gradients"],
            f"_all = _whole({', '.join(every)}, _outputs, _gradients)",
            f"return ({wanted})",
            _whole=self._variant.bprop,
            **self._values,
        )

    def leaving_out(self, custom: Any) -> Any:
        """A function that takes every argument, and calls `custom` on the passed ones."""
        call = f"return _custom({', '.join(self.passed)})"
        return source.function("launch", self._variant.operator.arguments, call, _custom=custom)
