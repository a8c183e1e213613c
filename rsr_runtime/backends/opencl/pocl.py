"""A cache of our own for PoCL, which ends the process when its cache is full or holds an empty entry."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pyopencl as cl

from ...data.cache import cache_path
from ...errors import DeviceError

VARIABLE = "POCL_CACHE_DIR"
PLATFORM = "Portable Computing Language"
ROOM = 8 << 20  # for the temporary files of one program, several times over


@contextmanager
def own_cache() -> Iterator[None]:
    """PoCL reads the variable once, as it starts. Programs that the host runs later must not inherit ours."""
    users = os.environ.get(VARIABLE)
    os.environ[VARIABLE] = str(_folder())
    try:
        yield
    finally:
        del os.environ[VARIABLE]
        if users is not None:
            os.environ[VARIABLE] = users


def require_room(device: cl.Device) -> None:
    """PoCL writes files to build a program, even one that it has cached."""
    if device.platform.name == PLATFORM and not _has_room(_folder()):
        raise DeviceError(
            f"there is no room to compile kernels in {_folder()}; free {ROOM >> 20} MB there, or use the glsl back end"
        )


@cache
def _folder() -> Path:
    """Inside the one that the user named, if any, whose other entries are not ours to remove."""
    users = os.environ.get(VARIABLE)
    folder = Path(users, "rsr-runtime") if users else cache_path("pocl", "")
    if _has_room(folder):
        _remove_empty_entries(folder)
        return folder
    with suppress(OSError):
        folder = Path(tempfile.mkdtemp(prefix="rsr-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _has_room(folder: Path) -> bool:
    """By trying, since quotas and limits on a file's size do not show in the free space."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(ROOM))
    except OSError:
        return False
    return True


def _remove_empty_entries(cache: Path) -> None:
    """A power cut leaves them. A file that another process is still writing has a temporary name."""
    for folder, _, names in os.walk(cache):
        for name in names:
            if name.endswith((".so", ".bc")) and not name.startswith("temp"):
                with suppress(OSError):
                    path = Path(folder, name)
                    if not path.stat().st_size:
                        path.unlink()
