"""DDS files of render targets and depth buffers, whose formats OpenImageIO refuses or cuts to 8 bits."""

import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..frames.limits import check_input_size
from .packed import rg11_b10, rgb10_a2

MAGIC = b"DDS "
HEADER_BYTES, EXTENDED_HEADER_BYTES = 128, 148
CUBE_OR_VOLUME = 0x200200
GREY, GREY_ALPHA = -1, -2  # formats for which DXGI has no number
OLD_GREYS = {(0x20000, 8): GREY, (0x20001, 16): GREY_ALPHA}  # by the header's flags and bits
TEXTURE_2D, CUBE = 3, 4
ALPHA_MODES = {1: "straight", 2: "premultiplied"}
OLD_CODES = {36: 11, 111: 54, 113: 10, 114: 41, 116: 2}  # Direct3D 9's formats, as DXGI's


def _depth24(words: np.ndarray) -> np.ndarray:
    return ((words & 0xFFFFFF) / 0xFFFFFF).astype(np.float32)


# By DXGI_FORMAT, typeless ones too: the type of a sample, the samples in a pixel, and what turns them into channels.
LAYOUTS: dict[int, tuple[str, int, Callable[[np.ndarray], np.ndarray]]] = {
    **dict.fromkeys((1, 2), ("<f4", 4, np.asarray)),
    6: ("<f4", 3, np.asarray),
    **dict.fromkeys((9, 10), ("<f2", 4, np.asarray)),
    11: ("<u2", 4, np.asarray),
    **dict.fromkeys((23, 24), ("<u4", 1, rgb10_a2)),
    26: ("<u4", 1, rg11_b10),
    27: ("u1", 4, np.asarray),
    90: ("u1", 4, lambda samples: samples[..., [2, 1, 0, 3]]),
    GREY: ("u1", 1, np.asarray),
    GREY_ALPHA: ("u1", 2, np.asarray),
    54: ("<f2", 1, np.asarray),
    **dict.fromkeys((19, 20, 21), ("<f4", 2, lambda samples: samples[..., :1])),  # D32 with stencil
    **dict.fromkeys((39, 40, 41), ("<f4", 1, np.asarray)),
    **dict.fromkeys((44, 45, 46), ("<u4", 1, _depth24)),
    **dict.fromkeys((53, 55, 56), ("<u2", 1, np.asarray)),
}


class DdsHeader:
    def __init__(self, start: bytes) -> None:
        """`start` is the file's first EXTENDED_HEADER_BYTES."""
        start = start.ljust(EXTENDED_HEADER_BYTES, b"\0")
        self.height, self.width = struct.unpack_from("<2I", start, 12)
        contents, code, bits, kinds = struct.unpack_from("<3I20xI", start, 80)
        self.several = bool(kinds & CUBE_OR_VOLUME)
        self.format, self.offset, self.alpha = OLD_CODES.get(code, 0), HEADER_BYTES, "straight"
        if start[84:88] == b"DX10":
            self.format, dimensions, flags, layers, mode = struct.unpack_from("<5I", start, HEADER_BYTES)
            self.offset, self.alpha = EXTENDED_HEADER_BYTES, ALPHA_MODES.get(mode & 7, "independent")
            self.several |= layers > 1 or dimensions > TEXTURE_2D or bool(flags & CUBE)
        elif self.format:
            self.alpha = "independent"
        else:  # some writers give grey masks that the library reads as black
            self.format = OLD_GREYS.get((contents, bits), 0)

    def read_pixels(self, path: Path) -> np.ndarray | None:
        """The largest level as HxWxC, or None if its format is the library's to read."""
        if self.format not in LAYOUTS:
            return None
        check_input_size(self.width, self.height, what=str(path))
        dtype, samples, unpack = LAYOUTS[self.format]
        count = self.height * self.width * samples
        stored = np.fromfile(path, dtype, count, offset=self.offset)
        if not count or stored.size < count:
            raise ValueError("it is cut off")
        return unpack(stored.reshape(self.height, self.width, samples))
