"""Sub-pixel jitter, and the camera matrices that temporal upscaling needs."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError

PHASES_AT_NATIVE = 8


def jitter_phases(size: tuple[int, int], display_size: tuple[int, int]) -> int:
    """The frames after which the jitter repeats: enough for eight samples in each display pixel."""
    ratio = display_size[0] / size[0] if size[0] > 0 else 1
    return round(PHASES_AT_NATIVE * max(ratio, 1) ** 2)


def jitter_offset(frame_number: int, size: tuple[int, int], display_size: tuple[int, int]) -> tuple[float, float]:
    """How far to move this frame's picture, in render pixels within ±0.5: pixel x then samples x + 0.5 - jitter."""
    index = frame_number % jitter_phases(size, display_size) + 1
    return _halton(index, 2) - 0.5, _halton(index, 3) - 0.5


def jittered_projection(
    projection: ArrayLike, jitter: tuple[float, float], size: tuple[int, int], *, top_row_first: bool
) -> np.ndarray:
    """The projection, or view-projection, that moves the picture by `jitter`. Matrices act on column vectors.

    Jitter runs along the frame's own axes, so `top_row_first` says how the upscaler will get the frame: False for a
    GL texture, and True for an array.
    """
    if min(size) <= 0:
        raise InputError(f"a frame of {size[0]}x{size[1]} cannot be jittered; skip frames while the window is empty")
    shift = np.eye(4)
    shift[0, 3] = 2 * jitter[0] / size[0]
    shift[1, 3] = 2 * jitter[1] / size[1] * (-1 if top_row_first else 1)
    return shift @ checked_matrix(projection, "the projection")


def reprojection_matrix(view_projection: ArrayLike, last_view_projection: ArrayLike) -> np.ndarray:
    """What `reprojection=` takes: from this frame's clip space to the last one's. Give both matrices without jitter."""
    last = checked_matrix(last_view_projection, "the last view-projection")
    try:
        return last @ np.linalg.inv(checked_matrix(view_projection, "the view-projection"))
    except np.linalg.LinAlgError:
        raise InputError("the view-projection has no inverse; give projection @ view") from None


def checked_matrix(matrix: ArrayLike, what: str) -> np.ndarray:
    values = np.asarray(matrix, np.float64)
    if values.shape != (4, 4):
        raise InputError(f"{what} has the shape {values.shape}; give a 4x4 matrix that acts on column vectors")
    if not np.isfinite(values).all():
        raise InputError(f"{what} holds a NaN or an infinity; give a finite 4x4 matrix")
    return values


def _halton(index: int, base: int) -> float:
    """The digits of `index`, mirrored behind the point."""
    value, weight = 0.0, 1.0
    while index:
        index, digit = divmod(index, base)
        weight /= base
        value += digit * weight
    return value
