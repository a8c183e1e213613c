"""Texture formats, and finding out what a caller's texture is."""

import operator
from typing import Any, NamedTuple

from ..errors import InputError
from . import enums
from .state import State


class Storage(NamedTuple):
    """How one kind of sample is held in the RGBA texture that we write."""

    internal_format: int
    sample_type: int
    image_format: str
    moderngl_dtype: str


STORAGE = {
    "UINT8": Storage(enums.RGBA8, enums.UNSIGNED_BYTE, "rgba8", "f1"),
    "UINT16": Storage(enums.RGBA16, enums.UNSIGNED_SHORT, "rgba16", "nu2"),
    "FLOAT16": Storage(enums.RGBA16F, enums.HALF_FLOAT, "rgba16f", "f2"),
    "FLOAT32": Storage(enums.RGBA32F, enums.FLOAT, "rgba32f", "f4"),
    "RGB10_A2": Storage(enums.RGB10_A2, enums.UNSIGNED_INT_2_10_10_10_REV, "rgb10_a2", "nu2"),
}
LAYOUTS = {1: enums.RED, 2: enums.RG, 3: enums.RGB, 4: enums.RGBA}
SRGB_FORMATS = {enums.SRGB: 3, enums.SRGB8: 3, enums.SRGB_ALPHA: 4, enums.SRGB8_ALPHA8: 4}
_BY_CHANNELS = [
    ("UINT8", tuple(LAYOUTS.values())),
    ("UINT8", (enums.R8, enums.RG8, enums.RGB8, enums.RGBA8)),
    ("UINT16", (enums.R16, enums.RG16, enums.RGB16, enums.RGBA16)),
    ("FLOAT16", (enums.R16F, enums.RG16F, enums.RGB16F, enums.RGBA16F)),
    ("FLOAT32", (enums.R32F, enums.RG32F, enums.RGB32F, enums.RGBA32F)),
]
COLOUR_FORMATS = (
    {name: (element, channels) for element, names in _BY_CHANNELS for channels, name in enumerate(names, 1)}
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
BGR_SWIZZLE = (enums.BLUE, enums.GREEN, enums.RED)


class TextureInfo(NamedTuple):
    name: int
    size: tuple[int, int]
    internal_format: int
    swizzle: tuple[int, ...]


def inspect(state: State, unit: int, texture: Any, role: str) -> TextureInfo:
    """Takes a moderngl texture or a raw name, and leaves it bound to `unit`."""
    gl = state.gl
    try:
        name = operator.index(getattr(texture, "glo", getattr(texture, "value", texture)))
    except TypeError:
        name = 0
    if type(texture).__name__ in ("Renderbuffer", "Buffer", "Framebuffer") or name <= 0 or not gl.IsTexture(name):
        raise InputError(f"{role} is not a texture of this GL context; pass a moderngl.Texture or a texture's GL name")
    state.texture(unit, name)
    if gl.integer(enums.TEXTURE_BINDING_2D) != name:
        gl.GetError()  # the failed binding's, which is not the caller's to find
        raise InputError(
            f"{role} is multisampled or not 2D; resolve it into a plain 2D texture first (glBlitFramebuffer)"
        )
    ask, level = gl.ask, gl.GetTexLevelParameteriv
    return TextureInfo(
        name,
        (
            ask(level, enums.TEXTURE_2D, 0, enums.TEXTURE_WIDTH)[0],
            ask(level, enums.TEXTURE_2D, 0, enums.TEXTURE_HEIGHT)[0],
        ),
        ask(level, enums.TEXTURE_2D, 0, enums.TEXTURE_INTERNAL_FORMAT)[0],
        swizzle_of_bound_texture(state),
    )


class Inspector:
    """Asks GL about a raw name every time, as it may have been respecified. A moderngl texture cannot change shape."""

    def __init__(self, unit: int, role: str) -> None:
        self._unit, self._role = unit, role
        self._last: tuple[object, TextureInfo] | None = None

    def __call__(self, state: State, texture: Any) -> TextureInfo:
        identity = getattr(texture, "mglo", None)  # moderngl swaps this when the texture is released
        if identity is None or self._last is None or self._last[0] is not identity:
            self._last = identity, inspect(state, self._unit, texture, self._role)
        return self._last[1]


def swizzle_of_bound_texture(state: State) -> tuple[int, ...]:
    return tuple(state.gl.ask(state.gl.GetTexParameteriv, enums.TEXTURE_2D, enums.TEXTURE_SWIZZLE_RGBA)[:3])


def colour_format(texture: TextureInfo, role: str) -> tuple[str, int]:
    """Its element and channel count."""
    if texture.internal_format not in COLOUR_FORMATS:
        raise InputError(
            f"{role} has the unsupported format 0x{texture.internal_format:04X}; "
            "use 8-bit, 10-bit, 16-bit, half or float colour, neither integer nor compressed"
        )
    element, channels = COLOUR_FORMATS[texture.internal_format]
    plain = texture.swizzle == (enums.RED, enums.GREEN, enums.BLUE)
    if not (plain or (texture.swizzle == BGR_SWIZZLE if channels > 2 else texture.swizzle[0] == enums.RED)):
        raise InputError(f"{role} has an unsupported swizzle; use RGBA or BGRA")
    return element, channels
