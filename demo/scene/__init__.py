"""A village square, drawn with moderngl as a pure function of time and seed."""

from .look import Look
from .renderer import ANTI_ALIASING, FAR, NEAR, Scene

__all__ = ["ANTI_ALIASING", "FAR", "NEAR", "Look", "Scene"]
