"""The layers of mindone 0.5."""

from types import ModuleType
from typing import Any

from mindspore import Tensor

from ms_ops.nn._registered import register_layer


def _conv1d(self: Any, x: Tensor) -> Tensor:
    return self.multiply(x, self.bias)


def _register_conv1d(layer_type: type, module: ModuleType) -> None:
    register_layer(layer_type, _conv1d, transposed=True)


REGISTRARS = {"mindone.transformers.mindspore_utils.Conv1D": _register_conv1d}
