"""The route to an NPU: from `ops.Custom` through aclnn to the vendor package."""

from typing import Any


def register() -> None:
    """Tells MindSpore and CANN where the vendor package is."""


def chip() -> Any:
    """The device's chip."""
    return None


def bind(*_: Any) -> Any:
    raise RuntimeError("ms_ops: no vendor package has been built")
