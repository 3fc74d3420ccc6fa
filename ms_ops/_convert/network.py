"""Finds the layers of a network that can be quantized, and the tensors that it holds."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from mindspore import Parameter, Tensor, nn

from ms_ops._convert import libraries
from ms_ops.nn._dense import QuantDense
from ms_ops.nn._embedding import QuantEmbedding
from ms_ops.nn._experts import QuantExpertDense
from ms_ops.nn._quantized import Quantized
from ms_ops.nn._registered import KINDS, QuantRegistered

_QUANTIZED_KINDS = (QuantDense, QuantExpertDense, QuantEmbedding)
_CELL_BOOKKEEPING = ("_params", "_cells", "_buffers", "_params_list", "_recompute_cell", "internal_params")
# Marks a float weight that codes have replaced, and that something else still refers to.
REPLACED = "_ms_ops_replaced"


def need_cell(op: str, net: Any) -> None:
    if not isinstance(net, nn.Cell):
        raise TypeError(f"{op}: net is of type {type(net).__name__}; it must be a mindspore.nn.Cell")


def walk(cell: nn.Cell, name: str = "", above: tuple[nn.Cell, ...] = ()) -> Iterator[tuple[str, nn.Cell]]:
    """Every cell under every name. `cells_and_names` gives a shared cell only its first."""
    yield name, cell
    for key, child in cell._cells.items():
        if child is not None and not any(child is ancestor for ancestor in (*above, cell)):
            yield from walk(child, join(name, key), (*above, cell))


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def layers(net: nn.Cell, kinds: Any = nn.Cell) -> dict[str, Any]:
    """The cells of these kinds, each under its first name."""
    first: dict[int, tuple[str, nn.Cell]] = {}
    for name, cell in walk(net):
        if isinstance(cell, kinds):
            first.setdefault(id(cell), (name, cell))
    return dict(first.values())


def quantized_kind(cell: nn.Cell) -> type[Quantized] | None:
    """The class that a float layer takes when it is quantized. None for any other cell."""
    if isinstance(cell, Quantized):
        return None
    for layer_type in type(cell).__mro__:
        libraries.register_if_known(layer_type)
        if layer_type in KINDS:
            return KINDS[layer_type]
    return next((kind for kind in _QUANTIZED_KINDS if isinstance(cell, kind.replaces)), None)


def is_dense(layer: nn.Cell) -> bool:
    """Of a float layer."""
    return issubclass(quantized_kind(layer) or Quantized, QuantDense | QuantRegistered)


def is_embedding(layer: nn.Cell) -> bool:
    """Float or quantized."""
    return issubclass(quantized_kind(layer) or type(layer), QuantEmbedding)


def float_layers(net: nn.Cell) -> dict[str, nn.Cell]:
    return {name: cell for name, cell in layers(net).items() if quantized_kind(cell)}


def weight_name(layer: nn.Cell) -> str:
    return (quantized_kind(layer) or Quantized).weight_name(layer)


def weight_parameter(layer: nn.Cell) -> Parameter:
    """A float layer's, as it holds it."""
    return layer._params.get(weight_name(layer))


def weight_of(layer: nn.Cell) -> Parameter:
    """A float layer's, as `[..., N, K]`. For a layer that holds it transposed, this can only be read."""
    kind = quantized_kind(layer)
    return kind.matrix(layer) if kind and issubclass(kind, QuantRegistered) else weight_parameter(layer)


def by_weight(net: nn.Cell) -> list[dict[str, nn.Cell]]:
    """The float layers by name, those that share a weight together."""
    tied: dict[int, dict[str, nn.Cell]] = {}
    for name, layer in float_layers(net).items():
        weight = weight_parameter(layer)
        tied.setdefault(id(layer if weight is None else weight), {})[name] = layer
    return list(tied.values())


def obstacles(net: nn.Cell) -> dict[str, str]:
    """Why each float layer that must stay float does, by name."""
    cells = layers(net).values()
    holders = Counter(id(one) for cell in cells for one in cell._params.values() if one is not None)
    read_directly = {id(cell.out_proj) for cell in cells if isinstance(cell, nn.MultiheadAttention)}
    found = {}
    for tied in by_weight(net):
        kinds: list[Any] = [quantized_kind(layer) for layer in tied.values()]
        shares_codes = any(map(is_embedding, tied.values())) and all(
            weight_of(layer) is weight_parameter(layer) for layer in tied.values()
        )
        for (name, layer), kind in zip(tied.items(), kinds, strict=True):
            if holders[id(weight_parameter(layer))] > (len(tied) if shares_codes else 1):
                found[name] = "its weight is tied to another cell's"
            elif id(layer) in read_directly:
                found[name] = "MultiheadAttention reads its weight directly"
            elif reason := kind.obstacle(layer):
                found[name] = reason
    return found


def tensors(net: nn.Cell) -> dict[str, Tensor]:
    """Every parameter and buffer that MindSpore knows of."""
    return dict(net.parameters_and_names()) | dict(net.named_buffers())


def unregistered_tensors(net: nn.Cell) -> dict[str, Tensor]:
    """Those that it does not know of, because they or their cells stand in a plain list, tuple or dict."""
    cells = layers(net)
    seen = {id(one) for one in (*cells.values(), *tensors(net).values())}
    found: dict[str, Tensor] = {}

    def visit(name: str, value: Any) -> None:
        if not isinstance(value, Parameter | nn.Cell | list | tuple | dict) or id(value) in seen:
            return
        seen.add(id(value))
        if isinstance(value, Parameter):
            found[name] = value
        elif not isinstance(value, nn.Cell):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                visit(join(name, str(key)), item)
        elif all(cell is not net for _, cell in walk(value)):  # Not a link back to the network's parent.
            found.update({join(name, key): one for key, one in value._buffers.items() if one is not None})
            visit_attributes(name, value)

    def visit_attributes(name: str, cell: nn.Cell) -> None:
        own = {key: value for key, value in vars(cell).items() if key not in _CELL_BOOKKEEPING}
        for key, value in (cell._params | cell._cells | own).items():
            visit(join(name, key), value)

    for name, cell in cells.items():
        visit_attributes(name, cell)
    return {name: tensor for name, tensor in found.items() if REPLACED not in vars(tensor)}
