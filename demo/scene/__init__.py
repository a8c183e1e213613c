"""A village square, drawn with moderngl as a pure function of time and seed."""

from .camera import Moment
from .exposure import AutoExposure
from .look import LIGHTINGS, Look
from .renderer import ANTI_ALIASING, FAR, NEAR, Scene
from .shots import FRAME_SECONDS, Shot

__all__ = [
    "ANTI_ALIASING",
    "FAR",
    "FRAME_SECONDS",
    "LIGHTINGS",
    "NEAR",
    "AutoExposure",
    "Look",
    "Moment",
    "Scene",
    "Shot",
]
