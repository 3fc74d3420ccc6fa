"""The folder of built files. An entry appears whole or not at all, and never changes afterwards."""

import fcntl
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_DAY = 24 * 3600
# Every edit of a kernel leaves an entry behind. A month outlasts a holiday and bounds the folder.
_UNUSED_LIFETIME = 30 * _DAY


class BuildError(Exception):
    """Something could not be compiled. The message is meant for the user."""


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


def default_folder() -> Path:
    """Under MS_OPS_CACHE_DIR, else the user's cache folder, else the temporary folder."""
    if chosen := os.environ.get("MS_OPS_CACHE_DIR"):
        if not _is_writable(folder := Path(chosen).absolute() / "sim"):
            raise BuildError(f"MS_OPS_CACHE_DIR is {chosen}, which cannot be written")
        return folder
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "ms_ops" / "sim"
    if home.is_absolute() and _is_writable(home):
        return home
    # Code is loaded from here, so a folder that another user could have prepared will not do.
    spare = Path(tempfile.gettempdir()) / f"ms_ops-sim-{os.getuid()}"
    if _is_writable(spare) and spare.lstat().st_uid == os.getuid() and not spare.lstat().st_mode & 0o022:
        return spare
    raise BuildError(f"the simulator can write neither {home} nor {spare}: set MS_OPS_CACHE_DIR")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, name: str) -> Path | None:
        """The entry, marked as used just now, or None."""
        entry = self.folder / name
        with suppress(OSError):
            os.utime(entry)
        return entry if entry.is_file() else None

    def get(self, name: str, write: Callable[[Path], object]) -> Path:
        """The entry, which `write` fills if it is missing. Of several processes, only one writes it."""
        if entry := self.find(name):
            return entry
        entry, lock_file = self.folder / name, self.folder / f"{name}.lock"
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        # The lock only saves work: the rename is what keeps an entry whole. It dies with its holder.
        with open(lock_file, "w") as lock:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if not entry.is_file():
                    self._publish(entry, write)
            finally:
                lock_file.unlink(missing_ok=True)
        self._prune_daily()
        return entry

    def _publish(self, entry: Path, write: Callable[[Path], object]) -> None:
        # A name of its own, since the compiler of a killed process may still be writing its draft.
        draft = entry.with_name(f"{entry.name}.{os.urandom(6).hex()}.draft")
        try:
            write(draft)
            with open(draft, "rb") as written:
                os.fsync(written.fileno())
            draft.replace(entry)
        finally:
            draft.unlink(missing_ok=True)

    def _prune_daily(self) -> None:
        stamp, now = self.folder / "pruned", time.time()
        with suppress(FileNotFoundError):
            if now - stamp.stat().st_mtime < _DAY:
                return
        stamp.touch()
        for file in self.folder.iterdir():
            lifetime = _DAY if file.suffix in (".draft", ".lock") else _UNUSED_LIFETIME
            with suppress(OSError):
                if now - file.stat().st_mtime > lifetime:
                    file.unlink()
