"""Scores the temporal models on game clips and hard cases, and writes temporal.md. Exits 1 on a missed target."""

import argparse
import dataclasses
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import numpy as np

from demo.scene import Scene
from demo.scene.camera import Moment
from demo.scene.clips import Take, film
from demo.scene.shots import Shot, radians_per_pixel
from rsr_runtime import Clip, Upscaler, jitter_phases, render_settings
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.clips import NATIVE, PLAIN, TRUTH, ClipFrame
from rsr_runtime.data.files import write_file
from rsr_runtime.data.images import write_picture
from rsr_runtime.data.storing import average_down
from rsr_runtime.frames.colour import to_bytes
from rsr_runtime.frames.depth import unit_depth
from rsr_runtime.model import load_model
from rsr_runtime.quality.crops import crop_sheet
from rsr_runtime.quality.metrics import bicubic, psnr

from .report import Report, table

MEAN_GAINS = {"temporal-fast": 1.3, "temporal-balanced": 1.8}  # targets over bicubic at 2x, in dB
LEAD_OVER_FSR2 = 1.5
# Gains over bicubic of AMD's FSR 2.2.1 shaders, measured once on the same frames: by clip and render width.
FSR2 = {
    ("neverball-inferno", 320): 0.89,
    ("neverball-rails", 320): 0.18,
    ("openarena-explosion", 320): -2.07,
    ("openarena-falling", 320): -1.74,
    ("neverball-rails", 416): 0.35,
    ("neverball-rails", 224): 0.38,
}
DISPLAY, SUPERSAMPLING, SETTLED, LONG = (640, 360), 4, 32, 2000
PAN_SPEEDS = (0.01, 0.1, 0.3)  # display pixels each frame
PAN_DISPLAY = (320, 180)  # small, since every frame of a pan must be rendered
STILL = Shot(speed=0, frozen=True)
SPARK_SIDE, SPARK_SPACING = 3, 20  # render pixels

Method = Callable[[ClipFrame], np.ndarray]
Start = Callable[[str, tuple[int, int]], Method]
"""Gives a model with no history, at a display size."""


def on_device(stack: ExitStack) -> Start:
    def start(name: str, display: tuple[int, int]) -> Method:
        upscale = stack.enter_context(Upscaler(name, output_size=display))
        return lambda frame: upscale(frame.colour, **frame.inputs)

    return start


def in_pytorch(name: str, display: tuple[int, int]) -> Method:
    from rsr_runtime.training.temporal.player import Player

    player = Player(load_model(name), display)
    return lambda frame: to_bytes(
        player(frame.colour, unit_depth(frame.depth, False), frame.motion, frame.jitter, frame.reset, frame.reactive)
    )


def quality(picture: np.ndarray, truth: np.ndarray) -> float:
    return psnr(picture[4:-4, 4:-4], truth[4:-4, 4:-4])


def last_picture(method: Method, frames: Iterable[ClipFrame]) -> np.ndarray:
    for frame in frames:
        picture = method(frame)
    return picture


def truth_at(scene: Scene, moment: Moment, size: tuple[int, int] = DISPLAY) -> np.ndarray:
    large, _ = scene.read(SUPERSAMPLING * size[0], SUPERSAMPLING * size[1], moment)
    return average_down(large, SUPERSAMPLING)


def clip_pictures(clip: Clip, start: Start) -> dict[str, list[np.ndarray]]:
    """Each method's scored frames. Those that use one frame get the render with no jitter."""
    scored, display = clip.frames_with(TRUTH), clip.display_size
    assert display, f"{clip.folder} has no truth"

    def stored(part: str) -> list[np.ndarray]:
        return [picture for index in scored if (picture := clip.picture(part, index)) is not None]

    pictures = {"bicubic": [bicubic(plain, *display) for plain in stored(PLAIN)]}
    with Upscaler("balanced", output_size=display) as upscale:
        pictures["balanced"] = [upscale(plain) for plain in stored(PLAIN)]
    for name in MEAN_GAINS:
        played = map(start(name, display), clip)
        pictures[name] = [picture for index, picture in enumerate(played) if index in scored]
    return pictures | {"native": stored(NATIVE), "truth": stored(TRUTH)}


