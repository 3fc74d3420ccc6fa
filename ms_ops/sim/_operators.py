"""Runs, tiles or times an operator by its op type, on NumPy arrays or bare shapes, without MindSpore.

`inputs` and `attributes` are in the OpDef's order; attributes may also be a mapping by name. `project` is a
folder with op_host/ and op_kernel/, ours by default. `timing` holds the timing model's options.
"""

import ctypes
import operator
from collections.abc import Mapping, Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_void_p
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ms_ops._core import chips
from ms_ops._core.dtypes import NUMPY_TYPES
from ms_ops._core.shape import Spec
from ms_ops._core.sources import root

from . import _runtime
from ._build import targets
from ._results import Launch


class Encoded(NamedTuple):
    """The bytes of a tensor whose dtype NumPy lacks: "int4" or "hifloat8"."""

    data: np.ndarray
    dtype: str


Input = np.ndarray | Encoded | Spec
Attributes = Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class OpDef:
    type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, str]  # Each one's dtype: "bool", "int64" or "float32".
    rows: dict[str, list[tuple[str, ...]]]  # By chip family: the dtypes of the inputs, then of the outputs.
    auto_contiguous: bool
    compiled_rows: dict[str, list[tuple[str, ...]]]  # Those that CANN compiles a kernel for.
    updated: tuple[str, ...] = ()  # The inputs that it writes in place.


@dataclass(frozen=True)
class Tiling:
    """`block_dim` is 0 if every output is empty: CANN then launches nothing."""

    outputs: tuple[Spec, ...]
    tiling_key: int
    block_dim: int
    workspace_bytes: int
    data: bytes


class Result(NamedTuple):
    outputs: tuple[np.ndarray, ...]  # int4 and hifloat8 come as uint8.
    launch: Launch | None  # None if every output is empty.


def op_types(project: Path | None = None) -> list[str]:
    return list(targets.host_sources(project or root()))


@cache
def op_def(op_type: str, project: Path | None = None) -> OpDef:
    answer = _runtime.ask("MsOpsSimDescribeOperator", _spell(project), op_type.encode())
    tensors, input_count = tuple(answer["tensors"]), answer["input_count"]
    attributes = {attribute["name"]: attribute["dtype"] for attribute in answer["attributes"]}
    rows = {config["family"]: list(map(tuple, config["rows"])) for config in answer["configs"]}
    compiled = {one["family"]: list(dict.fromkeys(map(tuple, one["compiled"]))) for one in answer["configs"]}
    inputs, outputs = tensors[:input_count], tensors[input_count:]
    updated = tuple(inputs[index] for index in answer["updated"])
    return OpDef(op_type, inputs, outputs, attributes, rows, answer["auto_contiguous"], compiled, updated)


def tile(
    op_type: str,
    chip: str,
    inputs: Sequence[Input],
    attributes: Attributes = (),
    *,
    project: Path | None = None,
) -> Tiling:
    """Runs inference and tiling alone. No kernel is compiled."""
    call = _call(op_type, project, _arguments(op_type, project, inputs, attributes))
    answer = _runtime.ask("MsOpsSimPlanOperator", call, chips.find(chip).soc.encode())
    outputs = tuple(Spec(one["dtype"], tuple(one["shape"])) for one in answer["tensors"][len(inputs) :])
    return Tiling(
        outputs, answer["tiling_key"], answer["block_dim"], answer["workspace_bytes"], bytes(answer["data"])
    )


def run(
    op_type: str,
    chip: str,
    inputs: Sequence[np.ndarray | Encoded],
    attributes: Attributes = (),
    *,
    project: Path | None = None,
    timing: str | None = "",
) -> Result:
    """Runs the kernel with every check on."""
    if any(isinstance(given, Spec) for given in inputs):
        raise TypeError(f"{op_type}: run() needs every input's data; time() takes bare shapes")
    specs = tile(op_type, chip, inputs, attributes, project=project).outputs
    outputs = [Encoded(np.empty(spec.shape, _storage_of(spec.dtype)), spec.dtype) for spec in specs]
    call = _call(op_type, project, [*_arguments(op_type, project, inputs, attributes), *outputs])
    launch = _launch(call, _runtime.options(chips.find(chip), timing))
    return Result(tuple(output.data for output in outputs), launch)


def time(
    op_type: str,
    chip: str,
    inputs: Sequence[Input],
    attributes: Attributes = (),
    *,
    project: Path | None = None,
    timing: str | None = "",
    keep_trace: bool = False,
) -> Launch:
    """Times the kernel without computing or checking. Give data only for inputs that steer it."""
    call = _call(op_type, project, _arguments(op_type, project, inputs, attributes))
    launch = _launch(call, _runtime.options(chips.find(chip), timing, trace_only=True, keep_trace=keep_trace))
    if launch is None:
        raise ValueError(f"{op_type}: every output is empty, so there is no launch to time")
    return launch


def _launch(call: object, options: object) -> Launch | None:
    record = _runtime.ask("MsOpsSimLaunchOperator", call, options)["launch"]
    return _runtime.to_launch(record) if record else None


def _spell(project: Path | None) -> bytes:
    return bytes(Path(project).resolve() if project else root())


def _storage_of(dtype: str) -> np.dtype:
    return np.dtype(np.uint8 if dtype == "int4" else NUMPY_TYPES.get(dtype, dtype))


def _with_dtype(given: Input) -> Encoded | Spec:
    if isinstance(given, Spec):
        return given
    data, dtype = given if isinstance(given, Encoded) else (given, np.asarray(given).dtype.name)
    data = np.asarray(data, order="C")
    if data.itemsize != _storage_of(dtype).itemsize:
        raise TypeError(f"an array of {data.dtype} cannot hold {dtype}")
    return Encoded(data, dtype)


def _arguments(
    op_type: str, project: Path | None, inputs: Sequence[Input], attributes: Attributes
) -> list[Encoded | Spec]:
    definition = op_def(op_type, project)
    named = (
        attributes
        if isinstance(attributes, Mapping)
        else dict(zip(definition.attributes, attributes, strict=False))
    )
    if len(inputs) != len(definition.inputs):
        raise ValueError(f"{op_type}: got {len(inputs)} inputs; it takes {', '.join(definition.inputs)}")
    if len(attributes) != len(named) or named.keys() != definition.attributes.keys():
        raise ValueError(
            f"{op_type}: got the attributes {attributes}; it takes {list(definition.attributes)}"
        )
    scalars = [
        np.array(operator.index(named[name]) if dtype == "int64" else named[name], dtype)
        for name, dtype in definition.attributes.items()
    ]
    return [_with_dtype(given) for given in (*inputs, *scalars)]


def _call(op_type: str, project: Path | None, arguments: Sequence[Encoded | Spec]) -> object:
    count = len(arguments)
    shapes = [one.shape if isinstance(one, Spec) else one.data.shape for one in arguments]
    extents = [ctypes.cast((c_int64 * len(shape))(*shape), POINTER(c_int64)) for shape in shapes]
    call = _runtime.Call(
        _spell(project),
        op_type.encode(),
        count,
        (c_void_p * count)(*(None if isinstance(one, Spec) else one.data.ctypes.data for one in arguments)),
        (c_int * count)(*map(len, shapes)),
        (POINTER(c_int64) * count)(*extents),
        (c_char_p * count)(*(one.dtype.encode() for one in arguments)),
    )
    call.arrays = arguments, extents  # Keeps the arrays alive for as long as their addresses are in use.
    return ctypes.byref(call)
