"""AWQ in its GEMM layout: unsigned 4-bit codes and zero points, both packed along N."""

import numpy as np

from ms_ops._convert.file_format import Entry
from ms_ops._convert.pretrained import coded
from ms_ops._convert.pretrained.coded import Coded, Parts
from ms_ops._convert.pretrained.settings import Settings
from ms_ops._convert.tensor_file import Stored
from ms_ops._core.dtypes import FLOATS
from ms_ops.nn._scheme import Arrays

# Where each of a word's eight output channels starts, in bits.
_SHIFTS = 4 * np.array([0, 4, 1, 5, 2, 6, 3, 7], np.int32)


def layers(settings: Settings, tensors: dict[str, Stored]) -> dict[str, Coded]:
    if (version := settings.get(str, "version", "checkpoint_format", "format", default="gemm")) != "gemm":
        settings.refuse(f"the AWQ layout {version!r}", "'gemm'")
    if (bits := settings.get(int, "bits", "w_bit", default=4)) != 4:
        settings.refuse(f"{bits}-bit AWQ", "4 bits")
    group_size = settings.get(int, "group_size", "q_group_size", default=128)
    return {
        name: _layer(Parts(name, tensors, settings), group_size)
        for name in coded.layers_with("qweight", tensors)
    }


def _by_channel(words: np.ndarray) -> np.ndarray:
    """From `[rows, N / 8]` to signed `[N, rows]`."""
    fields = np.ascontiguousarray(words.T)[:, None] >> _SHIFTS[:, None]
    return (fields.astype(np.int8) & 15).reshape(-1, len(words)) - 8


def _layer(parts: Parts, group_size: int) -> Coded:
    qweight = parts.take("qweight", ("int32",), (-1, -1))
    depth, channels = qweight.shape[0], qweight.shape[1] * 8
    entry = Entry(coded.scheme_for(4, 16, group_size, depth), (channels, depth))
    groups = entry.scheme.groups(depth)[2]
    scales = parts.take("scales", FLOATS, (groups, channels))
    qzeros = parts.take("qzeros", ("int32",), (groups, channels // 8))

    def read() -> Arrays:
        words = qweight.read()
        codes = coded.packed_by_rows(
            entry, lambda rows: _by_channel(words[:, rows.start // 8 : rows.stop // 8])
        )
        return coded.held(
            entry, codes, coded.finite(scales).T, (-_by_channel(qzeros.read())).astype(np.float32)
        )

    return Coded(entry, parts.taken, read)
