"""Finds the operators by their folders, so that no tool or test keeps a list of them."""

import importlib
from pathlib import Path
from types import ModuleType

from ms_ops._core.operator import Operator

FOLDERS = sorted(path.parent.name for path in Path(__file__).parent.glob("*/declaration.py"))


def module(folder: str, name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{folder}.{name}")


# By public function. A folder may declare a second one that runs on its kernels.
OPERATORS = {
    one.name: one
    for folder in FOLDERS
    for one in vars(module(folder, "declaration")).values()
    if isinstance(one, Operator)
}


def cases_of(function: str) -> ModuleType:
    return module((OPERATORS[function].runs_on or OPERATORS[function]).name, "cases")
