"""Finding pairs whose input and truth do not show the same thing in the same place. They would teach blur."""

from itertools import permutations

import numpy as np
from PIL import Image

MAX_SHIFT = 0.3  # output pixels: half a pixel, less what aliasing hides of it
CERTAINTY = 3  # standard errors. Aliasing alone seems to shift a small frame, but each part another way
BLOCK = 16
MAX_BLOCK_ERROR = 40
MAX_TONE_ERROR = 12  # levels, over the whole frame


def misalignment(source: np.ndarray, target: np.ndarray) -> str | None:
    """Why `target` is not an enlargement of `source`, or None if it is. Both are 8-bit RGB, at any ratio."""
    height, width = source.shape[:2]
    if min(height, width) < BLOCK:
        return None
    small = source.astype(np.float32)
    shrunk = np.dstack([_resize(target[..., channel], width, height) for channel in range(3)])
    if _channels_are_swapped(block_means(small, 4), block_means(shrunk, 4)):
        return "the two renders have their colour channels in different orders; store both as RGB"
    ratio = np.divide(target.shape[1::-1], (width, height))
    shift, uncertainty = (each * ratio for each in estimate_shift(small.mean(axis=2), shrunk.mean(axis=2)))
    if (np.abs(shift) > np.maximum(MAX_SHIFT, CERTAINTY * uncertainty)).any():
        return f"the truth is shifted by ({shift[0]:+.1f}, {shift[1]:+.1f}) of its pixels or more; turn jitter off"
    errors = block_means(small - shrunk, BLOCK)
    if np.abs(errors.mean(axis=(0, 1))).max() > MAX_TONE_ERROR:
        return "the two renders differ in brightness or tint; lock the exposure, and encode both alike"
    if np.abs(errors).max() > MAX_BLOCK_ERROR:
        return "the two renders show different things; lock time and random effects"
    return None


def _resize(plane: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize((width, height), Image.Resampling.HAMMING))


def block_means(picture: np.ndarray, size: int) -> np.ndarray:
    rows, columns = picture.shape[0] // size, picture.shape[1] // size
    return picture[: rows * size, : columns * size].reshape(rows, size, columns, size, -1).mean(axis=(1, 3))


def _channels_are_swapped(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether another order of the channels fits far better. Brightness is left out, since aliasing disturbs it."""
    first, second = (picture - picture.mean(axis=2, keepdims=True) for picture in (first, second))
    as_stored, *reordered = (np.abs(first[..., order] - second).mean() for order in permutations(range(3)))
    return bool(as_stored > 2 * min(reordered) + 0.25)


def _soften(plane: np.ndarray) -> np.ndarray:
    """Hides aliasing, and widens edges so that a gradient spans the shift."""
    for _ in range(4):
        plane = ((plane[:-2] + 2 * plane[1:-1] + plane[2:]) / 4).T
    return plane


def estimate_shift(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(x, y) between two planes, and its standard error.

    One Lucas-Kanade step for the whole frame, damped so that a featureless one gives no shift.
    """
    first, second = _soften(first), _soften(second)
    along_y, along_x = np.gradient((first + second) / 2)
    slopes, difference = np.dstack([along_x, along_y]).astype(np.float64), first - second
    flat = slopes.reshape(-1, 2)
    inverse = np.linalg.inv(flat.T @ flat + 0.01 * first.size * np.eye(2))
    shift = inverse @ (flat.T @ difference.ravel())
    unexplained = difference - slopes @ shift
    side = 6  # wider than the softening, so that blocks err independently
    pulls = block_means(slopes * unexplained[..., None], side).reshape(-1, 2) * side**2 @ inverse
    return shift, np.sqrt(np.square(pulls).sum(axis=0))
