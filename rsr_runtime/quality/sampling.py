"""Reading pictures between their pixels. A place is (x, y), and whole numbers are pixel centres."""

import numpy as np


def pixel_places(width: int, height: int) -> np.ndarray:
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).astype(np.float32)


def inside(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    x, y = places[..., 0], places[..., 1]
    return (x >= 0) & (y >= 0) & (x <= picture.shape[1] - 1) & (y <= picture.shape[0] - 1)


def read_nearest(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    x, y = (np.rint(axis).astype(np.intp) for axis in _clamped(picture, places))
    return picture[y, x]


def read_bilinear(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`picture` is HxW or HxWxC, of floats."""
    x, y = _clamped(picture, places)
    left, top = x.astype(np.intp), y.astype(np.intp)
    right, bottom = np.minimum(left + 1, picture.shape[1] - 1), np.minimum(top + 1, picture.shape[0] - 1)
    across, down = (np.expand_dims(part % 1, tuple(range(2 - picture.ndim, 0))) for part in (x, y))
    upper = picture[top, left] * (1 - across) + picture[top, right] * across
    lower = picture[bottom, left] * (1 - across) + picture[bottom, right] * across
    return upper * (1 - down) + lower * down


def blurred(plane: np.ndarray, passes: int) -> np.ndarray:
    """Close to a Gaussian with a variance of `passes` / 2."""
    plane = np.pad(plane, passes, mode="edge")
    for _ in range(2 * passes):
        plane = ((plane[:-2] + 2 * plane[1:-1] + plane[2:]) / 4).T
    return plane


def _clamped(picture: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.clip(places[..., 0], 0, picture.shape[1] - 1), np.clip(places[..., 1], 0, picture.shape[0] - 1)
