"""From a file to a picture, through OpenImageIO."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import OpenImageIO as oiio

from ..errors import InputError
from ..frames.limits import check_input_size
from . import dds, png_chunks
from .files import unicode_name
from .picture import FORMAT_NAMES, FORMATS, SIGNATURE, Metadata, Picture

SAMPLE_TYPES = {"uint8": "uint8", "uint16": "uint16", "half": "half", "float": "float", "double": "float"}
TGA_ALPHA_TYPES = {0: None, 1: None, 2: "independent", 3: "straight", 4: "premultiplied"}
# Tags that describe the file, its size or its encoding, and so would be untrue of another.
FILE_TAGS = (
    "(oiio|tiff|openexr|jpeg|png|targa|bmp|webp|dds|ICCProfile):.*|ICCProfile|CICP|compression|planarconfig|"
    "Orientation|thumbnail_.*|Exif:(Pixel[XY]Dimension|YCbCr.*)|textureformat|chunkCount|name|type|version"
)


def decode(path: Path, depth: bool = False) -> Picture:
    """The content decides the format. With `depth`, gives the one channel that holds it. Damage is a ValueError."""
    with path.open("rb") as file:
        start = file.read(dds.EXTENDED_HEADER_BYTES)
    if start.startswith(dds.MAGIC):
        header = dds.DdsHeader(start)
        _refuse_several(path, header.several)
        if (pixels := header.read_pixels(path)) is not None:
            return _picture(pixels, Metadata(header.alpha, linear=pixels.dtype.kind == "f"))
    chunks = png_chunks.read_chunks(path) if start.startswith(png_chunks.SIGNATURE) else {}
    _refuse_several(path, png_chunks.is_animated(chunks))
    with unicode_name(path) as name:
        kind, spec, pixels = _read(path, name, depth)

    linear = pixels.dtype.kind == "f"
    alpha = _declared_alpha(kind, spec, start)
    if alpha is None and pixels.shape[2] in (2, 4):
        pixels = pixels[..., :-1]
    from_cmyk = "CMYK" in (spec.getattribute("jpeg:ColorSpace"), spec.getattribute("tiff:ColorSpace"))
    profile = None if from_cmyk or spec.getattribute("jpeg:ColorSpace") == "YCbCrK" else spec.getattribute("ICCProfile")
    pixels = _upright(_in_display_window(pixels, spec) if kind == "openexr" else pixels, spec)
    for tag in [tag.name for tag in spec.extra_attribs if re.fullmatch(FILE_TAGS, tag.name, re.IGNORECASE)]:
        spec.extra_attribs.remove(tag)
    colour = {name: chunks[name] for name in png_chunks.COLOUR_CHUNKS if name in chunks}
    profile = None if profile is None else bytes(profile)
    return _picture(pixels, Metadata(alpha or "straight", linear, profile, colour, spec))


def has_signature(path: Path) -> bool:
    with unicode_name(path) as name:
        file = oiio.ImageInput.open(name)
    if file is None:
        oiio.geterror()  # one that is never fetched is printed
        return False
    software: str = file.spec().get_string_attribute("Software")
    file.close()
    return software.startswith(SIGNATURE)


def _read(path: Path, name: str, depth: bool) -> tuple[str, oiio.ImageSpec, np.ndarray]:
    as_stored = oiio.ImageSpec()
    as_stored.attribute("oiio:UnassociatedAlpha", 1)
    file = oiio.ImageInput.open(name, as_stored)
    if file is None:
        raise ValueError(oiio.geterror())
    try:
        kind, spec = file.format_name(), oiio.ImageSpec(file.spec())
        if kind not in (known.name for known in FORMATS.values()):
            raise InputError(f"{path} is in the format '{kind}'; save it as {FORMAT_NAMES}")
        check_input_size(spec.width, spec.height, what=str(path))
        check_input_size(spec.full_width, spec.full_height, what=str(path))
        wanted = _depth_channel(spec, path) if depth else _colour_channels(spec, kind, path)
        stored = spec.channelformat(wanted[0])
        if str(stored) not in SAMPLE_TYPES or spec.deep:
            raise InputError(f"{path} holds samples of type {stored}; save it with 8 or 16 bits, or as flat floats")
        first, last = min(wanted), max(wanted)
        pixels = file.read_image(0, 0, first, last + 1, SAMPLE_TYPES[str(stored)])
        if pixels is None or file.has_error:
            raise ValueError(file.geterror())
        is_thumbnail = file.seek_subimage(1, 0) and file.spec().get_int_attribute("tiff:subfiletype") & 1
        _refuse_several(path, spec.depth > 1 or (file.seek_subimage(1, 0) and not is_thumbnail))
        order = [channel - first for channel in wanted]
        return kind, spec, pixels if order == list(range(pixels.shape[2])) else pixels[..., order]
    finally:
        file.close()
        file.geterror()  # one that is never fetched is printed


def _refuse_several(path: Path, several: bool) -> None:
    if several:
        raise InputError(f"{path} is an animation, or holds several pictures; save each as a file of its own")


def _colour_channels(spec: oiio.ImageSpec, kind: str, path: Path) -> Sequence[int]:
    """An EXR may hold more than colour, and name its channels after a layer, as in 'scene.R'."""
    if kind != "openexr" and spec.nchannels > 4:
        raise InputError(f"{path} has {spec.nchannels} channels; save it as RGB or RGBA")
    if kind != "openexr" or spec.nchannels == 1:
        return range(spec.nchannels)
    names = spec.channelnames
    layers = [""] if "R" in names else [name[:-1] for name in names if name.endswith(".R")]
    if "Y" in names and "X" not in names and "R" not in names:
        layers.append("")
    for channels in ("RGBA", "RGB", "YA", "Y"):
        if len(layers) == 1 and "RY" not in names and all(layers[0] + channel in names for channel in channels):
            return [names.index(layers[0] + channel) for channel in channels]
    raise InputError(f"{path} has the channels {', '.join(names[:12])}; save one layer of it as RGB or RGBA")


def _depth_channel(spec: oiio.ImageSpec, path: Path) -> Sequence[int]:
    """Z, a layer named for depth, or else red, where frame debuggers save it. A file of integers must be grey."""
    names = spec.channelnames
    layers: dict[str, dict[str, int]] = {}
    for index, name in enumerate(names):
        layer, _, channel = name.lower().rpartition(".")
        layers.setdefault(layer, {})[channel] = index
    found = []
    for layer, channels in layers.items():
        found += [index for channel, index in channels.items() if "depth" in channel]
        if "z" in channels and ("x" not in channels or "depth" in layer):  # beside X, it is part of a vector
            found.append(channels["z"])
        elif "depth" in layer:
            found.append(min(channels.values()))
    if "Z" in names and names.index("Z") in found:
        return [names.index("Z")]
    if len(set(found)) == 1:
        return found[:1]
    if len(layers) > 1 or found or {"x", "z"} <= layers[layer].keys():
        raise InputError(f"{path} has the channels {', '.join(names[:12])}; save its depth alone, or name it Z")
    return [0] if str(spec.format) in ("half", "float") else range(spec.nchannels)


def _declared_alpha(kind: str, spec: oiio.ImageSpec, start: bytes) -> str | None:
    """What the file says that its last channel is. None is for padding, which 32-bit TGA and BMP files often have."""
    if kind == "targa":
        alpha_bits = start[17] & 15
        return TGA_ALPHA_TYPES.get(spec.get_int_attribute("targa:alpha_type", 3)) if alpha_bits else None
    if kind == "bmp":
        has_masks = int.from_bytes(start[14:18], "little") >= 56
        return "straight" if has_masks and any(start[66:70]) else None
    if kind == "dds":
        return dds.DdsHeader(start).alpha
    if kind == "openexr" or (kind == "tiff" and not spec.get_int_attribute("tiff:UnassociatedAlpha")):
        return "premultiplied"
    return "straight"


def _in_display_window(pixels: np.ndarray, spec: oiio.ImageSpec) -> np.ndarray:
    """An EXR may store less than the picture, the rest being empty, or more."""
    if spec.roi == spec.roi_full:
        return pixels
    whole = np.zeros((spec.full_height, spec.full_width, pixels.shape[2]), pixels.dtype)
    top, left = spec.y - spec.full_y, spec.x - spec.full_x
    inside = pixels[max(-top, 0) : max(spec.full_height - top, 0), max(-left, 0) : max(spec.full_width - left, 0)]
    whole[max(top, 0) :, max(left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return whole


def _upright(pixels: np.ndarray, spec: oiio.ImageSpec) -> np.ndarray:
    orientation = spec.get_int_attribute("Orientation", 1)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def _picture(pixels: np.ndarray, metadata: Metadata) -> Picture:
    return Picture(pixels[..., 0] if pixels.shape[2] == 1 else pixels, metadata)