def score_clips(report: Report, folders: Sequence[Path], start: Start) -> list[dict[str, np.ndarray]]:
    """Returns the last pictures of the clips at 2x."""
    rows, at_2x, shown = [], [], []
    for clip in map(Clip, folders):
        pictures = clip_pictures(clip, start)
        truths, (width, height) = pictures["truth"], clip.render_size
        scores = {name: fmean(map(quality, each, truths)) for name, each in pictures.items()}
        gains = {name: score - scores["bicubic"] for name, score in scores.items()}
        gains["FSR 2"] = FSR2[clip.folder.name, width]
        is_2x = truths[0].shape[1] == 2 * width
        least = dict.fromkeys(MEAN_GAINS, gains["FSR 2"] + LEAD_OVER_FSR2)
        if is_2x:
            least["temporal-balanced"] = max(least["temporal-balanced"], gains["balanced"])
            at_2x.append(gains)
            shown.append({name: each[-1] for name, each in pictures.items()})
        label = f"`{clip.folder.name}`" + ("" if is_2x else f" from {width}x{height}")
        rows.append([label, f"{scores['bicubic']:.2f}", *_gain_cells(report, gains, least)])
    mean = {name: fmean(gains[name] for gains in at_2x) for name in at_2x[0]}
    rows.append(["Mean at 2x", "", *_gain_cells(report, mean, MEAN_GAINS)])
    report.add(
        "## Game clips",
        "Gain over bicubic in dB: RGB PSNR of the last 8 of 32 frames, less 4 pixels a side, from 320x180 to 640x360.\n"
        "Bicubic and `balanced` get a render with no jitter. FSR 2 is AMD's own shaders, version 2.2.1, run once on\n"
        "llvmpipe with no sharpening and no masks; it is not tuned for PSNR.\n"
        "No model was trained or chosen on these maps.",
        table(["Clip", "Bicubic, dB", "`balanced`", "FSR 2", *(f"`{name}`" for name in MEAN_GAINS), "Native"], rows),
        "Targets: means of 1.3 and 1.8 dB, 1.5 dB over FSR 2 on each clip, and `temporal-balanced` never below\n"
        "`balanced` at 2x.",
    )
    return shown


def _gain_cells(report: Report, gains: dict[str, float], least: dict[str, float]) -> list[str]:
    names = ("balanced", "FSR 2", *MEAN_GAINS, "native")
    return [report.judged(f"{gains[name]:+.2f}", gains[name] >= least.get(name, -np.inf)) for name in names]


