"""The format of `ms_ops.save` and `ms-ops quantize`."""

from ms_ops._convert import file_format
from ms_ops._convert.file_format import Entry
from ms_ops._convert.network import join
from ms_ops._convert.pretrained.coded import Coded
from ms_ops._convert.report import Note
from ms_ops._convert.tensor_file import Stored, TensorFile


def layers(file: TensorFile, tensors: dict[str, Stored]) -> dict[str, Coded]:
    entries, notes, _ = file_format.describe(file)
    return {
        name: _layer(name, entry, notes.get(name, Note()), file, tensors)
        for name, entry in entries.items()
        if join(name, "codes") in tensors  # Tied layers have theirs under the first one's name.
    }


def _layer(name: str, entry: Entry, note: Note, file: TensorFile, tensors: dict[str, Stored]) -> Coded:
    scale, parts = tensors.get(join(name, "scale")), {}
    for part, (dtype, shape) in entry.layout(scale.dtype if scale else None).items():
        tensor = tensors.pop(join(name, part), None)
        if tensor is None or (tensor.dtype, tensor.shape) != (dtype, shape):
            raise ValueError(
                f"{file.path} is damaged: it should hold {join(name, part)} as {dtype} {list(shape)}"
            )
        parts[part] = tensor
    return Coded(entry, list(parts.values()), lambda: {part: one.read() for part, one in parts.items()}, note)
