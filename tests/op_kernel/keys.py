"""An operator's tiling keys, read from the header that its host code and kernel share."""

import re

from ms_ops._core.sources import root


def keys_of(op):
    """By name, without the operator's prefix."""
    header = (root() / "op_kernel" / op / "tiling.h").read_text()
    return {name: int(key) for name, key in re.findall(rf"#define {op.upper()}_KEY_(\w+) (\d+)", header)}
