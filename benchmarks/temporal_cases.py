"""The sections of the temporal benchmark that film the demo scene: rests, slow pans and sudden changes."""

import dataclasses
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from statistics import fmean
from typing import Unpack

import numpy as np

from demo.scene import Scene
from demo.scene.camera import Moment
from demo.scene.clips import Take, film
from demo.scene.shots import Shot, radians_per_pixel
from rsr_runtime import Clip, jitter_phases
from rsr_runtime.data.clips import ClipFrame
from rsr_runtime.data.storing import average_down
from rsr_runtime.runtime.options import Options, Size

from .report import Report
from .temporal_clips import clip_scores
from .temporal_models import NAMES, CropRows, Models, Row, add_rows, quality

DISPLAY, SUPERSAMPLING, SETTLED, LONG = (640, 360), 4, 32, 2000
SMALL = (320, 180)  # for pans, every frame of which must be rendered
PAN_SPEEDS = (0.01, 0.1, 0.3)  # display pixels each frame
STILL = Shot(speed=0, frozen=True)
SPARK_SIDE, SPARK_SPACING = 3, 20  # render pixels
REST_LEADS, REST_FLICKER, MOST_HALF_COST = (5, 6), (0.8, 0.6), 0.05
SCENE = "The demo scene at 2x, shown at {}x{}, against a truth of 4x4 samples."


def rest(report: Report, models: Models, scene: Scene) -> CropRows:
    moment, frames = STILL.moment(0, scene.look), _resting(scene, DISPLAY)
    truth, native = _truth(scene, moment, DISPLAY), scene.read(*DISPLAY, moment)[0]
    leads, flicker, shown = [], [], {}
    for name in NAMES:
        scores, last = [], deque[np.ndarray](maxlen=SETTLED)
        for number, picture in enumerate(models.play(name, DISPLAY, islice(cycle(frames), LONG)), 1):
            last.append(picture)
            if number % SETTLED == 0 or number == LONG:
                scores.append(quality(picture, truth))
        leads.append(np.subtract(scores, quality(native, truth)))
        flicker.append(np.sqrt(np.mean(np.diff(np.array(last, np.float32), axis=0) ** 2)))
        shown[name] = last[-1]
    rows = [
        Row(f"dB over native at frame {SETTLED}", [each[0] for each in leads], least=REST_LEADS),
        Row(f"The least of that, up to frame {LONG:,}", [each.min() for each in leads], least=REST_LEADS),
        Row(f"dB gained from frame {SETTLED} to frame {LONG:,}", [each[-1] - each[0] for each in leads], least=0),
        Row("RMS change between the last frames, in levels", flicker, most=REST_FLICKER),
    ]
    add_rows(report, SCENE.format(*DISPLAY), rows)
    return [shown | {"native": native, "truth": truth}]


def pans(report: Report, models: Models, scene: Scene) -> None:
    def row(speed: float) -> Row:
        frames, truth = _pan(scene, speed)
        runs = frames, frames[-1 - SETTLED :]
        long_run, short_run = ([quality(_last(models, name, SMALL, run), truth) for name in NAMES] for run in runs)
        return Row(f"{speed} pixels a frame", np.subtract(long_run, short_run), least=-0.1)

    about = f"dB at frame {LONG:,}, over a run of only the last {SETTLED} frames. {SCENE.format(*SMALL)}"
    add_rows(report, about, map(row, PAN_SPEEDS))


def changes(report: Report, models: Models, scene: Scene) -> None:
    resting = _resting(scene, DISPLAY)
    rows = [_cut(models, scene), _sparks(models, resting), _flat_colour(models, scene)]
    add_rows(report, SCENE.format(*DISPLAY), rows)


