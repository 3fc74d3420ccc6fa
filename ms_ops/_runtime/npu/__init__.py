"""The route to an NPU: from `ops.Custom` through aclnn to the vendor package."""

from ms_ops._runtime.npu.primitive import bind
from ms_ops._runtime.npu.vendor import chip, register

__all__ = ["bind", "chip", "register"]
