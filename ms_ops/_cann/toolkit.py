"""Finds an installed CANN toolkit."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

HOW_TO_SET_UP = "source the toolkit's set_env.sh, which sets ASCEND_HOME_PATH"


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
