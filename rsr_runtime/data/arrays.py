"""NumPy's .npy files, which an engine can write with no library."""

import io
from pathlib import Path
from tokenize import TokenError

import numpy as np

from ..errors import InputError
from ..frames.limits import check_input_size
from .files import write_file

SUFFIX = ".npy"
MAX_CHANNELS = 4


def is_array(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def read_array(path: Path) -> np.ndarray:
    """HxW or HxWxC, in this machine's byte order. Its size is checked before any of it is read."""
    try:
        stored = np.lib.format.open_memmap(path, mode="r")
        if stored.offset + stored.nbytes != path.stat().st_size:
            raise ValueError("it holds more than its header says")
    except (OSError, ValueError, EOFError, SyntaxError, TokenError, TypeError, OverflowError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"cannot read {path} ({reason}); save one array with numpy.save") from None
    if stored.ndim not in (2, 3) or not stored.size or np.atleast_3d(stored).shape[2] > MAX_CHANNELS:
        raise InputError(f"{path} has the shape {stored.shape}; give HxW, or HxWxC with the channels last")
    check_input_size(stored.shape[1], stored.shape[0], what=str(path))
    return np.array(stored, stored.dtype.newbyteorder("="), order="C")


def write_array(path: Path, array: np.ndarray) -> None:
    content = io.BytesIO()  # given a real file, NumPy does not notice that its last block failed
    np.save(content, array)
    write_file(path, content.getvalue())
