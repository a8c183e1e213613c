"""Finding out what the caller's textures are, and what that asks of the kernels."""

import dataclasses
import operator
from collections.abc import Mapping
from typing import Any

from ..backends.glsl import enums
from ..backends.glsl.formats import COLOUR_FORMATS, DEPTH_FORMATS, FLOAT_DEPTH_FORMATS, SRGB_FORMATS, TextureInfo
from ..backends.glsl.state import State
from ..errors import InputError
from ..frames.planes import PLANES, check_given, check_size
from ..plan import Picture
from ..plan.request import PLAIN_SWIZZLE
from ..runtime.options import Settings
from ..runtime.pipeline import Framing, Layout

NOT_TEXTURES = {
    "Renderbuffer": "is a renderbuffer, which shaders cannot read; render into a texture instead",
    "Framebuffer": "is a framebuffer; pass the texture that is attached to it",
    "Buffer": "is a buffer, not a texture; pass a moderngl.Texture or a texture's GL name",
}


class Inspector:
    """Asks GL about a raw name every time, as it may have been respecified. A moderngl texture cannot change shape.

    Its swizzle can change. A sampler sees to that, unless it changes what the channels mean; the bridge checks it as
    it reads.
    """

    def __init__(self, state: State, role: str, unit: int, sampled: bool) -> None:
        self._state, self._role, self._unit, self._sampled = state, role, unit, sampled
        self.identity: object = None

    def __call__(self, texture: Any) -> TextureInfo:
        identity = getattr(texture, "mglo", None)  # moderngl swaps it when the texture is released
        if identity is None or identity is not self.identity:
            self.identity = None
            self._info = self._inspect(texture)
            _, channels = COLOUR_FORMATS.get(self._info.internal_format, ("", 0))
            self._watches_swizzle = self._sampled and self._role == "colour" and channels < 4
            self.identity = identity
        elif self._watches_swizzle:
            self._state.texture(self._unit, self._info.name)
            if (swizzle := self._state.swizzle()) != self._info.swizzle:
                self._info = self._info._replace(swizzle=swizzle)
        return self._info

    def _inspect(self, texture: Any) -> TextureInfo:
        gl, role = self._state.gl, self._role
        if role in PLANES:
            check_given(role, texture)
        if type(texture).__name__ in NOT_TEXTURES:
            raise InputError(f"{role} {NOT_TEXTURES[type(texture).__name__]}")
        if type(getattr(texture, "mglo", None)).__name__ in ("InvalidObject", "Gone"):
            raise InputError(f"{role} was released, or is an earlier result that is gone; pass a live texture")
        try:
            name = operator.index(getattr(texture, "glo", getattr(texture, "value", texture)))
        except TypeError:
            name = 0
        if name > 0 and not gl.IsTexture(name) and gl.IsRenderbuffer(name):
            raise InputError(f"{role} {NOT_TEXTURES['Renderbuffer']}")
        if name <= 0 or not gl.IsTexture(name):
            remedy = "pass a moderngl.Texture or a texture's GL name" + ", or the factor as a float" * (
                role == "exposure"
            )
            raise InputError(f"{role} is not a texture of this GL context; {remedy}")
        self._state.texture(self._unit, name)
        if gl.integer(enums.TEXTURE_BINDING_2D) != name:
            gl.GetError()  # the failed binding's, which is not the caller's to find
            raise InputError(
                f"{role} is multisampled or not 2D; resolve it into a plain 2D texture first (glBlitFramebuffer)"
            )
        width, height, internal_format = (
            gl.ask(gl.GetTexLevelParameteriv, enums.TEXTURE_2D, 0, question)[0]
            for question in (enums.TEXTURE_WIDTH, enums.TEXTURE_HEIGHT, enums.TEXTURE_INTERNAL_FORMAT)
        )
        return TextureInfo(name, (width, height), internal_format, self._state.swizzle())


def colour_format(texture: TextureInfo, role: str) -> tuple[str, int]:
    """Its element and channel count."""
    if texture.internal_format not in COLOUR_FORMATS:
        raise InputError(
            f"{role} has the unsupported format 0x{texture.internal_format:04X}; "
            "use 8-bit, 10-bit, 16-bit, half or float colour, neither integer nor compressed"
        )
    return COLOUR_FORMATS[texture.internal_format]


def texture_layout(textures: Mapping[str, TextureInfo], framing: Framing, settings: Settings, sampled: bool) -> Layout:
    """`sampled`: shaders read the textures, where the bridge reads back what they store."""
    source = textures["source"]
    element, channels = colour_format(source, "colour")
    if settings.pixels.raw and channels != 4:
        raise InputError("a RAW model needs the four Bayer planes in an RGBA texture; pack the mosaic first")
    swizzled = _as_sampled(source.swizzle, channels) != _as_sampled(PLAIN_SWIZZLE, channels)
    left_to_kernels = swizzled and not sampled and source.swizzle != "BGRA"
    pixels = dataclasses.replace(
        settings.pixels,
        element=element,
        channels=4 if swizzled or (channels == 3 and not sampled) else channels,  # RGBA is read back much faster
        alpha="none" if channels == 3 and not swizzled else settings.pixels.alpha,
        rgba_target=True,
        srgb=sampled and source.internal_format in SRGB_FORMATS,
        swizzle=source.swizzle if left_to_kernels else PLAIN_SWIZZLE,
    )
    planes = tuple(_plane(name, each, source, settings) for name, each in textures.items() if name != "source")
    motion_size = textures["motion"].size if "motion" in textures else None
    return Layout(source.size, pixels, planes, framing, bottom_up=True, motion_size=motion_size)


def _as_sampled(swizzle: str, channels: int) -> str:
    """Channels that a format lacks are read as 0, and alpha as 1."""
    return swizzle.translate(str.maketrans("RGBA"[channels:], "0001"[channels:]))


def _plane(name: str, texture: TextureInfo, source: TextureInfo, settings: Settings) -> Picture:
    plane, internal_format = PLANES[name], texture.internal_format
    check_size(name, texture.size, source.size)
    if name == "depth":
        element, channels = "FLOAT32", int(internal_format in DEPTH_FORMATS)
    else:
        element, channels = COLOUR_FORMATS.get(internal_format, ("", 0))
    if element not in plane.elements or channels < plane.channels:
        raise InputError(f"{name} has the format 0x{internal_format:04X}; use {plane.textures} texture")
    if not texture.swizzle.startswith(PLAIN_SWIZZLE[: plane.channels]):
        raise InputError(f"{name} has the swizzle {texture.swizzle}; set it to RGBA")
    if name == "depth" and settings.depth_convention.kind == "linear" and internal_format not in FLOAT_DEPTH_FORMATS:
        raise InputError("linear depth holds distances as floats, and this texture holds integers; use R32F")
    return Picture(name, element, plane.channels)
