"""Quantizes a float model folder into another folder, a tensor at a time and without a network."""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ms_ops._convert.file_format import FORMAT, Description, Entry
from ms_ops._convert.pretrained import names, weights
from ms_ops._convert.pretrained.contents import Contents
from ms_ops._convert.pretrained.settings import read_json
from ms_ops._convert.pretrained.shards import visible
from ms_ops._convert.report import Note
from ms_ops._convert.tensor_file import NamedArrays, write_atomically
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Spec
from ms_ops.nn._scheme import Scheme

_WEIGHT_SUFFIXES = (
    ".safetensors",
    ".bin",
    ".pt",
    ".pth",
    ".ckpt",
    ".gguf",
    ".onnx",
    ".h5",
    ".msgpack",
    ".ot",
    ".tflite",
)
_NOTE_BYTES = 64  # What a layer's error adds to the header, once it is known.


def _is_under(layer: str, pattern: str) -> bool:
    steps = layer.split(".")
    return any(fnmatchcase(".".join(steps[: count + 1]), pattern) for count in range(len(steps)))


def choose(contents: Contents, scheme: Scheme, skip: Sequence[str]) -> Description:
    """Which matrices are quantized, and how. It goes by their names."""
    matrices = {
        name.removesuffix(".weight"): one
        for name, one in contents.tensors.items()
        if name.endswith(".weight") and len(one.shape) == 2 and one.size and one.dtype in FLOATS
    }
    for pattern in skip:
        if not any(_is_under(name, pattern) for name in contents.tensors):
            raise ValueError(
                f"--skip {pattern!r} matches nothing; the first layers are {', '.join(list(matrices)[:4])}"
            )
    reasons = {name: "it is a router" for name in matrices if names.is_router(name)}
    reasons |= {
        name: f"it matches {pattern!r}" for pattern in skip for name in matrices if _is_under(name, pattern)
    }
    heads = list(filter(names.is_head, matrices))
    tied = [
        name
        for name in matrices
        if names.is_table(name) and any(matrices[one].shape == matrices[name].shape for one in heads)
    ]
    tied = tied + heads if tied and contents.config.get(bool, "tie_word_embeddings", default=True) else []
    if kept := next((name for name in tied if name in reasons), None):
        reasons = {name: f"its weight is tied to that of {kept!r}" for name in tied} | reasons

    layers = {}
    for name, tensor in matrices.items():
        if name not in reasons:
            own = scheme
            if names.is_table(name) or name in heads:
                own = scheme.with_8_bit_weights(
                    16 if names.is_table(name) or name in tied else scheme.input_bits
                )
            transposed = names.is_transposed(name, contents.config.get(str, "model_type"))
            layers[name] = Entry(own, tensor.shape[::-1] if transposed else tensor.shape, transposed)
    if not layers:
        raise ValueError("there is no matrix to quantize")
    return Description(layers, {name: Note(skipped=reasons.get(name)) for name in matrices})


def check_target(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir()) or os.path.ismount(out)):
        raise FileExistsError(f"{out} exists; name a new or empty folder, which is not a mount point")
    if not out.resolve().parent.is_dir():
        raise FileNotFoundError(f"the folder {out.resolve().parent} does not exist")


def _write_weights(
    path: Path, contents: Contents, chosen: Description, advance: Callable[[int], object]
) -> None:
    quantized = {f"{name}.weight": name for name in chosen.layers}
    specs = {
        name: Spec(one.dtype, one.shape) for name, one in contents.tensors.items() if name not in quantized
    }
    for name, (scheme, shape, _) in chosen.layers.items():
        for part, spec in scheme.layout(shape).items():
            if f"{name}.{part}" in contents.tensors:
                raise ValueError(f"layer {name} has a tensor {part!r} of its own; leave it float with --skip")
            specs[f"{name}.{part}"] = spec

    def arrays() -> NamedArrays:
        for name, tensor in contents.tensors.items():
            if layer := quantized.get(name):
                scheme, _, transposed = chosen.layers[layer]
                parts, chosen.notes[layer] = weights.encoded(tensor, scheme, bool(transposed))
                yield from ((f"{layer}.{part}", parts.pop(part)) for part in list(parts))
            else:
                yield name, tensor.read()
            advance(tensor.size)

    write_atomically(path, specs, arrays(), chosen.metadata, _NOTE_BYTES * len(chosen.layers))


def _copy_the_rest(folder: Path, target: Path) -> None:
    """The tokenizer, the licence and the like. The config gets a mark that the weights are not floats."""
    for path in visible(folder, "*"):
        if path.name == "config.json":
            config = read_json(path) | {"quantization_config": {"quant_method": FORMAT}}
            (target / path.name).write_text(json.dumps(config, indent=2) + "\n")
        elif path.is_file() and not path.name.removesuffix(".index.json").endswith(_WEIGHT_SUFFIXES):
            shutil.copyfile(path, target / path.name)


def write_folder(
    folder: Path, out: Path, contents: Contents, chosen: Description, advance: Callable[[int], object]
) -> None:
    """`out` appears whole or not at all. `advance` is told the bytes of each tensor that is done."""
    out = out.resolve()
    partial = out.with_name(f".ms-ops.{secrets.token_hex(4)}.partial")
    file = partial.with_suffix(".safetensors")
    try:
        # This takes nearly all the time, and leaves nothing behind even if the process is killed.
        _write_weights(file, contents, chosen, advance)
        partial.mkdir()
        file.rename(partial / "model.safetensors")
        _copy_the_rest(folder, partial)
        partial.rename(out)
    finally:
        file.unlink(missing_ok=True)
        shutil.rmtree(partial, ignore_errors=True)
