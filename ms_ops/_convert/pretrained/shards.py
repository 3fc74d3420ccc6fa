"""Finds the safetensors files of a folder, and the tensors in them."""

import re
from pathlib import Path

from ms_ops._convert.pretrained.settings import read_json
from ms_ops._convert.tensor_file import Stored, TensorFile

_NUMBERED = re.compile(r"(.*)-(\d{5})-of-(\d{5})\.safetensors")


def _from_index(index: Path) -> list[TensorFile]:
    places = read_json(index).get("weight_map")
    if not isinstance(places, dict) or not all(isinstance(one, str) for one in places.values()):
        raise ValueError(f"{index} has no weight_map from tensor names to file names")
    files = {}
    for name in sorted(set(places.values())):
        if Path(name).name != name or name in ("", ".."):
            raise ValueError(f"{index} names the file {name!r}, which is outside its folder")
        files[name] = _open(index.with_name(name))
    for tensor, name in places.items():
        if tensor not in files[name].tensors:
            raise ValueError(f"{files[name].path} lacks {tensor}, which {index.name} says that it holds")
    return list(files.values())


def _open(path: Path) -> TensorFile:
    if not path.is_file():
        raise ValueError(
            f"the shard {path} is missing" + (": it is a link to nothing" if path.is_symlink() else "")
        )
    return TensorFile(path)


def _with_siblings(paths: list[Path]) -> list[Path]:
    """Also the shards that the names of these imply."""
    numbered = {(match[1], match[3]) for path in paths if (match := _NUMBERED.fullmatch(path.name))}
    found = set(paths)
    for stem, count in numbered:
        first = 0 if paths[0].with_name(f"{stem}-00000-of-{count}.safetensors") in found else 1
        names = (f"{stem}-{place:05}-of-{count}.safetensors" for place in range(first, first + int(count)))
        found.update(map(paths[0].with_name, names))
    return sorted(found)


def visible(folder: Path, pattern: str) -> list[Path]:
    """Without the `._` files that macOS leaves beside each."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


def open_shards(folder: Path, stem: str) -> list[TensorFile]:
    """The files whose names match `stem` come first: a folder may also hold an adapter, or another copy."""
    if (whole := folder / f"{stem}.safetensors").exists():
        return [_open(whole)]
    for pattern in (f"{stem}*.safetensors", "*.safetensors"):
        if len(indexes := visible(folder, f"{pattern}.index.json")) > 1:
            raise ValueError(f"{folder} holds several models: {', '.join(one.name for one in indexes)}")
        if indexes:
            return _from_index(indexes[0])
        if paths := visible(folder, pattern):
            return list(map(_open, _with_siblings(paths)))
    pickles = [path.name for suffix in ("bin", "pt", "pth", "npy") for path in visible(folder, f"*.{suffix}")]
    raise ValueError(
        f"{folder} holds no safetensors file"
        + (f"; {pickles[0]} is a pickle, which could run code" if pickles else "")
    )


def tensors_of(files: list[TensorFile]) -> dict[str, Stored]:
    tensors: dict[str, Stored] = {}
    for file in files:
        for name, tensor in file.tensors.items():
            if tensors.setdefault(name, tensor) is not tensor:
                raise ValueError(f"{name} is in both {tensors[name].path} and {file.path}")
    return tensors
