"""What `layer.weight` gives once the layer is quantized: a copy, which must not pass for the parameter."""

from typing import Any, NoReturn

from mindspore import Tensor, ops


def refuse_write(layer_name: str) -> NoReturn:
    raise TypeError(
        f"layer {layer_name!r} is quantized, so its weight cannot be changed; "
        "to keep it float, name it in the `skip` of ms_ops.quantize"
    )


class _ReadOnlyWeight(Tensor):
    layer_name: str
    data = property(lambda self: self, lambda self, value: self._refuse())

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        refuse_write(self.layer_name)


_WRITERS = ["set_data", "assign_value", "__setitem__", "__iadd__", "__isub__", "__imul__", "__itruediv__"]
_WRITERS += [
    name for name in dir(Tensor) if name.endswith("_") and not name.startswith(("_", "requires_grad"))
]
for _name in _WRITERS:
    setattr(_ReadOnlyWeight, _name, _ReadOnlyWeight._refuse)


class _ReadOnlyEagerly(ops.Primitive):
    """In a graph it returns the weight as it is."""

    def __call__(self, weight: Tensor, codes: Any) -> Tensor:
        view = _ReadOnlyWeight(weight)
        view.layer_name = codes.name.rpartition(".")[0]
        return view


read_only = _ReadOnlyEagerly("Depend")
