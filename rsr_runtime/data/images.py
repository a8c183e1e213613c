"""Image and depth files."""

import io
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import png
from PIL import ExifTags, Image, ImageOps

from ..errors import InputError
from ..frames.limits import check_input_size
from .files import replacing

FORMATS = {".png": "PNG", ".tga": "TGA", ".jpg": "JPEG", ".jpeg": "JPEG"}
READ_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "TGA")  # whatever its name says; Pillow would clip deeper formats
DEPTH_SUFFIXES = (".png", ".npy")


@dataclass(frozen=True)
class Picture:
    """Upright pixels, HxW or HxWx(2, 3, 4) in 8 or 16 bits, and the colour profile that gives them meaning."""

    pixels: np.ndarray
    profile: bytes | None = None


def list_images(folder: Path) -> list[Path]:
    """The folder's pictures. Hidden files, such as the '._name.png' that macOS leaves, are not among them."""
    paths = (path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    return sorted(path for path in paths if path.suffix.lower() in FORMATS)


def read_picture(path: Path) -> Picture:
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            opened = Image.open(path, formats=READ_FORMATS)
        with opened as image:
            check_input_size(*image.size, what=str(path))
            profile = image.info.get("icc_profile") if image.mode != "CMYK" else None
            if image.format == "PNG" and ";16" in str(image.tile[0].args):
                return Picture(_upright(_read_png16(path), image), profile)
            upright = ImageOps.exif_transpose(image)
            mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + ("A" if image.has_transparency_data else "")
            return Picture(np.asarray(upright.convert(mode)), profile)
    except InputError:
        raise
    except (OSError, SyntaxError, ValueError, png.Error, Image.DecompressionBombError) as error:
        raise InputError(f"cannot read {path} ({error}); give an intact PNG, TGA or JPEG file") from None


def _read_png16(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        if image.mode == "I;16" and not image.has_transparency_data:
            return np.asarray(image)
    width, height, rows, _ = png.Reader(bytes=path.read_bytes()).asDirect()  # Pillow would cut colour to 8 bits
    return np.array(list(rows), np.uint16).reshape(height, width, -1)


def _upright(pixels: np.ndarray, image: Image.Image) -> np.ndarray:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def read_rgb(path: Path) -> np.ndarray:
    """The picture as 8-bit RGB, for training and scoring."""
    pixels = np.atleast_3d(read_picture(path).pixels)
    return to_bytes(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, axis=2))


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    unit = pixels / np.float32(65535) if pixels.dtype == np.uint16 else np.clip(pixels, 0, 1)
    return (unit * 255 + 0.5).astype(np.uint8)


def read_depth(path: Path) -> np.ndarray:
    if path.suffix.lower() == ".npy":
        try:
            depth = np.load(path, mmap_mode="r", allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            raise InputError(f"cannot read {path} ({error}); save depth with numpy.save") from None
    else:
        depth = read_picture(path).pixels
    if depth.ndim == 3 and depth.shape[2] == 1:
        depth = depth[..., 0]
    if depth.ndim != 2 or not (depth.dtype.kind == "f" or depth.dtype in (np.uint16, np.uint32)):
        raise InputError(f"{path} is not a depth buffer; give a 16-bit grey PNG or an HxW float .npy")
    check_input_size(depth.shape[1], depth.shape[0], what=str(path))
    return np.array(depth)


def find_depth(folder: Path, frame: Path) -> Path | None:
    """The depth file in `folder` that has the frame's name."""
    names = (frame.stem + spelling for suffix in DEPTH_SUFFIXES for spelling in (suffix, suffix.upper()))
    return next((folder / name for name in names if (folder / name).is_file()), None)


def image_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"cannot tell the format of {path}; end its name in {', '.join(FORMATS)}")
    return FORMATS[path.suffix.lower()]


def write_picture(path: Path, pixels: np.ndarray, profile: bytes | None = None) -> None:
    """Keeps the bit depth, alpha and profile as far as the format can hold them."""
    kind = image_format(path)
    with replacing(path) as scratch:
        if kind == "PNG" and pixels.dtype == np.uint16:
            scratch.write_bytes(_encode_png16(np.atleast_3d(pixels), profile))
            return
        image = Image.fromarray(to_bytes(pixels))
        if kind == "JPEG":
            image.convert(image.mode.removesuffix("A")).save(scratch, quality=95, subsampling=0, icc_profile=profile)
        else:
            image.save(scratch, compress_level=3, icc_profile=profile)


def _encode_png16(pixels: np.ndarray, profile: bytes | None) -> bytes:
    height, width, channels = pixels.shape
    plain, tagged = io.BytesIO(), io.BytesIO()
    writer = png.Writer(width, height, greyscale=channels < 3, alpha=channels % 2 == 0, bitdepth=16, compression=3)
    writer.write_packed(plain, (row.astype(">u2").tobytes() for row in pixels))
    header, *rest = png.Reader(bytes=plain.getvalue()).chunks()
    profile_chunks = [(b"iCCP", b"ICC profile\0\0" + zlib.compress(profile))] if profile else []
    png.write_chunks(tagged, [header, *profile_chunks, *rest])
    return tagged.getvalue()
