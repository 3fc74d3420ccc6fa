"""The program that sim/host/loader.cpp runs to get a library. It prints "built PATH", or an error.

    _build_command.py ROOT host PROJECT OP_TYPE
    _build_command.py ROOT kernel PROJECT OP_TYPE [MACRO...]

It runs by path and never imports ms_ops, which would load MindSpore.
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING or __package__:
    from ._build import store, targets
else:
    sys.path.append(str(Path(__file__).parent))
    from _build import store, targets


def main(root: str, kind: str, project: str, op_type: str, *macros: str) -> int:
    try:
        if kind == "host":
            library = targets.host_library(Path(root), Path(project), op_type)
        else:
            library = targets.operator_kernel(Path(root), Path(project), op_type, macros)
    except (store.BuildError, OSError) as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        return 1
    sys.stdout.buffer.write(b"built " + bytes(library))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
