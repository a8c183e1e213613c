"""Upscaling OpenGL textures, and the GLSL back end. Nothing outside this package imports moderngl."""

from .upscaler import TextureUpscaler

__all__ = ["TextureUpscaler"]
