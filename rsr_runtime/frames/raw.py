"""A simulated 12-bit RGGB camera, which makes RAW pairs from photos, and its textbook development."""

import numpy as np

from .colour import decode_srgb, encode_srgb, to_bytes

RAW_WHITE = 4095
CAMERA_TO_SRGB = np.array([[1.66, -0.52, -0.14], [-0.22, 1.52, -0.30], [0.02, -0.56, 1.54]])
WHITE_BALANCE = np.array([2.0, 1.0, 1.7])
SHOT_NOISE = 2.5e-4  # variance per unit of signal: a full well of 4,000 electrons
READ_NOISE = 1e-3
PLANE_COLOURS = (0, 1, 1, 2)


def pack_mosaic(mosaic: np.ndarray) -> np.ndarray:
    """HxW to (H/2)x(W/2)x4: plane 2i + j holds the pixels (2y + i, 2x + j)."""
    return np.stack([mosaic[i::2, j::2] for i in (0, 1) for j in (0, 1)], axis=-1)


def photograph(photo: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The packed planes that the camera records of an 8-bit sRGB picture with even sides."""
    camera = decode_srgb(photo / 255) @ np.linalg.inv(CAMERA_TO_SRGB).T / WHITE_BALANCE
    planes = np.stack([camera[i // 2 :: 2, i % 2 :: 2, colour] for i, colour in enumerate(PLANE_COLOURS)], axis=-1)
    noise = rng.standard_normal(planes.shape) * np.sqrt(SHOT_NOISE * np.maximum(planes, 0) + READ_NOISE**2)
    return np.rint(np.clip(planes + noise, 0, 1) * RAW_WHITE).astype(np.uint16)


def develop_bilinear(planes: np.ndarray) -> np.ndarray:
    """Bilinear demosaicing, then the camera's true white balance, colour matrix and the sRGB curve."""
    sparse = np.zeros((2 * planes.shape[0], 2 * planes.shape[1], 3))
    for i, colour in enumerate(PLANE_COLOURS):
        sparse[i // 2 :: 2, i % 2 :: 2, colour] = planes[..., i] / RAW_WHITE
    around = np.pad(sparse, ((1, 1), (1, 1), (0, 0)), mode="reflect")  # reflection keeps the Bayer phase
    edges = around[:-2, 1:-1] + around[2:, 1:-1] + around[1:-1, :-2] + around[1:-1, 2:]
    corners = around[:-2, :-2] + around[:-2, 2:] + around[2:, :-2] + around[2:, 2:]
    camera = sparse + edges * [0.5, 0.25, 0.5] + corners * [0.25, 0, 0.25]
    linear = np.clip((camera * WHITE_BALANCE) @ CAMERA_TO_SRGB.T, 0, 1)
    return to_bytes(encode_srgb(linear))
