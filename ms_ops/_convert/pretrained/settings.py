"""Reads a folder's JSON files, whose keys and words may be in any letter case."""

import json
from pathlib import Path
from typing import Any, NoReturn

from ms_ops._convert.tensor_file import refuse_lfs_pointer

_MOST_JSON_MIB = 256
_KIND_NAMES = {
    int: "a whole number",
    bool: "true or false",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def read_json(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise ValueError(f"{path} is not a file, or is a link to nothing")
    if path.stat().st_size > _MOST_JSON_MIB * 2**20:
        raise ValueError(f"{path} is larger than {_MOST_JSON_MIB} MiB")
    refuse_lfs_pointer(path)
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(content, dict):
        raise ValueError(f"{path} must hold a JSON object")
    return content


class Settings:
    """JSON objects that describe one thing, by the file that each is from. They must not disagree."""

    def __init__(self, sources: dict[Path, dict[str, Any]]) -> None:
        self.sources = {
            path: {key.lower(): value for key, value in values.items() if value is not None}
            for path, values in sources.items()
            if values
        }

    def __bool__(self) -> bool:
        return bool(self.sources)

    def __str__(self) -> str:
        return " and ".join(map(str, self.sources))

    def get(self, kind: type, *keys: str, default: Any = None) -> Any:
        """The value of a setting that has these names. A string comes in lower case."""
        found = [(path, key, one[key]) for path, one in self.sources.items() for key in keys if key in one]
        for path, key, value in found:
            if type(value) is not kind:
                raise ValueError(f"{key} is {value!r} in {path}; it must be {_KIND_NAMES[kind]}")
        values = [value.lower() if kind is str else value for _, _, value in found]
        if any(value != values[0] for value in values):
            said = ", and ".join(f"{key} is {value!r} in {path}" for path, key, value in found)
            raise ValueError(f"the settings disagree: {said}")
        return values[0] if values else default

    def need(self, kind: type, *keys: str) -> Any:
        if (value := self.get(kind, *keys)) is None:
            raise ValueError(f"{self} lacks the setting {keys[0]!r}")
        return value

    def section(self, *keys: str) -> "Settings":
        sources = ((path, Settings({path: one}).get(dict, *keys)) for path, one in self.sources.items())
        return Settings(dict(sources))

    def overridden(self, changes: dict[str, Any]) -> "Settings":
        return Settings({path: values | changes for path, values in self.sources.items()})

    def refuse(self, variant: str, supported: str = "") -> NoReturn:
        raise ValueError(
            f"{self} asks for {variant}, which ms_ops cannot run" + (supported and f"; it reads {supported}")
        )
