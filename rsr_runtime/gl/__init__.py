"""Upscaling OpenGL textures in the caller's own context."""

from .upscaler import TextureUpscaler

__all__ = ["TextureUpscaler"]
