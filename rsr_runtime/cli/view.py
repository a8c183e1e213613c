"""Compare upscalers on a live scene or on your own frames."""

from ..demo.viewer.command import add_arguments, run

__all__ = ["add_arguments", "run"]
