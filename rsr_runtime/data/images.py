"""Image and depth files. OpenImageIO loads with the first of them, so a game that only upscales never pays for it."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..frames.colour import bounded, encode_srgb, to_bytes
from ..frames.limits import check_input_size
from .arrays import is_array, read_array
from .picture import FORMAT_NAMES, FORMATS, Metadata, Picture, image_format

__all__ = [
    "as_rgb",
    "check_depth",
    "find_depth",
    "image_format",
    "is_image",
    "is_signed",
    "list_images",
    "read_colour",
    "read_depth",
    "read_picture",
    "read_rgb",
    "to_bytes",
    "write_picture",
]

DEPTH_SUFFIXES = (".png", ".npy", ".exr", ".tif", ".tiff", ".dds")


def is_image(path: Path) -> bool:
    """By its name. Hidden files, such as the '._name.png' that macOS leaves, are not."""
    return path.suffix.lower() in FORMATS and not path.name.startswith(".") and path.is_file()


def list_images(folder: Path) -> list[Path]:
    return sorted(filter(is_image, folder.iterdir()))


def read_picture(path: Path) -> Picture:
    return _decode(path, depth=False)


def read_colour(path: Path) -> np.ndarray:
    """HxWx3: 8-bit RGB, or the linear light of a float file."""
    return as_rgb(read_picture(path).pixels)


def as_rgb(pixels: np.ndarray) -> np.ndarray:
    """HxWx3: 8 bits, or floats as they are."""
    pixels = np.atleast_3d(pixels)
    colour = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, axis=2)
    return colour if colour.dtype.kind == "f" else to_bytes(colour)


def read_rgb(path: Path) -> np.ndarray:
    """HxWx3 8-bit RGB, as a display would show it."""
    colour = read_colour(path)
    return to_bytes(encode_srgb(bounded(colour, 1))) if colour.dtype.kind == "f" else colour


def write_picture(path: Path, pixels: np.ndarray, metadata: Metadata | None = None) -> None:
    """Keeps the bit depth, alpha and metadata as far as the format can hold them.

    Floats stay as they are in EXR and TIFF. Other formats take them as 0..1, unless the metadata says linear.
    """
    from .encoding import encode

    encode(path, pixels, metadata or Metadata())


def is_signed(path: Path) -> bool:
    """Whether it was written with `Metadata.signed`. BMP has no place for that."""
    from .decoding import has_signature

    return has_signature(path)


def read_depth(path: Path) -> np.ndarray:
    depth = read_array(path) if is_array(path) else _decode(path, depth=True).pixels
    return np.ascontiguousarray(check_depth(depth, str(path)))


def check_depth(depth: np.ndarray, what: str) -> np.ndarray:
    """As HxW, if it is something that a frame set can hold."""
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or not (depth.dtype.kind == "f" or depth.dtype in (np.uint16, np.uint32)):
        raise InputError(
            f"{what} is not a depth buffer, but {depth.dtype} of shape {depth.shape}; "
            "give one channel of floats, uint16 or uint32"
        )
    check_input_size(depth.shape[1], depth.shape[0], what=what)
    return depth


def find_depth(folder: Path, frame: Path) -> Path | None:
    """The depth file in `folder` that has the frame's name."""
    names = (frame.stem + spelling for suffix in DEPTH_SUFFIXES for spelling in (suffix, suffix.upper()))
    return next((folder / name for name in names if (folder / name).is_file()), None)


def _decode(path: Path, depth: bool) -> Picture:
    from .decoding import decode

    try:
        return decode(path, depth)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"cannot read {path} ({reason}); give an intact {FORMAT_NAMES} file") from None
