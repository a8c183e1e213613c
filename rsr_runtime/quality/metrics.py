"""Scores of pictures on the 0..255 scale."""

import numpy as np
from PIL import Image

PERFECT_PSNR = 100.0
LUMA = np.array([0.299, 0.587, 0.114])


def psnr(picture: np.ndarray, truth: np.ndarray) -> float:
    """In dB, capped so that a perfect match can be averaged and written as JSON."""
    error = float(np.mean(np.square(picture.astype(np.float32) - truth), dtype=np.float64))
    return min(10 * float(np.log10(255**2 / error)), PERFECT_PSNR) if error else PERFECT_PSNR


def ssim(picture: np.ndarray, truth: np.ndarray) -> float:
    """Mean over channels and over whole 11x11 Gaussian windows (sigma 1.5; smaller for a smaller picture)."""
    size = min(11, *truth.shape[:2])
    taps = np.exp(-((np.arange(size) - (size - 1) / 2) ** 2) / (2 * 1.5**2))
    taps /= taps.sum()

    def blur(plane: np.ndarray) -> np.ndarray:
        for _ in range(2):
            plane = np.ascontiguousarray((np.lib.stride_tricks.sliding_window_view(plane, size, axis=0) @ taps).T)
        return plane

    scores = []
    for a, b in zip(_planes(picture), _planes(truth), strict=True):
        mean_a, mean_b = blur(a), blur(b)
        squares, product = mean_a**2 + mean_b**2, mean_a * mean_b
        variances, covariance = blur(a * a + b * b) - squares, blur(a * b) - product
        c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
        scores.append(np.mean((2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))))
    return float(np.mean(scores))


def _planes(picture: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.atleast_3d(picture).transpose(2, 0, 1), np.float64)


def rms_contrast(picture: np.ndarray) -> float:
    return float(np.std(picture @ LUMA))


def studio_luma(picture: np.ndarray, border: int) -> np.ndarray:
    """What papers on photo super-resolution score: BT.601 Y, unrounded, without a border."""
    return 16 + picture[border:-border, border:-border] @ np.array([65.481, 128.553, 24.966]) / 255


def bicubic(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC))
