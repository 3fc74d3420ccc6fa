"""Finds an installed CANN toolkit."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

HOW_TO_SET_UP = "source the toolkit's set_env.sh, which sets ASCEND_HOME_PATH"
FAMILIES = ("ascend310p", "ascend910b", "ascend910_93", "ascend950")  # Each begins its SoC versions' names.
_ASK_SOC = """
import ctypes, sys
ask = ctypes.CDLL(sys.argv[1]).aclrtGetSocName
ask.restype = ctypes.c_char_p
print(ask().decode())
"""


@dataclass(frozen=True)
class Toolkit:
    root: Path

    def folders(self, relative: str) -> list[Path]:
        """The folders of that name, which CANN keeps under its root or under <arch>-linux/."""
        places = [self.root / relative, *sorted(self.root.glob(f"*-linux/{relative}"))]
        return list(dict.fromkeys(place.resolve() for place in places if place.is_dir()))

    @property
    def version(self) -> str:
        """Such as "8.1.RC1", or "unknown"."""
        for pattern, key in (
            ("*-linux/ascend_toolkit_install.info", "version"),
            ("toolkit/version.info", "version_dir"),
            ("compiler/version.info", "Version"),
        ):
            for path in sorted(self.root.glob(pattern)):
                if found := re.search(rf"^{key}=(\d\S*)", path.read_text(errors="replace"), re.MULTILINE):
                    return found[1]
        return "unknown"

    def attached_soc(self) -> str | None:
        """Such as "Ascend910B2", or None without an NPU. Another process asks: a broken driver may crash."""
        for folder in self.folders("lib64"):
            command = [sys.executable, "-I", "-c", _ASK_SOC, str(folder / "libascendcl.so")]
            answer = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if soc := re.search(r"^Ascend\S+$", answer.stdout, re.MULTILINE):
                return soc[0]
        return None


def family_of(chip: str) -> str:
    """Of a family or a SoC version, in any letter case."""
    for family in FAMILIES:
        if chip.strip().lower().startswith(family):
            return family
    raise ValueError(f"chip is {chip!r}; it must be one of {', '.join(FAMILIES)}, or a SoC version of one")


def chosen_families(toolkit: Toolkit, chips: Sequence[str]) -> list[str]:
    """Of the named chips, or else of the attached NPU."""
    if not chips and not (chips := list(filter(None, [toolkit.attached_soc()]))):
        raise ValueError(f"no NPU was found, so name the chips to build for, from {', '.join(FAMILIES)}")
    return list(dict.fromkeys(map(family_of, chips)))


def find(path: str | os.PathLike[str] | None = None) -> Toolkit | None:
    """The toolkit at `path`, or else at ASCEND_HOME_PATH. None when neither is given."""
    origin = "the CANN path" if path else "ASCEND_HOME_PATH"
    path = path or os.environ.get("ASCEND_HOME_PATH")
    if not path:
        return None
    toolkit = Toolkit(Path(path).absolute())
    if not toolkit.folders("include"):
        raise FileNotFoundError(f"{origin} is {path}, which holds no CANN toolkit (no include folder)")
    return toolkit
