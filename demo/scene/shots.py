"""How the camera and the world move from one frame to the next."""

from dataclasses import dataclass

import numpy as np

from .camera import Moment, camera_pose
from .look import Look
from .mesh import on_circle

FRAME_SECONDS = 1 / 30
CUT_SECONDS = 31.0  # how far along its walk a cut takes the camera


@dataclass(frozen=True)
class Shot:
    """`Shot(speed=0, frozen=True)` is at rest, and `Shot(frozen=True)` moves nothing but the camera."""

    start: float = 0.0  # seconds
    speed: float = 1.0  # of the camera's walk
    pan: tuple[float, float] = (0.0, 0.0)  # radians each frame, to the right and up
    frozen: bool = False  # the world stands still
    cut_every: int = 0  # frames

    def moment(self, frame: float, look: Look) -> Moment:
        elapsed = frame * FRAME_SECONDS
        eye, target = camera_pose(self.start + self.speed * elapsed + CUT_SECONDS * self.cuts_before(frame), look)
        if any(self.pan):
            x, y, z = target - eye
            yaw, pitch = np.arctan2(z, x) + self.pan[0] * frame, np.arctan2(y, np.hypot(x, z)) + self.pan[1] * frame
            target = eye + on_circle(yaw, np.cos(pitch), np.sin(pitch))
        return Moment(self.start + (0 if self.frozen else elapsed), tuple(eye), tuple(target))

    def cuts_before(self, frame: float) -> int:
        return int(max(frame, 0) // self.cut_every) if self.cut_every else 0


def radians_per_pixel(look: Look, height: int) -> float:
    """In the middle of a picture that is `height` pixels high."""
    return float(2 * np.tan(np.radians(look.field_of_view) / 2) / height)
