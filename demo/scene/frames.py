"""The recipe for our own part of the training data."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

import moderngl
import numpy as np
from PIL import Image

from rsr_runtime import PRESETS, render_settings
from rsr_runtime.data.recorder import Recorder
from rsr_runtime.data.storing import average_down

from .lettering import interface
from .look import Look
from .renderer import Scene, Size
from .specks import specks

FRAMES_PER_LOOK = 3
SPECK_SAMPLES = 8  # on a side of a pixel
MSAA_PLACES = ((1, 3), (3, 7), (5, 1), (7, 5))  # the usual rotated grid, in those samples


def record_variations(ctx: moderngl.Context, recorder: Recorder, seeds: Iterable[int], size: Size) -> None:
    """Each seed is another village in another style. Seed 0 is the viewer's, and is best kept out of training."""
    width, height = size
    biases = [render_settings(size, preset).mip_bias for preset in PRESETS]
    for seed in seeds:
        rng = np.random.default_rng([seed, 4])
        with closing(Scene(ctx, seed, Look.random(seed))) as scene:
            for time in rng.uniform(0, 1000, FRAMES_PER_LOOK):
                aliased_bias, smooth_bias = (rng.choice(biases, 2) * (rng.random(2) < 0.7)).tolist()
                aliased, depth = scene.read(width, height, time, mip_bias=aliased_bias)
                method = rng.choice(["supersampling", "msaa", "fxaa"], p=[0.25, 0.45, 0.3])
                if method == "supersampling":
                    smooth = average_down(scene.read(2 * width, 2 * height, time)[0], 2)
                else:
                    smooth, _ = scene.read(width, height, time, mip_bias=smooth_bias, anti_aliasing=method)
                recorder.add(aliased, scene.read(4 * width, 4 * height, time)[0], depth, smooth)


def record_interfaces(recorder: Recorder, seeds: Iterable[int], size: Size, fonts: Sequence[Path]) -> None:
    """Text is never aliased. `lr` is shrunk as a video would be, and `lr_aa` as a font's own smoothing does it."""
    for seed in seeds:
        rng = np.random.default_rng([seed, 7])
        scale = int(rng.choice([2, 4]))
        large = interface(size, scale, fonts, rng)
        shrunk, smoothed = np.asarray(large.resize(size, Image.Resampling.BICUBIC)), np.asarray(large.reduce(scale))
        recorder.add(shrunk, np.asarray(large), _flat_depth(size, rng), smoothed)


def record_specks(recorder: Recorder, seeds: Iterable[int], size: Size) -> None:
    for seed in seeds:
        rng = np.random.default_rng([seed, 8])
        large, middle = np.asarray(specks(size, SPECK_SAMPLES, rng)), SPECK_SAMPLES // 2
        samples = [large[y::SPECK_SAMPLES, x::SPECK_SAMPLES] for y, x in ((middle, middle), *MSAA_PLACES)]
        recorder.add(samples[0], large, _flat_depth(size, rng), np.mean(samples[1:], axis=0) / 255)


def _flat_depth(size: Size, rng: np.random.Generator) -> np.ndarray:
    return np.full(size[::-1], rng.choice([0, 1, rng.uniform(0.9, 1)]), np.float32)