def half(report: Report, models: Models, scene: Scene, clips: Sequence[Clip]) -> None:
    resting = _resting(scene, SMALL)
    for name in NAMES:
        with models.start(name, SMALL, precision="half") as upscale:
            upscale(resting[0].colour, **resting[0].inputs)
        if upscale.kernel_precision != "half":
            problem = f"Not measured: `{name}` got {upscale.kernel_precision} kernels on {upscale.device.name}."
            return report.add(report.judged(problem, False))

    def rows() -> Iterator[Row]:
        for clip in clips:
            costs = [
                -np.diff([fmean(clip_scores(models, name, clip, clip, precision=each).values()) for each in both])[0]
                for name in NAMES
            ]
            yield Row(f"`{clip.folder.name}`", costs, most=MOST_HALF_COST)
        at_rest = list(islice(cycle(resting), LONG)), _truth(scene, STILL.moment(0, scene.look), SMALL)
        for label, (frames, truth) in (("At rest", at_rest), ("Pan of 0.1 pixels a frame", _pan(scene, 0.1))):
            costs = [
                -np.diff([quality(_last(models, name, SMALL, frames, precision=each), truth) for each in both])[0]
                for name in NAMES
            ]
            yield Row(f"{label}, at frame {LONG:,}", costs, most=MOST_HALF_COST)

    both = "float", "half"
    add_rows(report, f"dB that half arithmetic loses beside float, on {upscale.device.name}.", rows())


def _cut(models: Models, scene: Scene) -> Row:
    shot = Shot(cut_every=SETTLED)
    announced = _frames(scene, Take(shot, DISPLAY), SETTLED + 5)
    unannounced = [dataclasses.replace(frame, reset=False) for frame in announced]
    truth = _truth(scene, shot.moment(SETTLED + 4, scene.look), DISPLAY)
    with_reset, without = (
        [quality(_last(models, name, DISPLAY, frames), truth) for name in NAMES] for frames in (announced, unannounced)
    )
    return Row("Four frames after a cut: dB lost with no reset", np.subtract(with_reset, without), most=0.5)


def _sparks(models: Models, resting: list[ClipFrame]) -> Row:
    """White dots all over the resting scene, for four frames. The trace is the light left where each one was."""
    clean = list(islice(cycle(resting), SETTLED + 4 + 3))
    y, x = np.indices(clean[0].depth.shape) % SPARK_SPACING
    dots = np.atleast_3d((x < SPARK_SIDE) & (y < SPARK_SIDE))
    sparked = list(clean)
    for number in range(SETTLED, SETTLED + 4):
        sparked[number] = dataclasses.replace(clean[number], colour=np.where(dots, 255, clean[number].colour))
    traces = []
    for name in NAMES:
        with_sparks, without = (_last(models, name, DISPLAY, frames).mean(axis=2) for frames in (sparked, clean))
        tiles = (with_sparks - without).reshape(
            -1, 2 * SPARK_SPACING, DISPLAY[0] // (2 * SPARK_SPACING), 2 * SPARK_SPACING
        )
        traces.append(tiles[:, : 2 * SPARK_SIDE, :, : 2 * SPARK_SIDE].mean())
    return Row("Three frames after sparks with no vectors: mean trace, in levels", traces, most=2)


def _flat_colour(models: Models, scene: Scene) -> Row:
    walk = _frames(scene, Take(Shot(), DISPLAY), 8)
    colour = np.full_like(walk[0].colour, (200, 31, 117))
    frames = [dataclasses.replace(frame, colour=colour) for frame in walk]
    errors = [np.abs(_last(models, name, DISPLAY, frames).astype(int) - colour[0, 0]).max() for name in NAMES]
    return Row("Flat colour in motion: largest error, in levels", errors, most=0)


def _last(
    models: Models, name: str, display: Size, frames: Iterable[ClipFrame], **options: Unpack[Options]
) -> np.ndarray:
    return deque(models.play(name, display, frames, **options), maxlen=1)[0]


def _frames(scene: Scene, take: Take, count: int) -> list[ClipFrame]:
    return [frame for _, frame in islice(film(scene, take), count)]


def _resting(scene: Scene, display: Size) -> list[ClipFrame]:
    """One round of the jitter, which then repeats."""
    take = Take(STILL, display)
    return _frames(scene, take, jitter_phases(take.settings[0], display))


def _pan(scene: Scene, speed: float) -> tuple[list[ClipFrame], np.ndarray]:
    """Its frames, and the truth of the last."""
    turn = speed * radians_per_pixel(scene.look, SMALL[1])
    shot = dataclasses.replace(STILL, pan=(0.96 * turn, 0.28 * turn))
    return _frames(scene, Take(shot, SMALL), LONG), _truth(scene, shot.moment(LONG - 1, scene.look), SMALL)


def _truth(scene: Scene, moment: Moment, size: Size) -> np.ndarray:
    large, _ = scene.read(SUPERSAMPLING * size[0], SUPERSAMPLING * size[1], moment)
    return average_down(large, SUPERSAMPLING)
