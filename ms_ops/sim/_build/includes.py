"""Finds, without a compiler, every project file that a source could include."""

import hashlib
import os
import re
from collections.abc import Sequence

# Not anchored to the start of a line, where a byte-order mark or a comment may stand.
_INCLUDE = re.compile(rb"""(?:\#[ \t]*include|__has_include[ \t]*\()[ \t]*(?:["<]([^">\n]+)|)""")


def fingerprint(text: bytes, base: str, include_dirs: Sequence[str]) -> str | None:
    """A digest that changes whenever the preprocessor could see something else in `text`, system headers aside.

    Conditions are ignored and every candidate on the search path counts, so a new header that hides
    another shows too. None if an include is spelled by a macro. Relative paths start at `base`.
    """
    digest = hashlib.sha256(text)
    seen: set[str] = set()
    pending = [("", text)]
    while pending:
        folder, content = pending.pop()
        for name in _INCLUDE.findall(content):
            if not name:
                return None
            for searched in (folder, *include_dirs):
                path = os.path.join(searched, os.fsdecode(name))
                full_path = os.path.join(base, path)
                if not os.path.isfile(full_path) or (identity := os.path.realpath(full_path)) in seen:
                    continue
                seen.add(identity)
                with open(full_path, "rb") as file:
                    included = file.read()
                digest.update(b"\0%b\0%d\0%b" % (os.fsencode(path), len(included), included))
                pending.append((os.path.dirname(path), included))
    return digest.hexdigest()
