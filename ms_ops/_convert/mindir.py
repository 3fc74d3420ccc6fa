"""Makes `mindspore.load` point a graph at this installation of ms_ops.

An exported graph names our library by its absolute path, which MindSpore opens as it loads the graph.
"""

import contextlib
import functools
import mmap
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from mindspore.train import serialization
from mindspore.train.mind_ir_pb2 import ModelProto

from ms_ops._core import cpu_library
from ms_ops._ops import catalog
from ms_ops._runtime import binding, npu

_MARK = f"/{cpu_library.PATH.name}:".encode()
_ENTRY = re.compile(b"(.*)" + re.escape(_MARK) + rb"(aclnn)?(\w+)", re.DOTALL)


def _attribute_lists(model: Any) -> Iterator[Any]:
    yield from (primitive.attribute for primitive in model.primitives)
    for graph in (model.graph, *model.functions):
        yield from (node.attribute for node in graph.node)


@functools.cache
def _adapter(op_type: str) -> bytes:
    """Builds what MindSpore calls an aclnn function through. It lies in the cache of each machine."""
    operator = next(one for one in catalog.OPERATORS.values() if one.op_type == op_type)
    return npu.bind(operator, None, None, {}).attrs["custom_callback_func"].encode()  # type: ignore[arg-type]


def _relocate(model: Any) -> bool:
    """Tells whether anything changed."""
    known = {one.op_type for one in catalog.OPERATORS.values()}
    changed = False
    for attributes in _attribute_lists(model):
        named = {one.name: one for one in attributes}
        if "func_name" not in named or not (entry := _ENTRY.fullmatch(named["func_name"].s)):
            continue
        op_type, is_for_ascend = entry[3].decode(), bool(entry[2])
        if op_type not in known:
            raise RuntimeError(f"ms_ops: the graph uses {op_type}, which this release lacks; upgrade ms_ops")
        if is_for_ascend != binding.on_ascend():
            device = "Ascend" if is_for_ascend else "the CPU"
            raise RuntimeError(
                f"ms_ops: the graph was exported for {device}; set that device, or export it again"
            )
        cpu_library.load()
        for one in attributes:
            new = one.s.replace(entry[1] + _MARK, bytes(cpu_library.PATH.parent) + _MARK)
            if one.name == "custom_callback_func":
                new = _adapter(op_type)
            if new != one.s:
                one.s, changed = new, True
    return changed


def _uses_our_library(path: Path) -> bool:
    with path.open("rb") as file, contextlib.suppress(ValueError):  # An empty file cannot be mapped.
        with mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
            return content.find(_MARK) >= 0
    return False


def _relocated(content: bytes | None) -> Any:
    """None if MindSpore should read the file as it is, or say what is wrong with it."""
    if not content or _MARK not in content:
        return None
    model = ModelProto()
    try:
        model.ParseFromString(content)
    except DecodeError:
        return None
    return model if _relocate(model) else None


def _load(load: Callable[..., Any], file_name: str, **options: Any) -> Any:
    path, key, mode = Path(file_name), options.get("dec_key"), options.get("dec_mode")
    if decrypt := options.get("decrypt"):

        def decrypt_and_relocate(name: str, *arguments: Any) -> bytes:
            content = decrypt(name, *arguments)
            model = _relocated(content) if Path(name) == path else None
            return content if model is None else model.SerializeToString()

        return load(file_name, **options | {"decrypt": decrypt_and_relocate})
    if key:
        model = _relocated(serialization._decrypt(file_name, key, len(key), mode))
    else:
        model = _relocated(path.read_bytes()) if _uses_our_library(path) else None
    if model is None:
        return load(file_name, **options)
    data_files = {one.external_data.location for one in model.graph.parameter} - {""}
    content, model = model.SerializeToString(), None
    if key:
        content = serialization._encrypt(content, len(content), key, len(key), mode)
    with _folder_with(data_files, path.parent) as folder:
        with tempfile.NamedTemporaryFile(dir=folder, prefix=".", suffix=".mindir") as copy:
            copy.write(content)
            copy.flush()
            del content
            return load(copy.name, **options)


@contextlib.contextmanager
def _folder_with(data_files: set[str], home: Path) -> Iterator[Path]:
    """Where to write the graph. MindSpore needs a large model's parameters below it, and follows no link."""
    if data_files and os.access(home, os.W_OK):
        yield home
        return
    with tempfile.TemporaryDirectory() as folder:
        for name in data_files:
            source, target = (home / name).resolve(), Path(folder, name).resolve()
            if source.is_relative_to(home) and target.is_relative_to(Path(folder).resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        yield Path(folder)


@functools.cache
def register() -> None:
    serialization.load_mindir = functools.partial(_load, serialization.load_mindir)
