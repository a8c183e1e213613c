"""Motion vectors from depth and a reprojection matrix, on the host, for recording a game with no velocity buffer."""

import numpy as np
from numpy.typing import ArrayLike

from .depth import DepthConvention, unit_depth
from .jitter import checked_matrix

OFF_SCREEN = 4.0  # in clip space


def camera_motion(
    depth: np.ndarray, jitter: tuple[float, float], reprojection: ArrayLike, convention: DepthConvention
) -> np.ndarray:
    """HxWx2 in render pixels. The rows of `depth` and of the result, and the jitter, run downwards."""
    (height, width), (slope, intercept) = depth.shape, convention.clip_z_terms
    to_pixels = np.array([width, -height]) / 2
    here = (np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5 - jitter) / to_pixels + (-1, 1)
    z = slope * growing_nearer(depth, convention) + intercept
    there = np.dstack([here, z, np.ones_like(z)]) @ checked_matrix(reprojection, "reprojection").T
    in_front = there[..., 3:] > 0
    step = np.where(in_front, there[..., :2] / np.where(in_front, there[..., 3:], 1) - here, OFF_SCREEN)
    return (step.clip(-OFF_SCREEN, OFF_SCREEN) * to_pixels).astype(np.float32)


def growing_nearer(depth: np.ndarray, convention: DepthConvention) -> np.ndarray:
    """1 - d, d or 1 / d, by kind: what the convention's terms apply to."""
    values = unit_depth(depth, convention.low_24_bits)
    if convention.kind == "linear":
        return 1 / np.maximum(values, 1e-20)
    return 1 - values if convention.kind == "standard" else values
