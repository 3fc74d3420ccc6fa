"""Writes a safetensors file, a tensor at a time, so that it appears whole or not at all.

The library's own writer needs every tensor in memory, and makes a temporary file that we could not clean up.
"""

import json
import os
import secrets
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

from mindspore import Tensor

from ms_ops._core import option
from ms_ops._core.shape import Spec
from ms_ops._runtime.tensors import OPAQUE_TYPES, to_stored

_KINDS = {"bfloat": "BF", "float": "F", "uint": "U", "int": "I", "bool": "BOOL", "complex": "C"}
# A file name has at most 255 bytes, and the temporary one adds to it.
_NAME_BYTES_KEPT = 200


def stored_spec(tensor: Tensor) -> Spec:
    name = option.dtype_name(tensor.dtype)
    return Spec("uint8" if name in OPAQUE_TYPES else name, tuple(tensor.shape))


def _write(file: BinaryIO, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    widest_first = sorted(tensors, key=lambda name: -tensors[name].itemsize)  # So that each is aligned.
    header: dict[str, object] = {"__metadata__": metadata}
    end = 0
    for name in widest_first:
        dtype, shape = stored_spec(tensors[name])
        kind = dtype.rstrip("0123456789")
        if kind not in _KINDS or dtype == "complex128":
            raise TypeError(f"save: {name} has dtype {dtype}, which a safetensors file cannot hold")
        start, end = end, end + tensors[name].size * tensors[name].itemsize
        header[name] = {
            "dtype": dtype.replace(kind, _KINDS[kind]),
            "shape": shape,
            "data_offsets": [start, end],
        }
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    file.write(len(text).to_bytes(8, "little") + text)
    for name in widest_first:
        file.write(to_stored(tensors[name]).reshape(-1).view("uint8").data)
    file.flush()
    os.fsync(file.fileno())


def _open_unnamed(folder: Path) -> int | None:
    """A file that vanishes if the process is killed. None on a file system without them, such as NFS."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666) if os.path.isdir("/proc/self/fd") else None
    except OSError:
        return None


def write_atomically(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    if path.is_dir():
        raise IsADirectoryError(f"save: {path} is a folder; it must be a file")
    if path.exists() and not path.is_file():
        raise OSError(f"save: {path} is a pipe, a socket or a device; it must be a regular file")
    path = path.resolve()
    if not path.parent.is_dir():
        raise FileNotFoundError(f"save: the folder {path.parent} does not exist")
    stem = os.fsencode(path.name)[:_NAME_BYTES_KEPT].decode(errors="ignore")
    partial = path.with_name(f".{stem}.{secrets.token_hex(4)}.partial")
    try:
        unnamed = _open_unnamed(path.parent)
        with open(partial, "xb") if unnamed is None else open(unnamed, "wb") as file:
            if path.exists():
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            _write(file, tensors, metadata)
            if unnamed is not None:
                # Given a descriptor for either folder, os.link follows the link in /proc.
                os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
        partial.replace(path)
    except OSError as error:
        raise type(error)(error.errno, f"save: cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)