class HardCases:
    """Each case is one or more rows: what was measured, its target, and a figure for each model."""

    def __init__(self, report: Report, scene: Scene, start: Start) -> None:
        self._report, self._scene, self._start = report, scene, start
        self.rows: list[list[str]] = []
        still = Take(STILL, DISPLAY)
        self._resting = self._frames(still, jitter_phases(still.settings[0], DISPLAY))

    def _frames(self, take: Take, count: int) -> list[ClipFrame]:
        return [frame for _, frame in islice(film(self._scene, take), count)]

    def _models(self, display: tuple[int, int] = DISPLAY) -> list[Method]:
        return [self._start(name, display) for name in MEAN_GAINS]

    def _row(self, label: str, figures: Iterable[float], least: float = -np.inf, most: float = np.inf) -> None:
        target = f"{least:g} or more" if np.isfinite(least) else f"{most:g} or less"
        self.rows.append([label, target, *(self._report.judged(f"{x:.2f}", least <= x <= most) for x in figures)])

    def rest(self) -> dict[str, np.ndarray]:
        """Returns the pictures at frame 32."""
        moment, models = STILL.moment(0, self._scene.look), self._models()
        truth, native = truth_at(self._scene, moment), self._scene.read(*DISPLAY, moment)[0]
        early, gains, flicker = [], [], []
        for model in models:
            pictures = map(model, cycle(self._resting))
            early.append(next(islice(pictures, SETTLED - 1, None)))
            late = np.stack(list(islice(pictures, LONG - 2 * SETTLED, LONG - SETTLED)))
            gains.append(quality(late[-1], truth) - quality(early[-1], truth))
            flicker.append(np.sqrt(np.mean(np.diff(late.astype(np.float32), axis=0) ** 2)))
        leads = [quality(picture, truth) - quality(native, truth) for picture in early]
        self._row(f"At rest: dB over native at frame {SETTLED}", leads, least=3)
        self._row(f"At rest: dB gained from there to frame {LONG:,}", gains, least=0)
        self._row("At rest: RMS change between frames, in levels", flicker, most=0.8)
        size, bias = render_settings(DISPLAY)
        plain = self._scene.read(*size, moment, mip_bias=bias)[0]
        with Upscaler("balanced") as upscale:
            single = {"bicubic": bicubic(plain, *DISPLAY), "balanced": upscale(plain)}
        return single | dict(zip(MEAN_GAINS, early, strict=True)) | {"native": native, "truth": truth}

    def pan(self, speed: float) -> None:
        turn = speed * radians_per_pixel(self._scene.look, PAN_DISPLAY[1])
        shot = dataclasses.replace(STILL, pan=(0.96 * turn, 0.28 * turn))
        old, fresh = self._models(PAN_DISPLAY), self._models(PAN_DISPLAY)
        for number, (_, frame) in enumerate(islice(film(self._scene, Take(shot, PAN_DISPLAY)), LONG)):
            pictures = [model(frame) for model in (old + fresh if number >= LONG - 1 - SETTLED else old)]
        truth = truth_at(self._scene, shot.moment(LONG - 1, self._scene.look), PAN_DISPLAY)
        long_run, short_run = np.reshape([quality(picture, truth) for picture in pictures], (2, -1))
        label = f"Pan of {speed} pixels a frame: dB at frame {LONG:,} over a run of {SETTLED} frames"
        self._row(label, long_run - short_run, least=-0.1)

    def cut(self) -> None:
        shot = Shot(cut_every=SETTLED)
        announced = self._frames(Take(shot, DISPLAY), SETTLED + 5)
        unannounced = [dataclasses.replace(frame, reset=False) for frame in announced]
        truth = truth_at(self._scene, shot.moment(SETTLED + 4, self._scene.look))
        with_reset, without = (
            [quality(last_picture(model, frames), truth) for model in self._models()]
            for frames in (announced, unannounced)
        )
        self._row("Four frames after a cut: dB lost with no reset", np.subtract(with_reset, without), most=0.5)

    def spark(self) -> None:
        """White dots all over the resting scene, for four frames. The trace is the light left where each one was."""
        clean = list(islice(cycle(self._resting), SETTLED + 4 + 3))
        y, x = np.indices(clean[0].depth.shape) % SPARK_SPACING
        dots = np.atleast_3d((x < SPARK_SIDE) & (y < SPARK_SIDE))
        sparked = list(clean)
        for number in range(SETTLED, SETTLED + 4):
            sparked[number] = dataclasses.replace(clean[number], colour=np.where(dots, 255, clean[number].colour))
        traces = []
        for first, second in zip(self._models(), self._models(), strict=True):
            light = (last_picture(first, sparked).astype(np.float32) - last_picture(second, clean)).mean(axis=2)
            tiles = light.reshape(-1, 2 * SPARK_SPACING, DISPLAY[0] // (2 * SPARK_SPACING), 2 * SPARK_SPACING)
            traces.append(tiles[:, : 2 * SPARK_SIDE, :, : 2 * SPARK_SIDE].mean(axis=(1, 3)))
        self._row("Three frames after sparks with no vectors: mean trace, in levels", map(np.mean, traces), most=2)

    def flat(self) -> None:
        colour = np.full_like(self._resting[0].colour, (200, 31, 117))
        frames = [dataclasses.replace(frame, colour=colour) for frame in self._frames(Take(Shot(), DISPLAY), 8)]
        errors = [np.abs(last_picture(model, frames).astype(int) - colour[0, 0]).max() for model in self._models()]
        self._row("Flat colour in motion: largest error, in levels", errors, most=0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path, help="the test clips, with hr, plain and native")
    parser.add_argument("--pytorch", action="store_true", help="run the PyTorch reference in place of the kernels")
    parser.add_argument("--out", type=Path, default=Path("results"))
    args, report = parser.parse_args(), Report()
    with ExitStack() as stack:
        start = in_pytorch if args.pytorch else on_device(stack)
        engine = "the PyTorch reference" if args.pytorch else "the kernels"
        report.add("# Temporal results", f"Written by `python -m benchmarks.temporal_quality`, from {engine}.")
        shown = score_clips(report, args.clips, start)
        cases = HardCases(report, Scene(headless_context(), lively=True), start)
        shown.append(cases.rest())
        for speed in PAN_SPEEDS:
            cases.pan(speed)
        cases.cut()
        cases.spark()
        cases.flat()
    report.add(
        "## Hard cases",
        "On the demo scene, seed 0, which no model was trained on, from 320x180 to 640x360.\n"
        "The pans have half those sizes. The truth averages 4x4 samples.",
        table(["Case", "Target", *(f"`{name}`" for name in MEAN_GAINS)], cases.rows),
        "![The clips at 2x, and the scene at rest](temporal.png)",
    )
    write_picture(args.out / "temporal.png", crop_sheet(shown))
    write_file(args.out / "temporal.md", report.text())
    return int(report.missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
