"""Looking after PoCL's cache, since PoCL ends the process or hides its device when that is not in order."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path


def prepare_cache() -> None:
    if sys.platform == "win32":
        return
    if "POCL_CACHE_DIR" in os.environ:
        _remove_empty_entries(Path(os.environ["POCL_CACHE_DIR"]))
        return
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", "/"), ".cache"), "pocl")
    nearest = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        _remove_empty_entries(folder)
    else:
        os.environ["POCL_CACHE_DIR"] = scratch = tempfile.mkdtemp(prefix="rsr-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)


def _remove_empty_entries(cache: Path) -> None:
    """A power cut leaves them. A file that another process is still writing has a temporary name."""
    for folder, _, names in os.walk(cache):
        for name in names:
            if name.endswith((".so", ".bc")) and not name.startswith("temp"):
                with suppress(OSError):
                    path = Path(folder, name)
                    if not path.stat().st_size:
                        path.unlink()
