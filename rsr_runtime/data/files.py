"""Writing files so that a failure leaves nothing half done."""

import errno
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

WINDOWS_PIPES = ("\\\\.\\pipe\\", "\\\\?\\pipe\\")


def is_pipe(path: Path) -> bool:
    """Or a device. Windows' pipes go by their names, since asking after one uses up its connection."""
    return _is_windows_pipe(path) or (path.exists() and not path.is_file() and not path.is_dir())


def real_path(path: Path) -> Path:
    """Where a write to `path` lands: past links, and past 'new/..' although 'new' does not exist."""
    return path if is_pipe(path) else Path(os.path.realpath(path))


def identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file or folder. None if there is none."""
    path = real_path(path)
    return None if is_pipe(path) or not path.exists() else (path.stat().st_dev, path.stat().st_ino)


def same_file(first: Path, second: Path) -> bool:
    return identity(first) is not None and identity(first) == identity(second)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, whose content becomes that of `path` only if the block succeeds.

    Links, pipes and permissions stay as they are.
    """
    if is_pipe(path):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder, f"content{path.suffix}")
            yield scratch
            _copy_content(scratch, path)
        return
    target = real_path(path)
    with _staging(target, path.suffix) as scratch:
        yield scratch
        if target.exists() and target.stat().st_nlink > 1:  # a rename would part it from its other names
            _overwrite(scratch, target)
        else:
            _prepare_to_replace(scratch, target)
            _rename(scratch, target, target)


def encoded(content: bytes | str) -> bytes:
    return content.encode() if isinstance(content, str) else content


def write_file(path: Path, content: bytes | str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(encoded(content))


def write_files(folder: Path, contents: Mapping[str, bytes | str], obsolete: Iterable[Path] = ()) -> None:
    """Writes all of `contents` into `folder` and deletes `obsolete`, or else changes nothing.

    Put a manifest last. Every earlier file leaves, last first, before any new one arrives, so even a killed process
    leaves no manifest over files that are not its own.
    """
    with ExitStack() as cleanup:
        staged = {}
        for name, content in contents.items():
            target = real_path(folder / name)
            staged[target] = cleanup.enter_context(_staging(target))
            staged[target].write_bytes(encoded(content))
            _prepare_to_replace(staged[target], target)
        leaving = [*reversed(staged), *(path for path in obsolete if real_path(path) not in staged)]
        set_aside = {path: _hidden_beside(path) for path in leaving if path.exists()}
        with ExitStack() as undo:
            for path, aside in set_aside.items():
                undo.callback(_move_back, aside, path)
                _rename(path, aside, path)
            for target, scratch in staged.items():
                undo.callback(target.unlink, missing_ok=True)
                _rename(scratch, target, target)
            undo.pop_all()
        for aside in set_aside.values():
            aside.unlink()


@contextmanager
def unicode_name(path: Path) -> Iterator[str]:
    """A name for `path` that a library can take as text. On Linux a file's own may be any bytes."""
    if not re.search("[\ud800-\udfff]", str(path)):
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, f"link{path.suffix}")
        link.symlink_to(path.absolute())
        yield str(link)


def _is_windows_pipe(path: Path) -> bool:
    return str(path).replace("/", "\\").lower().startswith(WINDOWS_PIPES)


def _hidden_beside(path: Path, suffix: str = "") -> Path:
    return path.with_name(f".{secrets.token_hex(8)}{suffix}")


@contextmanager
def _staging(target: Path, suffix: str = "") -> Iterator[Path]:
    if target.is_dir() or is_pipe(target):
        raise OSError(f"{target} is not a file; choose another output")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(f"{target} is read-only; make it writable, or choose another output")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = _hidden_beside(target, suffix)
    try:
        yield scratch
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise OSError(error.errno, f"there is no room for {target}; free some, or choose another output") from None
        raise
    finally:
        scratch.unlink(missing_ok=True)


def _prepare_to_replace(scratch: Path, target: Path) -> None:
    if target.exists():
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())  # or a power cut could take the earlier content and the new alike
        shutil.copymode(target, scratch)


def _copy_content(source: Path, target: Path) -> None:
    with source.open("rb") as reader, target.open("wb") as writer:
        shutil.copyfileobj(reader, writer)


def _overwrite(source: Path, target: Path) -> None:
    """The file grows first, so that a full disk is found while the earlier content is still whole."""
    earlier_size, size = target.stat().st_size, source.stat().st_size
    try:
        with target.open("ab") as file:
            file.write(bytes(max(size - earlier_size, 0)))
    except BaseException:
        os.truncate(target, earlier_size)
        raise
    with source.open("rb") as reader, target.open("r+b") as writer:
        shutil.copyfileobj(reader, writer)
        writer.truncate()


def _rename(source: Path, destination: Path, known_as: Path) -> None:
    try:
        source.replace(destination)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EBUSY):
            raise
        raise PermissionError(
            f"{known_as} is open in another program, or protected; close it there, or choose another output"
        ) from None


def _move_back(aside: Path, path: Path) -> None:
    if aside.exists():
        aside.replace(path)
