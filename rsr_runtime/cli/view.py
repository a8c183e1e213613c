"""Compare upscalers on a live scene or on your own frames."""

# First, so that an install with no extras is sent to 'viewer', and not to 'gl', which is only a part of it.
import imgui_bundle  # noqa: F401

from ..demo.viewer.command import add_arguments, run

__all__ = ["add_arguments", "run"]
