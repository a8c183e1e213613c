"""From a picture to a file, through OpenImageIO. What the format cannot hold is converted, never just dropped."""

import os
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..errors import InputError
from ..frames.colour import bounded, decode_srgb, encode_srgb, from_unit, to_unit
from . import png_chunks
from .files import replacing, unicode_name
from .picture import EXR, JPEG, PNG, SIGNATURE, TIFF, WEBP, Format, Metadata, image_format

SAMPLE_TYPES = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}
TAG_BYTES = 65536
CHANNELS = {1: "Y", 2: "YA", 3: "RGB", 4: "RGBA"}


def encode(path: Path, pixels: np.ndarray, metadata: Metadata) -> None:
    kind = image_format(path)
    if kind is not PNG and not metadata.profile and png_chunks.has_own_space(metadata.png_colour):
        raise InputError(f"{path} cannot say which colour space this picture is in; write it as PNG")
    pixels = _fitted(np.atleast_3d(pixels), metadata, kind)
    if kind is WEBP and metadata.alpha == "independent" and not pixels[..., 3:].all():
        raise InputError(f"{path} would lose the colour wherever the fourth channel is 0; write it as PNG")
    spec = _spec(pixels, metadata, kind)
    with replacing(path) as scratch, unicode_name(scratch) as name:
        # The writers of JPEG and WebP end the process on a full disk, so the room that they may need is tried first.
        room = pixels.nbytes * 5 // 4 + len(metadata.profile or b"") + TAG_BYTES if kind in (JPEG, WEBP) else 0
        scratch.write_bytes(bytes(room))
        file = oiio.ImageOutput.create(kind.name)
        assert file is not None
        written = file.open(name, spec) and file.write_image(np.ascontiguousarray(pixels))
        closed, problem = file.close(), file.geterror().partition("\n")[0].strip()
        _check_room(scratch)
        if not (written and closed and _reads_back(name, pixels)):
            raise OSError(f"cannot write {path} ({problem or 'it does not read back'})")
        if kind is PNG:
            png_chunks.set_colour(scratch, metadata.png_colour)


def _check_room(path: Path) -> None:
    """The library reports success for a file whose end did not fit. Then one more byte does not fit either."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.write(b"\0")
        file.truncate(size)


def _reads_back(name: str, pixels: np.ndarray) -> bool:
    """For a write that failed in the middle, on a disk that has room again."""
    file = oiio.ImageInput.open(name)
    if file is None:
        oiio.geterror()  # one that is never fetched is printed
        return False
    stored = file.read_image(SAMPLE_TYPES[pixels.dtype.name])
    file.close()
    return not file.geterror() and stored is not None and stored.shape[:2] == pixels.shape[:2]


def _fitted(pixels: np.ndarray, metadata: Metadata, kind: Format) -> np.ndarray:
    """In the format's own type of sample, curve and kind of alpha."""
    dtype = _sample_type(pixels.dtype, kind)
    has_alpha = pixels.shape[2] in (2, 4)
    colour, alpha = (pixels[..., :-1], pixels[..., -1:]) if has_alpha else (pixels, None)
    if alpha is not None and metadata.alpha == "premultiplied" and kind.alpha == ("straight",):
        colour = to_unit(colour) / np.where(alpha > 0, to_unit(alpha), 1)
    gamma = None if kind is PNG or metadata.profile else png_chunks.own_gamma(metadata.png_colour)
    if gamma:
        colour = encode_srgb(to_unit(colour) ** gamma)
    was_integer = pixels.dtype.kind == "u"
    if metadata.linear and dtype.kind == "u":
        colour = encode_srgb(bounded(colour, 1))
    elif was_integer and kind is EXR:
        colour = decode_srgb(to_unit(colour))
    # With no alpha to keep, this lays the picture over black.
    if alpha is not None and metadata.alpha == "straight" and (not kind.alpha or (was_integer and kind is EXR)):
        colour = to_unit(colour) * to_unit(alpha)
    if kind is WEBP and colour.shape[2] == 1:
        colour = colour.repeat(3, axis=2)
    parts = [colour] if alpha is None or not kind.alpha else [colour, alpha]
    return np.dstack([from_unit(part, dtype) if dtype.kind == "u" else to_unit(part).astype(dtype) for part in parts])


def _sample_type(given: np.dtype, kind: Format) -> np.dtype:
    if given.kind == "f" and kind is TIFF:
        return np.dtype(np.float32)  # few programs read a TIFF of half floats
    if given.name in kind.samples:
        return np.dtype(given.name)
    if kind is EXR:
        return np.dtype(np.float16 if given == np.uint8 else np.float32)
    return np.dtype(np.uint8)


def _spec(pixels: np.ndarray, metadata: Metadata, kind: Format) -> oiio.ImageSpec:
    height, width, channels = pixels.shape
    spec = oiio.ImageSpec(width, height, channels, SAMPLE_TYPES[pixels.dtype.name])
    spec.channelnames = tuple(CHANNELS[channels])
    spec.alpha_channel = CHANNELS[channels].find("A")
    if metadata.tags is not None:
        spec.extra_attribs.merge(metadata.tags.extra_attribs)
    if metadata.signed:
        spec.attribute("Software", SIGNATURE)
    for name, value in kind.settings.items():
        spec.attribute(name, value)
    if kind is not EXR and not (kind is TIFF and metadata.alpha == "premultiplied"):
        spec.attribute("oiio:UnassociatedAlpha", 1)  # the writer must leave colour as it is
    if metadata.profile and kind is not EXR:
        profile = np.frombuffer(metadata.profile, np.uint8)
        spec.attribute("ICCProfile", oiio.TypeDesc(f"uint8[{profile.size}]"), profile)
    return spec
