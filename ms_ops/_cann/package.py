"""The vendor package: where it is, what it holds, and whether it was built from today's sources."""

from __future__ import annotations

import ctypes
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUNDLED = Path(__file__).resolve().parents[1] / "_vendor"
_STAMP = "ms_ops_build.json"
_LIBRARY = "op_api/lib/libcust_opapi.so"
_OPERATORS = "op_impl/ai_core/tbe"


class PackageError(RuntimeError):
    """The vendor package cannot be used. The message gives the command that mends it."""


@dataclass(frozen=True)
class Operator:
    """An OpDef, as CANN's build records it for one chip."""

    inputs: tuple[str, ...]
    attributes: tuple[tuple[str, str], ...]  # (name, "int" | "float" | "bool")
    outputs: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # The dtypes of the inputs, then of the outputs.


def location() -> Path:
    return Path(os.environ.get("MS_OPS_VENDOR_PATH") or BUNDLED).absolute()


def fingerprint(sources: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(sources.glob("op_host/**/*")) + sorted(sources.glob("op_kernel/**/*")):
        if path.suffix in (".h", ".cpp"):
            digest.update(b"\0".join((bytes(path.relative_to(sources)), path.read_bytes(), b"")))
    return digest.hexdigest()


def stamp(folder: Path, sources: Path, cann_version: str) -> None:
    (folder / _STAMP).write_text(json.dumps({"sources": fingerprint(sources), "cann": cann_version}) + "\n")


def built_from(folder: Path) -> dict[str, str]:
    """The fingerprint of the "sources" and the version of "cann"; nothing if the stamp cannot be read."""
    try:
        return dict(json.loads((folder / _STAMP).read_text()))
    except (OSError, TypeError, ValueError):
        return {}


def is_current(folder: Path, sources: Path, wanted: Sequence[str], cann_version: str) -> bool:
    """Whether building again would change nothing."""
    today = {"sources": fingerprint(sources), "cann": cann_version}
    return built_from(folder) == today and families(folder) == sorted(wanted)


def is_ours(folder: Path) -> bool:
    return (folder / _STAMP).is_file()


def families(folder: Path) -> list[str]:
    """The chips that it was built for."""
    return sorted(path.name for path in folder.glob(f"{_OPERATORS}/config/*") if path.is_dir())


def check(folder: Path, sources: Path, family: str | None) -> None:
    """Raises unless it is there, is up to date, and serves `family`."""
    if not is_ours(folder):
        problem = "is missing" if not folder.exists() else "was not made by ms-ops build"
    elif built_from(folder).get("sources") != fingerprint(sources):
        problem = "is stale: op_host/ or op_kernel/ has changed since it was built"
    elif family and family not in families(folder):
        problem = f"was built for {', '.join(families(folder)) or 'no chip'}, and this device is {family}"
    elif not (folder / _LIBRARY).is_file():
        problem = f"has no {_LIBRARY}"
    else:
        return
    raise _refusal(folder, problem, family)


def operator(folder: Path, family: str, op_type: str, file_name: str) -> Operator:
    """Raises if any of its files is missing. Without the header, MindSpore would corrupt float attributes."""
    information = f"{_OPERATORS}/config/{family}/aic-{family}-ops-info.json"
    kernels = f"{_OPERATORS}/kernel/config/{family}/{file_name}.json"
    for name in (f"op_api/include/aclnn_{file_name}.h", information, kernels):
        if not (folder / name).is_file():
            raise _refusal(folder, f"has no {name}", family)
    try:
        return _read_operator(json.loads((folder / information).read_text())[op_type])
    except (KeyError, ValueError):
        raise _refusal(folder, f"does not describe {op_type} in {information}", family) from None


def check_loads(folder: Path, family: str) -> None:
    """MindSpore would only warn, and then look for the operators among CANN's own."""
    try:
        ctypes.CDLL(str(folder / _LIBRARY))
    except OSError as error:
        raise _refusal(folder, f"does not load with this CANN ({error})", family) from None


def _read_operator(entry: dict[str, Any]) -> Operator:
    inputs, outputs = (
        [entry[f"{kind}{i}"] for i in range(len(entry)) if f"{kind}{i}" in entry]
        for kind in ("input", "output")
    )
    # An input that is written in place is an output too, but aclnn takes it once.
    outputs = [one for one in outputs if all(one["name"] != other["name"] for other in inputs)]
    attributes = filter(None, entry.get("attr", {}).get("list", "").split(","))
    columns = (
        ["float32" if dtype == "float" else dtype for dtype in tensor["dtype"].split(",")]
        for tensor in inputs + outputs
    )
    return Operator(
        tuple(tensor["name"] for tensor in inputs),
        tuple((name, entry[f"attr_{name}"]["type"]) for name in attributes),
        tuple(tensor["name"] for tensor in outputs),
        tuple(zip(*columns, strict=True)),
    )


def _refusal(folder: Path, problem: str, family: str | None) -> PackageError:
    chips = sorted({*families(folder), *filter(None, [family])})
    command = " ".join(["ms-ops build", *(["--chip", *chips] if chips else [])])
    return PackageError(f"the vendor package at {folder} {problem}; run `{command}`, then start Python again")
