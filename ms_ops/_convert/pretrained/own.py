"""The format of `ms_ops.save` and `ms-ops quantize`."""

from ms_ops._convert import file_format
from ms_ops._convert.file_format import Entry
from ms_ops._convert.network import join
from ms_ops._convert.pretrained.coded import Coded
from ms_ops._convert.report import Note
from ms_ops._convert.tensor_file import Stored, TensorFile
from ms_ops._core.dtypes import FLOATS
from ms_ops.nn._scheme import Arrays


def layers(file: TensorFile, tensors: dict[str, Stored]) -> dict[str, Coded]:
    entries, notes, _ = file_format.describe(file)
    return {
        name: _layer(name, entry, notes.get(name, Note()), file, tensors)
        for name, entry in entries.items()
        if join(name, "codes") in tensors  # Tied layers have theirs under the first one's name.
    }


def _layer(name: str, entry: Entry, note: Note, file: TensorFile, tensors: dict[str, Stored]) -> Coded:
    scale, parts = tensors.get(join(name, "scale")), {}
    layout = entry.layout(scale.dtype if scale else None)
    for part, (dtype, shape) in layout.items():
        tensor = tensors.pop(join(name, part), None)
        dtypes = FLOATS if dtype == "float32" else (dtype,)  # The first release could narrow any of them.
        if tensor is None or tensor.dtype not in dtypes or tensor.shape != shape:
            raise ValueError(
                f"{file.path} is damaged: it should hold {join(name, part)} as {dtype} {list(shape)}"
            )
        parts[part] = tensor

    def read() -> Arrays:
        return {part: one.read().astype(layout[part].dtype, copy=False) for part, one in parts.items()}

    return Coded(entry, list(parts.values()), read, note)
