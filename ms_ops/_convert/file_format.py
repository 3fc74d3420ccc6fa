"""What the metadata of an ms_ops checkpoint says. docs/checkpoints.md has the format."""

import json
from typing import Any, NamedTuple

from ms_ops._convert.report import Note
from ms_ops._convert.tensor_file import CHECKSUMS, TensorFile
from ms_ops._core.dtypes import FLOATS
from ms_ops._core.shape import Shape, Spec
from ms_ops.nn._quantized import SCALES
from ms_ops.nn._scheme import VARIATIONS, Scheme

FORMAT = "ms_ops"
VERSION = 2


class Entry(NamedTuple):
    """A quantized layer."""

    scheme: Scheme
    shape: Shape  # [..., N, K]
    # Whether the float weight was taken to be [K, N]. None if a network said so, and it was no guess.
    transposed: bool | None = None

    def layout(self, scale_type: str | None) -> dict[str, Spec]:
        """The layer's tensors, in a file whose `scale` has this dtype."""
        dtype = scale_type if scale_type in FLOATS else "float32"
        layout = self.scheme.layout(self.shape)
        return {name: spec._replace(dtype=dtype) if name in SCALES else spec for name, spec in layout.items()}


class Description(NamedTuple):
    layers: dict[str, Entry]
    notes: dict[str, Note]
    version: int = VERSION

    def metadata(self) -> dict[str, str]:
        layers = {
            name: {"scheme": scheme.name, "group_size": scheme.group_size, "shape": shape}
            | {flag: getattr(scheme, flag) for flag in VARIATIONS}
            | ({} if transposed is None else {"transposed": transposed})
            for name, (scheme, shape, transposed) in self.layers.items()
        }
        notes = {name: note._asdict() for name, note in self.notes.items()}
        texts = {"layers": json.dumps(layers), "notes": json.dumps(notes)}
        return {"format": FORMAT, "version": str(self.version)} | texts


def _entry(saved: dict[str, Any]) -> Entry:
    scheme = Scheme.read("layers", saved["scheme"], saved["group_size"])
    scheme = scheme._replace(**{flag: saved[flag] for flag in VARIATIONS if flag in saved})
    return Entry(scheme, tuple(saved["shape"]), saved.get("transposed"))


def describe(file: TensorFile) -> Description:
    path, metadata = file.path, file.metadata
    version = metadata.get("version", "")
    if metadata.get("format") != FORMAT or not version.isdecimal():
        raise ValueError(f"{path} was not written by ms_ops.save: its metadata names no ms_ops format")
    if int(version) > VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than the {VERSION} that this ms_ops reads; "
            "upgrade ms_ops"
        )
    if int(version) > 1 and CHECKSUMS not in metadata:
        raise ValueError(f"the metadata of {path} is damaged: it has no checksums")
    file.check_metadata()
    try:
        layers = {name: _entry(saved) for name, saved in json.loads(metadata["layers"]).items()}
        notes = {name: Note(**note) for name, note in json.loads(metadata["notes"]).items()}
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"the metadata of {path} is damaged: {error!r}") from error
    return Description(layers, notes, int(version))
