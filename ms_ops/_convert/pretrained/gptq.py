"""GPTQ, versions 1 and 2: unsigned codes packed along K, and zero points packed along N."""

import numpy as np

from ms_ops._convert.file_format import Entry
from ms_ops._convert.pretrained import coded
from ms_ops._convert.pretrained.coded import Coded, Parts
from ms_ops._convert.pretrained.settings import Settings
from ms_ops._convert.tensor_file import Stored
from ms_ops._core.dtypes import FLOATS
from ms_ops.nn._scheme import Arrays


def layers(settings: Settings, tensors: dict[str, Stored]) -> dict[str, Coded]:
    version = settings.get(str, "checkpoint_format", "format", default="gptq")
    if settings.get(bool, "is_marlin_format"):
        version = "marlin"
    if version not in ("gptq", "gptq_v2"):
        settings.refuse(f"the GPTQ format {version!r}", "'gptq' and 'gptq_v2'")
    if (word := settings.get(str, "pack_dtype", default="int32")) != "int32":
        settings.refuse(f"GPTQ packed in {word}", "int32")
    if rotation := settings.get(str, "rotation"):
        settings.refuse(f"the rotation {rotation!r}")
    return {
        name: _layer(Parts(name, tensors, settings), _settings_of(name, settings), version == "gptq")
        for name in coded.layers_with("qweight", tensors)
    }


def _settings_of(name: str, settings: Settings) -> Settings:
    """The first pattern of `dynamic` that matches a layer changes its settings."""
    for pattern, changes in settings.get(dict, "dynamic", default={}).items():
        if not pattern.startswith("-:") and coded.matches(pattern.removeprefix("+:"), name, settings):
            return settings.overridden(changes if isinstance(changes, dict) else {})
    return settings


def _layer(parts: Parts, settings: Settings, is_v1: bool) -> Coded:
    bits = settings.need(int, "bits")
    if bits not in (4, 8):
        settings.refuse(f"{bits}-bit GPTQ", "4 and 8 bits")
    qweight = parts.take("qweight", ("int32",), (-1, -1))
    depth, channels = qweight.shape[0] * 32 // bits, qweight.shape[1]
    g_idx = parts.take_if_there("g_idx", ("int32", "int64"), (depth,))
    if g_idx is None and settings.get(bool, "desc_act") and not settings.get(bool, "static_groups"):
        parts.contradict(f"desc_act is true, and the files lack {parts.layer}.g_idx")
    scheme = coded.scheme_for(bits, 16, settings.get(int, "group_size", default=-1), depth)
    _, group_size, groups = scheme.groups(depth)
    scales = parts.take("scales", FLOATS, (groups, channels))
    qzeros = parts.take("qzeros", ("int32",), (groups, -(-channels * bits // 32)))
    order = coded.column_order(g_idx, group_size, groups)
    entry = Entry(scheme._replace(reordered=order is not None), (channels, depth))

    def read() -> Arrays:
        words = qzeros.read()
        # Version 1 stores each zero point less one. GPTQModel subtracts from whole words, so a 0 borrows.
        borrows = is_v1 and "gptqmodel" in str(settings.get(dict, "meta")).lower()
        if borrows:
            words += 0x11111111 if bits == 4 else 0x01010101
        zeros = coded.unpacked(coded.signed(words, bits), bits)[:, :channels].astype(np.int16)
        if is_v1 and not borrows:
            half = 2 ** (bits - 1)
            zeros = (zeros + 1 + half) % (2 * half) - half
        if settings.get(bool, "sym") and zeros.any():
            parts.contradict(
                f"sym is true, and {qzeros} is not symmetric in version {1 if is_v1 else 2} of GPTQ"
            )
        codes = coded.signed(qweight.read().T, bits)
        return coded.held(entry, codes, coded.finite(scales).T, (-zeros.T).astype(np.float32), order)

    return Coded(entry, parts.taken, read)
