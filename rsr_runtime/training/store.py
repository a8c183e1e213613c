"""Decoded data in a memory-mapped file, so that a training set may be larger than memory."""

from typing import BinaryIO

import numpy as np

Span = tuple[int, np.dtype, tuple[int, ...]]


class ArrayStore:
    """Arrays laid end to end in one file. All are written before the first is read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._mapped: np.ndarray | None = None

    def write(self, array: np.ndarray) -> Span:
        offset = self._file.tell()
        self._file.write(array.tobytes() + bytes(-array.nbytes % 8))
        return offset, array.dtype, array.shape

    def read(self, span: Span) -> np.ndarray:
        if self._mapped is None:
            self._file.flush()
            self._mapped = np.memmap(self._file, np.uint8, "r")
        offset, dtype, shape = span
        return np.ndarray(shape, dtype, self._mapped, offset)
