"""Layers built on the operators."""

from ms_ops.nn._dense import QuantDense
from ms_ops.nn._experts import Experts
from ms_ops.nn._hyper_connection import HyperConnection
from ms_ops.nn._join import join
from ms_ops.nn._kv_cache import QuantKVCache
from ms_ops.nn._parameters import StateParameter
from ms_ops.nn._shared_input import SharedInput

__all__ = [
    "Experts",
    "HyperConnection",
    "QuantDense",
    "QuantKVCache",
    "SharedInput",
    "StateParameter",
    "join",
]
