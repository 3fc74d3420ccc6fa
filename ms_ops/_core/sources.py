"""Where the C++ sources are, for the simulator, the header check and the CANN build."""

from pathlib import Path


def root() -> Path:
    """The folder that holds sim/, op_host/ and op_kernel/: inside an installed wheel, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    bundled = package / "_src"
    return bundled if bundled.is_dir() else package.parent
