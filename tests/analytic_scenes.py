"""Playing small scenes through a temporal model, and judging the pictures.

A scene is a function of x and y in display pixels and of the frame's number, so a render and its truth are both exact.
It gives greys, or colours along a last axis. Pictures are in levels, of which white has 255.
"""

import numpy as np

from rsr_runtime import Upscaler, jitter_offset
from rsr_runtime.quality.metrics import psnr

MODELS = ("temporal-fast", "temporal-balanced")
SIZE, DISPLAY = (48, 32), (96, 64)
INNER = np.s_[6:-6, 6:-6]


def fine(x, y):
    """Waves that the display can hold and one render cannot."""
    return 0.5 + 0.15 * np.sin(1.9 * x + 0.4 * y) + 0.15 * np.sin(0.3 * x - 1.7 * y) + 0.1 * np.sin(0.21 * x + 0.13 * y)


def broad(x, y):
    return 0.4 + 0.25 * np.sin(0.45 * x) * np.cos(0.38 * y)


def centres(samples=1):
    """x and y of `samples` by `samples` places in each display pixel."""
    return (np.mgrid[: samples * DISPLAY[1], : samples * DISPLAY[0]][::-1] + 0.5) / samples


def draw(scene, x, y, number):
    values = np.asarray(scene(x, y, number), np.float32)
    return values if values.ndim == 3 else np.repeat(values[..., None], 3, 2)


def truth(scene, number):
    return 255 * draw(scene, *centres(4), number).reshape(DISPLAY[1], 4, DISPLAY[0], 4, -1).mean((1, 3))


def play(model, scene, count, velocity=(0, 0), inputs=lambda x, y, number: {}, **options):
    """Every picture. `velocity` is what the vectors say, in display pixels a frame."""
    pictures = []
    with Upscaler(model, output_size=DISPLAY, **options) as upscale:
        for number in range(count):
            jitter = jitter_offset(number, SIZE, DISPLAY)
            y, x = 2 * (np.mgrid[: SIZE[1], : SIZE[0]] + 0.5 - np.reshape(jitter[::-1], (2, 1, 1)))
            call = {"depth": np.full(x.shape, 0.95), "motion": np.broadcast_to(np.divide(velocity, -2), (*x.shape, 2))}
            pictures.append(255 * upscale(draw(scene, x, y, number), jitter=jitter, **(call | inputs(x, y, number))))
    return np.array(pictures)


def single_frame(scene, number):
    y, x = 2 * (np.mgrid[: SIZE[1], : SIZE[0]] + 0.5)
    with Upscaler("balanced") as upscale:
        return 255 * upscale(draw(scene, x, y, number))


def score(picture, scene, number, part=INNER):
    return psnr(picture[part], truth(scene, number)[part])


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def shimmer(pictures, part=INNER):
    """How much the last 32 change from one to the next."""
    return rms(np.diff(pictures[-32:, *part], axis=0))
