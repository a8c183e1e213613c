"""Clips of the scene, as frames in memory or as folders."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from rsr_runtime import PRESETS, ClipRecorder, jitter_offset, render_settings
from rsr_runtime.data.clips import ClipFrame

from .camera import Moment
from .exposure import AutoExposure
from .look import Look
from .renderer import Scene, Size
from .resources import read_texture
from .shots import Shot, radians_per_pixel

CAMERA_SHARES = {"walk": 0.6, "pan": 0.2, "rest": 0.2}
PAN_SPEEDS = (0.01, 2.0)  # display pixels each frame


@dataclass(frozen=True)
class Take:
    """How one clip is filmed."""

    shot: Shot
    display: Size
    ratio: float = 2.0
    mip_bias: float | None = None  # None is the advised one

    @property
    def settings(self) -> tuple[Size, float]:
        size, advised = render_settings(self.display, self.ratio, temporal=True)
        return size, advised if self.mip_bias is None else self.mip_bias


def choose_take(
    seed: int,
    look: Look,
    display: Size,
    *,
    camera: str | None = None,
    frozen: bool | None = None,
    pan_speed: float | None = None,
    cut_every: int = 0,
    ratio: float | None = None,
    mip_bias: float | None = None,
) -> Take:
    """What is left open is drawn at random, except for seed 0: the viewer's walk, at 2x and the advised bias."""
    rng = np.random.default_rng([seed, 6])
    drawn_camera = str(rng.choice(list(CAMERA_SHARES), p=list(CAMERA_SHARES.values())))
    drawn_ratio = float(rng.choice([*PRESETS.values(), 2, rng.uniform(1, 3)]))
    drawn_pan, walk_speed = np.exp(rng.uniform(np.log([PAN_SPEEDS[0], 0.15]), np.log([PAN_SPEEDS[1], 2])))
    start, heading, stillness = rng.uniform(0, (1000, 2 * np.pi, 1)).tolist()
    sharper = rng.random() < 0.5
    if seed == 0:
        drawn_camera, drawn_ratio, drawn_pan, walk_speed = "walk", 2.0, 0.1, 1.0
        start, heading, stillness, sharper = 0.0, 0.3, 1.0, True

    camera = camera or ("pan" if pan_speed else drawn_camera)
    turn = (pan_speed or drawn_pan) * radians_per_pixel(look, display[1]) if camera == "pan" else 0.0
    if frozen is None:
        frozen = stillness < (0.15 if camera == "walk" else 0.5)
    pan = float(turn * math.cos(heading)), float(turn * math.sin(heading))
    shot = Shot(start, float(walk_speed) if camera == "walk" else 0.0, pan, frozen, cut_every)
    ratio = ratio or drawn_ratio
    if mip_bias is None:
        mip_bias = render_settings(display, ratio, temporal=True).mip_bias + (0 if sharper else 1)
    return Take(shot, display, ratio, mip_bias)


def film(scene: Scene, take: Take) -> Iterator[tuple[Moment, ClipFrame]]:
    """Frames without end, as arrays with the top row first."""
    shot, (size, mip_bias) = take.shot, take.settings
    auto_exposure = AutoExposure(scene)
    for number in count():
        now, before = auto_exposure.exposed(shot.moment(number, scene.look)), shot.moment(number - 1, scene.look)
        x, y = jitter_offset(number, size, take.display)
        colour, depth, motion = map(read_texture, scene.render_jittered(size, now, before, (x, -y), mip_bias, number))
        cut = shot.cuts_before(number) != shot.cuts_before(number - 1)
        motion = motion * np.array([1, -1], motion.dtype)
        yield now, ClipFrame(colour[..., :3], depth[..., 0], motion, (x, y), cut, pre_exposure=now.exposure)


def record_clip(
    folder: Path, scene: Scene, take: Take, frames: int, scored: int, supersampling: int, baselines: bool
) -> None:
    """The last `scored` frames get their truth, and with `baselines` their plain and native renders too."""
    (width, height), (size, mip_bias) = take.display, take.settings
    notes = {"shot": dataclasses.asdict(take.shot), "mip_bias": mip_bias}
    recorder = ClipRecorder(folder, take.display, hdr=scene.look.modern, notes=notes)

    @lru_cache(maxsize=1)  # at rest, one render serves every frame
    def references(moment: Moment) -> dict[str, Any]:
        large, _ = scene.read(width * supersampling, height * supersampling, moment, supersampling=supersampling)
        pictures = {"truth": large}
        if baselines:
            pictures["plain"] = scene.read(*size, moment, mip_bias=render_settings(take.display, take.ratio)[1])[0]
            pictures["native"] = scene.read(width, height, moment)[0]
        return pictures

    for number, (moment, frame) in zip(range(frames), film(scene, take), strict=False):
        recorder.add(frame.colour, **frame.inputs, **(references(moment) if number >= frames - scored else {}))
