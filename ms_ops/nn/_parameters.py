"""Parameters that MindSpore's casts and checkpoints must treat differently from weights."""

from typing import Any

import numpy as np
from mindspore import Parameter, Tensor

from ms_ops._core.dtypes import MISSING_ON_CHIP
from ms_ops._runtime import binding
from ms_ops._runtime.tensors import from_stored


class FixedTypeParameter(Parameter, Tensor):
    """Keeps its dtype when the network is cast, as by `net.to(dtype=ms.float16)`."""

    def __new__(cls, value: Tensor, name: str | None = None, requires_grad: bool = False) -> Any:
        parameter = Parameter.__new__(Parameter, value)
        parameter.__class__ = cls  # Parameter.__new__ ignores the class that it is asked for.
        return parameter

    def __init__(self, value: Tensor, name: str | None = None, requires_grad: bool = False) -> None:
        super().__init__(value, name, requires_grad)

    @property
    def data(self) -> Tensor:
        return Tensor.data.__get__(self)

    @data.setter
    def data(self, value: Tensor) -> None:
        """`Cell.to` comes here. It may move the parameter to another device."""
        Tensor.data.__set__(self, value if value.dtype == self.dtype else self.to(device=value.device))

    def set_dtype(self, dtype: Any) -> Any:
        return self.dtype

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (Tensor(self), self.name, self.requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> "FixedTypeParameter":
        return type(self)(self, self.name, self.requires_grad)


def lacks_bfloat16() -> bool:
    """Of the chip that launches go to, real or simulated."""
    chip = binding.chip()
    return chip is not None and "bfloat16" in MISSING_ON_CHIP[chip.family]


class ScaleParameter(FixedTypeParameter):
    """A weight's scales or offsets. They take the dtype that a checkpoint has them in."""

    @staticmethod
    def value_for(array: np.ndarray) -> Tensor:
        if array.dtype.name != "bfloat16":
            return Tensor.from_numpy(np.ascontiguousarray(array))
        return from_stored(array.astype(np.float32) if binding.on_ascend() and lacks_bfloat16() else array)


class StateParameter(FixedTypeParameter):
    """A parameter that holds run-time state, such as a KV cache. It does not train, and is never saved.

    `ms_ops.save` and `mindspore.save_checkpoint` leave it out, and loading ignores it in a file.
    """

    def __init__(self, value: Tensor, name: str | None = None, requires_grad: bool = False) -> None:
        super().__init__(value, name, requires_grad)
        # The one mark that makes MindSpore's own checkpoints pass over a parameter.
        self.param_info.is_pipeline_shared_param = True
