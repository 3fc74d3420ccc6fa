"""Makes the vendor package known to MindSpore and CANN, and checks that it serves this device."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from mindspore._c_expression import MSContext

from ms_ops._cann import package
from ms_ops._core import chips, sources

_SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"


class _Registration(NamedTuple):
    folder: Path
    existed: bool
    too_late: bool


@functools.cache
def register() -> _Registration:
    """Puts the package first on the search path, which MindSpore reads once, at its first aclnn call."""
    folder = package.location()
    paths = [path for path in os.environ.get(_SEARCH_PATH, "").split(":") if path]
    if not folder.is_dir():
        return _Registration(folder, existed=False, too_late=False)
    others = [path for path in paths if Path(path).resolve() != folder.resolve()]
    os.environ[_SEARCH_PATH] = ":".join([str(folder), *others])
    return _Registration(folder, existed=True, too_late=others == paths and _aclnn_is_loaded())


def _aclnn_is_loaded() -> bool:
    with open("/proc/self/maps", "rb") as mappings:
        return any(b"/libopapi" in line for line in mappings)


@functools.cache
def chip() -> chips.Chip:
    family = MSContext.get_instance().get_ascend_soc_version()
    if family not in chips.FAMILIES:
        raise RuntimeError(f"ms_ops: the device is {family!r}; it must be one of {', '.join(chips.FAMILIES)}")
    return chips.FAMILIES[family]


@functools.cache
def usable_folder() -> Path:
    folder, existed, too_late = register()
    package.check(folder, sources.root(), chip().family)
    if not existed:
        raise package.PackageError(
            f"the vendor package at {folder} is newer than this process; start Python again"
        )
    if too_late:
        raise package.PackageError(
            f"ms_ops was imported after the first Ascend operator ran, when {_SEARCH_PATH} had been read; "
            f"import it earlier, or start Python with {_SEARCH_PATH}={folder}"
        )
    package.check_loads(folder, chip().family)
    return folder
