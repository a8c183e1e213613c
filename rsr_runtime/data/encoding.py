"""From a picture to a file, through OpenImageIO. What the format cannot hold is converted, never just dropped."""

from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..errors import InputError
from ..frames.colour import bounded, decode_srgb, encode_srgb, from_unit, to_unit
from . import png_chunks
from .files import replacing, unicode_name
from .picture import EXR, PNG, TIFF, WEBP, Format, Metadata, image_format

SAMPLE_TYPES = {"uint8": "uint8", "uint16": "uint16", "float16": "half", "float32": "float"}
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
        scratch.touch()  # so that a folder which takes no files gets the system's own message
        file = oiio.ImageOutput.create(kind.name)
        assert file is not None
        written = file.open(name, spec) and file.write_image(np.ascontiguousarray(pixels))
        closed, problem = file.close(), file.geterror()
        if not (written and closed):
            raise OSError(f"cannot write {path} ({problem})")
        if kind is PNG:
            png_chunks.set_colour(scratch, metadata.png_colour)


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
    for name, value in kind.settings.items():
        spec.attribute(name, value)
    if kind is not EXR and not (kind is TIFF and metadata.alpha == "premultiplied"):
        spec.attribute("oiio:UnassociatedAlpha", 1)  # the writer must leave colour as it is
    if metadata.profile and kind is not EXR:
        profile = np.frombuffer(metadata.profile, np.uint8)
        spec.attribute("ICCProfile", oiio.TypeDesc(f"uint8[{profile.size}]"), profile)
    return spec
