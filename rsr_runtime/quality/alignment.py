"""Finding pairs whose input and truth do not show the same thing in the same place. They would teach blur."""

import numpy as np

MAX_SHIFT = 0.3  # input pixels; half an output pixel is 0.25, and a whole one 0.5
BLOCK = 16
MAX_BLOCK_ERROR = 40


def misalignment(source: np.ndarray, target: np.ndarray) -> str | None:
    """Why `target` is not an enlargement of `source`, or None if it is. Their sizes must already fit."""
    height, width = source.shape[:2]
    if min(height, width) < BLOCK:
        return None
    scale = target.shape[0] // height
    small = source.mean(axis=2, dtype=np.float32)
    shrunk = _block_means(target.mean(axis=2, dtype=np.float32), scale)
    shift = _shift(_soften(small), _soften(shrunk))
    if np.abs(shift).max() > MAX_SHIFT:
        return f"the truth is shifted by ({shift[0]:+.1f}, {shift[1]:+.1f}) input pixels or more; turn jitter off"
    if np.abs(_block_means(small - shrunk, BLOCK)).max() > MAX_BLOCK_ERROR:
        return "the two renders show different things; lock time and random effects"
    return None


def _block_means(plane: np.ndarray, size: int) -> np.ndarray:
    rows, columns = plane.shape[0] // size, plane.shape[1] // size
    return plane[: rows * size, : columns * size].reshape(rows, size, columns, size).mean(axis=(1, 3))


def _soften(plane: np.ndarray) -> np.ndarray:
    """Hides aliasing, and widens edges so that a gradient spans the shift."""
    for _ in range(4):
        plane = ((plane[:-2] + 2 * plane[1:-1] + plane[2:]) / 4).T
    return plane


def _shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One Lucas-Kanade step for the whole frame, damped so that a featureless one gives no shift."""
    along_y, along_x = np.gradient((first + second) / 2)
    slopes = np.stack([along_x.ravel(), along_y.ravel()]).astype(np.float64)
    return np.linalg.solve(slopes @ slopes.T + 0.01 * first.size * np.eye(2), slopes @ (first - second).ravel())
