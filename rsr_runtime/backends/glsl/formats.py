"""Texture formats."""

from typing import NamedTuple

from ...plan.request import ELEMENT_BYTES, PLAIN_SWIZZLE
from . import enums


class Storage(NamedTuple):
    """How one kind of sample is held in the RGBA texture that we write."""

    internal_format: int
    sample_type: int
    moderngl_dtype: str


STORAGE = {
    "UINT8": Storage(enums.RGBA8, enums.UNSIGNED_BYTE, "f1"),
    "UINT16": Storage(enums.RGBA16, enums.UNSIGNED_SHORT, "nu2"),
    "FLOAT16": Storage(enums.RGBA16F, enums.HALF_FLOAT, "f2"),
    "FLOAT32": Storage(enums.RGBA32F, enums.FLOAT, "f4"),
    "RGB10_A2": Storage(enums.RGB10_A2, enums.UNSIGNED_INT_2_10_10_10_REV, "nu2"),
}
LAYOUTS = {1: enums.RED, 2: enums.RG, 3: enums.RGB, 4: enums.RGBA}
SRGB_FORMATS = {enums.SRGB: 3, enums.SRGB8: 3, enums.SRGB_ALPHA: 4, enums.SRGB8_ALPHA8: 4}
_SIZED = {
    "UINT8": (enums.R8, enums.RG8, enums.RGB8, enums.RGBA8),
    "UINT16": (enums.R16, enums.RG16, enums.RGB16, enums.RGBA16),
    "FLOAT16": (enums.R16F, enums.RG16F, enums.RGB16F, enums.RGBA16F),
    "FLOAT32": (enums.R32F, enums.RG32F, enums.RGB32F, enums.RGBA32F),
}
COLOUR_FORMATS = (
    {name: (element, channels) for element, names in _SIZED.items() for channels, name in enumerate(names, 1)}
    | {name: ("UINT8", channels) for channels, name in LAYOUTS.items()}
    | {name: ("UINT8", channels) for name, channels in SRGB_FORMATS.items()}
    | {enums.RGB10: ("RGB10_A2", 3), enums.RGB10_A2: ("RGB10_A2", 4)}
    | {enums.R11F_G11F_B10F: ("FLOAT16", 3), enums.RGB9_E5: ("FLOAT16", 3)}
)
# The layout in which each is read. Engines also keep depth in one-channel colour textures.
DEPTH_FORMATS = dict.fromkeys((enums.R16, enums.R16F, enums.R32F), enums.RED) | dict.fromkeys(
    (
        *(enums.DEPTH_COMPONENT, enums.DEPTH_COMPONENT16, enums.DEPTH_COMPONENT24, enums.DEPTH_COMPONENT32),
        *(enums.DEPTH_COMPONENT32F, enums.DEPTH_STENCIL, enums.DEPTH24_STENCIL8, enums.DEPTH32F_STENCIL8),
    ),
    enums.DEPTH_COMPONENT,
)
FLOAT_DEPTH_FORMATS = (enums.R16F, enums.R32F, enums.DEPTH_COMPONENT32F, enums.DEPTH32F_STENCIL8)


class TextureInfo(NamedTuple):
    name: int
    size: tuple[int, int]
    internal_format: int
    swizzle: str = PLAIN_SWIZZLE


class SwizzleChanged(Exception):
    """The texture is no longer what its `TextureInfo` says, so it must be looked at again."""


def texture_format(element: str, channels: int) -> int:
    return enums.RGB10_A2 if element == "RGB10_A2" else _SIZED[element][channels - 1]


def texel_bytes(internal_format: int) -> int:
    element, channels = COLOUR_FORMATS[internal_format]
    return ELEMENT_BYTES[element] * channels
