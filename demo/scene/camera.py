"""Where the camera is at each moment, and its matrices."""

from typing import NamedTuple

import numpy as np

from .look import Look
from .mesh import UP, on_circle, unit


class Moment(NamedTuple):
    """All that a frame depends on: the world's time, the eye, the point that it looks at, and the exposure."""

    time: float
    eye: tuple[float, ...]
    target: tuple[float, ...]
    exposure: float = 1.0


def camera_pose(time: float, look: Look) -> tuple[np.ndarray, np.ndarray]:
    """The eye, and the point that it looks at. It walks round the garden."""
    angle = 0.9 + 0.07 * time
    if look.roaming:
        eye = on_circle(angle, 9 + 3.8 * np.sin(0.31 * time), 2.6 + 2 * np.sin(0.47 * time))
        return eye, eye + on_circle(0.83 * time, 1, 0.35 * np.sin(1.1 * time) - 0.1)
    eye = on_circle(angle, 8.2 + 0.7 * np.sin(0.21 * time), 1.6 + 0.15 * np.sin(0.33 * time))
    return eye, on_circle(angle + 1.5, 2.2, 1.75)


def view_matrix(eye: np.ndarray, target: np.ndarray) -> np.ndarray:
    back = unit(eye - target)
    right = unit(np.cross(UP, back))
    matrix = np.eye(4)
    matrix[:3, :3] = right, np.cross(back, right), back
    matrix[:3, 3] = -matrix[:3, :3] @ eye
    return matrix


def perspective(field_of_view: float, aspect: float, near: float, far: float) -> np.ndarray:
    focal = 1 / np.tan(np.radians(field_of_view) / 2)
    matrix = np.diag([focal / aspect, focal, (far + near) / (near - far), 0])
    matrix[2, 3], matrix[3, 2] = 2 * far * near / (near - far), -1
    return matrix
