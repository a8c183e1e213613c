"""Conversions between the types of samples, and between linear light and the curves that encode it."""

import numpy as np

BRIGHTEST = 65504.0  # the largest half float


def to_unit(pixels: np.ndarray) -> np.ndarray:
    """Floats in which white is 1."""
    white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1
    return pixels.astype(np.float32) / np.float32(white)


def to_bytes(pixels: np.ndarray) -> np.ndarray:
    return from_unit(pixels, np.dtype(np.uint8))


def from_unit(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """As unsigned integers, which stop at black and white."""
    if pixels.dtype == dtype:
        return pixels
    return (bounded(to_unit(pixels), 1) * np.iinfo(dtype).max + 0.5).astype(dtype)


def bounded(light: np.ndarray, most: float = BRIGHTEST) -> np.ndarray:
    """As the upscalers read it: NaN is 0, and infinity the nearest limit."""
    return np.fmin(np.fmax(light, 0, dtype=np.float32), most)


def decode_srgb(encoded: np.ndarray) -> np.ndarray:
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def encode_srgb(light: np.ndarray) -> np.ndarray:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def tone_map(light: np.ndarray) -> np.ndarray:
    """HDR as 8-bit sRGB, by c / (1 + c), to look at and to score."""
    light = bounded(light)
    return to_bytes(encode_srgb(light / (1 + light)))


def encode_hdr(light: np.ndarray) -> np.ndarray:
    """HDR in 8 bits, on the curve that the kernels give a single-frame network."""
    return to_bytes((1 - (1 + 16 * bounded(light)) ** -0.25) * (32 / 31))
