"""Reads and writes safetensors files a tensor at a time, with checksums.

The library's reader maps the file, so that all that was read stays resident. Its writer needs every tensor in
memory, and makes a temporary file that we could not clean up.
"""

import json
import math
import os
import secrets
import stat
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

import ml_dtypes  # noqa: F401  It teaches NumPy the names of bfloat16 and float8.
import numpy as np
import safetensors
from mindspore import Tensor

from ms_ops._core import option
from ms_ops._core.shape import Shape, Spec
from ms_ops._runtime.tensors import OPAQUE_TYPES

NamedArrays = Iterable[tuple[str, np.ndarray]]

CHECKSUMS = "checksums"
_METADATA = "__metadata__"
_CODES = {"bool": "BOOL", "bfloat16": "BF16", "complex64": "C64"}
_CODES |= {"float8_e4m3fn": "F8_E4M3", "float8_e5m2": "F8_E5M2", "float8_e8m0fnu": "F8_E8M0"}
_CODES |= {f"float{bits}": f"F{bits}" for bits in (16, 32, 64)}
_CODES |= {
    f"{kind}{bits}": f"{kind[0].upper()}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)
}
_DTYPES = {code: dtype for dtype, code in _CODES.items()}
_LFS_POINTER = b"version https://git-lfs"
# A file name has at most 255 bytes, and the temporary one adds to it.
_NAME_BYTES_KEPT = 200


def _bytes_of(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1).view(np.uint8)


def _checksum(data: bytes | np.ndarray) -> str:
    return f"{zlib.crc32(data):08x}"  # type: ignore[arg-type]


def _metadata_checksum(metadata: dict[str, str]) -> str:
    return _checksum("".join(metadata[key] for key in sorted(metadata) if key != CHECKSUMS).encode())


class Stored(NamedTuple):
    """A tensor in a file."""

    path: Path
    name: str
    dtype: str
    shape: Shape
    start: int
    size: int  # In bytes.
    checksum: str | None

    def __str__(self) -> str:
        return f"{self.name} in {self.path}"

    def read(self) -> np.ndarray:
        if self.dtype not in _CODES:
            raise ValueError(f"{self} has dtype {self.dtype}, which ms_ops cannot read")
        array = np.empty(self.shape, self.dtype)
        with self.path.open("rb") as file:
            file.seek(self.start)
            if file.readinto(_bytes_of(array).data) != self.size:
                raise ValueError(f"{self.path} is truncated: it ends inside {self.name}")
        if self.checksum is not None and self.checksum != _checksum(_bytes_of(array)):
            raise ValueError(f"{self} is damaged: it does not match its checksum")
        return array


def refuse_lfs_pointer(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise ValueError(f"{path} is a Git LFS pointer, and not the file itself; run `git lfs pull`")


class TensorFile:
    """A file's header."""

    def __init__(self, path: Path) -> None:
        refuse_lfs_pointer(path)
        try:
            with safetensors.safe_open(path, "numpy") as checked:
                self.path, self.metadata = path, checked.metadata() or {}
        except safetensors.SafetensorError as error:
            raise ValueError(f"{path} is truncated, or is not a safetensors file: {error}") from error
        with path.open("rb") as file:
            header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            base = file.tell()
        self._checksums = self._read_checksums()
        self.tensors = {}
        for name, entry in header.items():
            if name != _METADATA:
                dtype, (start, end) = _DTYPES.get(entry["dtype"], entry["dtype"]), entry["data_offsets"]
                checksum = None if self._checksums is None else self._checksums.get(name, "none")
                self.tensors[name] = Stored(
                    path, name, dtype, tuple(entry["shape"]), base + start, end - start, checksum
                )

    def _read_checksums(self) -> dict[str, str] | None:
        if self.metadata.get("format") != "ms_ops" or CHECKSUMS not in self.metadata:
            return None
        try:
            return {name: str(value) for name, value in json.loads(self.metadata[CHECKSUMS]).items()}
        except (AttributeError, ValueError) as error:
            raise ValueError(f"the metadata of {self.path} is damaged: {error!r}") from error

    def check_metadata(self) -> None:
        if self._checksums is not None and self._checksums.get(_METADATA) != _metadata_checksum(
            self.metadata
        ):
            raise ValueError(f"the metadata of {self.path} is damaged: it does not match its checksum")


def stored_spec(tensor: Tensor) -> Spec:
    name = option.dtype_name(tensor.dtype)
    return Spec("uint8" if name in OPAQUE_TYPES else name, tuple(tensor.shape))


def _write(
    file: BinaryIO,
    specs: dict[str, Spec],
    arrays: NamedArrays,
    metadata: Callable[[], dict[str, str]],
    room: int,
) -> None:
    for name, (dtype, _) in specs.items():
        if dtype not in _CODES:
            raise TypeError(f"save: {name} has dtype {dtype}, which a safetensors file cannot hold")
    widths = {name: np.dtype(spec.dtype).itemsize for name, spec in specs.items()}
    places, end = {}, 0
    for name in sorted(specs, key=lambda name: -widths[name]):  # So that each is aligned.
        start, end = end, end + math.prod(specs[name].shape) * widths[name]
        places[name] = start, end
    checksums = dict.fromkeys(specs, _checksum(b""))

    def header() -> bytes:
        known = metadata()
        known[CHECKSUMS] = json.dumps(checksums | {_METADATA: _metadata_checksum(known)})
        entries = {
            name: {"dtype": _CODES[dtype], "shape": shape, "data_offsets": places[name]}
            for name, (dtype, shape) in specs.items()
        }
        return json.dumps({_METADATA: known} | entries).encode()

    # The header is written last. F16 may have become BF16 by then.
    length = len(header()) + room + sum(spec.dtype == "float16" for spec in specs.values())
    length += -length % 8
    for name, array in arrays:
        file.seek(8 + length + places[name][0])
        file.write(_bytes_of(array).data)
        specs[name], checksums[name] = Spec(array.dtype.name, array.shape), _checksum(_bytes_of(array))
        del array  # Before the next is made.
    text = header()
    assert len(text) <= length
    file.seek(0)
    file.write(length.to_bytes(8, "little") + text.ljust(length))
    file.flush()
    os.fsync(file.fileno())


def _open_unnamed(folder: Path) -> int | None:
    """A file that vanishes if the process is killed. None on a file system without them, such as NFS."""
    try:
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666) if os.path.isdir("/proc/self/fd") else None
    except OSError:
        return None


def write_atomically(
    path: Path,
    specs: Mapping[str, Spec],
    arrays: NamedArrays,
    metadata: Callable[[], dict[str, str]],
    room: int = 0,
) -> None:
    """`arrays` may come in any order, and in another dtype of the same width than `specs` says.

    `metadata` is asked before and after them, and may grow by `room` bytes.
    """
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
            _write(file, dict(specs), arrays, metadata, room)
            if unnamed is not None:
                # Given a descriptor for either folder, os.link follows the link in /proc.
                os.link(f"/proc/self/fd/{unnamed}", partial, src_dir_fd=unnamed)
        partial.replace(path)
    except OSError as error:
        raise type(error)(error.errno, f"save: cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)
