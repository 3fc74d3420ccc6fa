"""Makes functions that a graph can compile. It reads a function's source, and takes no *args in a bprop."""

import itertools
import linecache
from collections.abc import Iterable
from typing import Any

_numbers = itertools.count()


def function(name: str, parameters: Iterable[str], *lines: str, **scope: Any) -> Any:
    """`scope` holds the other names that the lines use. A graph finds them only in a closure."""
    source = [
        f"def enclose({', '.join(scope)}):\n",
        f"    def {name}({', '.join(parameters)}):\n",
        *(f"        {line}\n" for line in lines),
        f"    return {name}\n",
    ]
    file_name = f"<ms_ops {name} {next(_numbers)}>"
    linecache.cache[file_name] = (sum(map(len, source)), None, source, file_name)
    module: dict[str, Any] = {"__name__": __name__}
    exec(compile("".join(source), file_name, "exec"), module)
    return module["enclose"](**scope)
