"""Decoded data in a memory-mapped file, so that a training set may be larger than memory."""

from functools import cached_property
from typing import BinaryIO

import numpy as np

Span = tuple[int, np.dtype, tuple[int, ...]]


class ArrayStore:
    """Arrays laid end to end in one file. All are written before the first is read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, array: np.ndarray) -> Span:
        offset = self._file.tell()
        self._file.write(array.tobytes() + bytes(-array.nbytes % 8))
        return offset, array.dtype, array.shape

    def read(self, span: Span) -> np.ndarray:
        offset, dtype, shape = span
        return np.ndarray(shape, dtype, self.content, offset)

    @cached_property
    def content(self) -> np.ndarray:
        """All the bytes. Writable only because PyTorch has no read-only tensors."""
        self._file.flush()
        return np.memmap(self._file, np.uint8, "r+")
