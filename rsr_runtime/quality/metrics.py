"""Scores of pictures on the 0..255 scale."""

import numpy as np
from PIL import Image

from .sampling import inside, pixel_places, read_bilinear, read_nearest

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


def flip(picture: np.ndarray, truth: np.ndarray) -> float:
    """NVIDIA's LDR-FLIP, from 0 to 1: how much the two seem to differ when shown in turn, at 67 pixels a degree."""
    import flip_evaluator

    reference, test = (np.ascontiguousarray(each, np.float32) / 255 for each in (truth, picture))
    return float(flip_evaluator.evaluate(reference, test, "LDR", applyMagma=False, parameters={})[1])


def _planes(picture: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.atleast_3d(picture).transpose(2, 0, 1), np.float64)


def rms_contrast(picture: np.ndarray) -> float:
    return float(np.std(picture @ LUMA))


def studio_luma(picture: np.ndarray, border: int) -> np.ndarray:
    """What papers on photo super-resolution score: BT.601 Y, unrounded, without a border."""
    return 16 + picture[border:-border, border:-border] @ np.array([65.481, 128.553, 24.966]) / 255


def flicker(error: np.ndarray, last_error: np.ndarray, motion: np.ndarray) -> float | None:
    """The RMS change of each surface's error since the last frame. None if nothing was on screen in both.

    The errors are planes at the display's size, and `motion` is at the render size.
    """
    ratio = np.divide(error.shape[::-1], motion.shape[1::-1]).astype(np.float32)
    places = pixel_places(*error.shape[::-1])
    places += np.nan_to_num(read_nearest(motion, (places + 0.5) / ratio - 0.5).clip(-1e5, 1e5)) * ratio
    change = (error - read_bilinear(last_error, places))[inside(error, places)]
    return float(np.sqrt(np.mean(change**2))) if change.size else None


def shifted(picture: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Moved right and down by `offset` pixels, bicubically. It is HxWxC: uint8, uint16, or light."""
    if not offset.any():
        return picture
    margin, (height, width) = int(np.abs(offset).max()) + 3, picture.shape[:2]
    padded = np.pad(picture, ((margin, margin), (margin, margin), (0, 0)), mode="edge")
    left, top = margin - offset

    def moved(pixels: np.ndarray) -> np.ndarray:
        window = left, top, left + width, top + height
        return np.asarray(Image.fromarray(pixels).resize((width, height), Image.Resampling.BICUBIC, window))

    if picture.dtype.kind == "f":  # as light, the filter would ring around lamps
        light = np.dstack([moved(np.log1p(plane, dtype=np.float32)) for plane in padded.transpose(2, 0, 1)])
        return np.expm1(light.clip(0)).astype(picture.dtype)
    return np.dstack([moved(np.ascontiguousarray(plane)) for plane in padded.transpose(2, 0, 1)])


def bicubic(picture: np.ndarray, width: int, height: int) -> np.ndarray:
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC))
