"""A picture in memory, and the file formats that can hold one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError

SIGNATURE = "rsr-runtime result"


@dataclass(frozen=True)
class Metadata:
    """What a file says about its pixels."""

    alpha: str = "straight"  # or "premultiplied", or "independent" where the fourth channel is no coverage
    linear: bool = False  # floats that hold light, with no upper limit
    profile: bytes | None = None  # ICC
    png_colour: dict[bytes, bytes] = field(default_factory=dict)  # chunks for gamma, primaries and cICP
    tags: Any = None  # OpenImageIO's ImageSpec, for resolution, EXIF and the like
    signed: bool = False  # its Software tag marks it as a result of ours, which a later run may replace


@dataclass(frozen=True)
class Picture:
    """Upright pixels, HxW or HxWx(2, 3, 4): uint8, uint16, float16 or float32."""

    pixels: np.ndarray
    metadata: Metadata = field(default_factory=Metadata)


@dataclass(frozen=True)
class Format:
    name: str  # OpenImageIO's
    samples: tuple[str, ...] = ("uint8",)  # the types that it is written in
    alpha: tuple[str, ...] = ("straight",)  # the kinds that it can declare
    settings: dict[str, str | int] = field(default_factory=dict)


PNG = Format("png", ("uint8", "uint16"), settings={"png:compressionLevel": 3, "png:filter": 16})  # 16 is "sub"
JPEG = Format("jpeg", alpha=(), settings={"compression": "jpeg:95", "jpeg:subsampling": "4:4:4"})
TIFF = Format("tiff", ("uint8", "uint16", "float32"), ("straight", "premultiplied"), {"compression": "zip"})
EXR = Format("openexr", ("float16", "float32"), ("premultiplied",), {"compression": "zip"})
WEBP = Format("webp", settings={"compression": "lossless:30"})
FORMATS = {
    ".png": PNG,
    ".tga": Format("targa"),
    ".jpg": JPEG,
    ".jpeg": JPEG,
    ".exr": EXR,
    ".tif": TIFF,
    ".tiff": TIFF,
    ".bmp": Format("bmp", alpha=()),
    ".webp": WEBP,
    ".dds": Format("dds", samples=()),
}
FORMAT_NAMES = "PNG, TGA, JPEG, EXR, DDS, TIFF, BMP or WebP"


def image_format(path: Path) -> Format:
    """The format that an output's name asks for."""
    writable = {suffix: kind for suffix, kind in FORMATS.items() if kind.samples}
    if path.suffix.lower() not in writable:
        raise InputError(f"cannot write the format of {path}; end its name in {', '.join(writable)}")
    return writable[path.suffix.lower()]
