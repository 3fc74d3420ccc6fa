"""Registers other libraries' layers, once the user has imported them. Nothing here imports a library."""

import sys
from collections.abc import Callable
from types import ModuleType

from ms_ops._convert.libraries import mindformers, mindone
from ms_ops.nn._registered import KINDS

# By a float type's full name, what registers it, given the type and its module.
_REGISTRARS: dict[str, Callable[[type, ModuleType], None]] = mindone.REGISTRARS | mindformers.REGISTRARS


def register_if_known(layer_type: type) -> None:
    """A registration by the user goes first."""
    registrar = _REGISTRARS.get(f"{layer_type.__module__}.{layer_type.__qualname__}")
    if registrar and layer_type not in KINDS:
        registrar(layer_type, sys.modules[layer_type.__module__])
