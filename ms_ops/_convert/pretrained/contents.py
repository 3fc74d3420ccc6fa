"""What a model folder holds, in whichever format. Of the tensors it reads little more than the headers."""

from pathlib import Path
from typing import NamedTuple

from ms_ops._convert import file_format
from ms_ops._convert.pretrained import awq, compressed_tensors, gptq, modelslim, own, shards
from ms_ops._convert.pretrained.coded import Coded
from ms_ops._convert.pretrained.settings import Settings, read_json
from ms_ops._convert.tensor_file import Stored, TensorFile

_READERS = {"gptq": gptq.layers, "awq": awq.layers, "compressed-tensors": compressed_tensors.layers}
_SETTINGS_FILES = ("quantize_config.json", "quant_config.json", "quantization_config.json")
_SIGNS_OF_CODES = (".qweight", ".weight_packed", ".weight_scale", ".weight_scale_inv", ".deq_scale")


class Contents(NamedTuple):
    format: str
    config: Settings
    layers: dict[str, Coded]  # The quantized ones.
    tensors: dict[str, Stored]  # All the others.

    @property
    def ties_head(self) -> bool:
        return bool(self.config.get(bool, "tie_word_embeddings"))


def _existing(*paths: Path) -> dict[Path, dict]:
    return {path: read_json(path) for path in paths if path.exists() or path.is_symlink()}


def _method(settings: Settings) -> str:
    """The tools' own files of settings did not name it at first."""
    if settings.get(dict, "config_groups"):
        implied = "compressed-tensors"
    else:
        implied = (
            "gptq"
            if settings.get(int, "w_bit") is None and settings.get(bool, "zero_point") is None
            else "awq"
        )
    return settings.get(str, "quant_method", default=implied).replace("_", "-")


def read_folder(folder: Path) -> Contents:
    if not folder.is_dir():
        raise (NotADirectoryError if folder.exists() else FileNotFoundError)(f"{folder} is not a folder")
    config = Settings(_existing(folder / "config.json"))
    if descriptions := shards.visible(folder, "quant_model_description*.json"):
        if len(descriptions) > 1:
            raise ValueError(f"{folder} holds several models: {', '.join(one.name for one in descriptions)}")
        tensors = shards.tensors_of(shards.open_shards(folder, "quant_model_weight"))
        return _checked(
            Contents("msModelSlim", config, modelslim.layers(descriptions[0], tensors), tensors),
            descriptions[0],
        )

    keys = "quantization_config", "compression_config"
    inner = config.section(*keys) or config.section("text_config").section(*keys)
    settings = Settings(inner.sources | _existing(*(folder / name for name in _SETTINGS_FILES)))
    method = _method(settings) if settings else None
    if method not in (*_READERS, "ms-ops", None):
        settings.refuse(f"the quant_method {method!r}", "GPTQ, AWQ, compressed-tensors and msModelSlim")
    files = shards.open_shards(folder, "model")
    if method == "ms-ops" or files[0].metadata.get("format") == file_format.FORMAT:
        return read_own_file(files[0])._replace(config=config)
    tensors = shards.tensors_of(files)
    if method is None:
        return _checked(Contents("float", config, {}, tensors), folder / "config.json")
    layers = _READERS[method](settings, tensors)
    if not layers:
        raise ValueError(
            f"{settings} contradicts the tensors: it says {method}, and no layer is in that format"
        )
    return _checked(Contents(method, config, layers, tensors), settings)


def read_own_file(file: TensorFile) -> Contents:
    tensors = dict(file.tensors)
    layers = own.layers(file, tensors)
    return Contents(f"ms_ops {file.metadata['version']}", Settings({}), layers, tensors)


def _checked(contents: Contents, settings: object) -> Contents:
    for name, tensor in contents.tensors.items():
        if name.endswith(_SIGNS_OF_CODES):
            raise ValueError(f"{tensor} belongs to a quantized layer, which {settings} does not describe")
    return contents
