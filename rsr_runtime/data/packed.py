"""Render targets that pack a pixel into one 32-bit word. Each function takes HxWx1 words."""

import numpy as np

from ..frames.colour import from_unit


def rgb10_a2(words: np.ndarray) -> np.ndarray:
    white = np.array([1023, 1023, 1023, 3], np.uint32)
    return from_unit((words >> np.array([0, 10, 20, 30], np.uint32) & white) / white, np.dtype(np.uint16))


def rg11_b10(words: np.ndarray) -> np.ndarray:
    """Each is a half float with no sign and fewer digits."""
    channels = (words & 0x7FF) << 4, (words >> 11 & 0x7FF) << 4, (words >> 22) << 5
    return np.dstack(channels).astype(np.uint16).view(np.float16)


def bgra8(words: np.ndarray) -> np.ndarray:
    return (words >> np.array([16, 8, 0, 24], np.uint32)).astype(np.uint8)


# An .npy file names its packing as its type's one field.
PACKINGS = {np.dtype([(unpack.__name__, np.uint32)]): unpack for unpack in (rgb10_a2, rg11_b10, bgra8)}
