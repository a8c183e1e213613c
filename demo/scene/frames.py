"""The recipe for our own part of the training data."""

from collections.abc import Iterable
from contextlib import closing

import moderngl
import numpy as np

from rsr_runtime.data.recorder import Recorder, average_down

from .look import Look
from .renderer import Scene

FRAMES_PER_LOOK = 3


def record_variations(ctx: moderngl.Context, recorder: Recorder, seeds: Iterable[int], size: tuple[int, int]) -> None:
    """Each seed is another village in another style. Seed 0 is the viewer's, and is best kept out of training."""
    width, height = size
    for seed in seeds:
        rng = np.random.default_rng([seed, 4])
        with closing(Scene(ctx, seed, Look.random(seed))) as scene:
            for time in rng.uniform(0, 1000, FRAMES_PER_LOOK):
                bias = float(rng.choice([0, 0, -0.5, -1]))
                aliased, depth = scene.read(width, height, time, mip_bias=bias)
                method = rng.choice(["supersampling", "msaa", "fxaa"], p=[0.55, 0.35, 0.1])
                if method == "supersampling":
                    smooth = average_down(scene.read(2 * width, 2 * height, time)[0], 2)
                else:
                    smooth, _ = scene.read(width, height, time, mip_bias=bias, anti_aliasing=method)
                recorder.add(aliased, scene.read(4 * width, 4 * height, time)[0], depth, smooth)
