"""The sections of the temporal benchmark that score recorded clips, as `rsr evaluate` does."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Unpack

import numpy as np

from rsr_runtime import Clip
from rsr_runtime.data.clips import NATIVE, TRUTH, ClipFrame
from rsr_runtime.model import load_model
from rsr_runtime.quality.evaluation import ClipScorer, Scores, mean_scores
from rsr_runtime.quality.trials import Contestants, Outsider
from rsr_runtime.runtime.options import Options

from .methods import MODELS
from .report import Report, table
from .temporal_models import NAMES, CropRows, Models, Row, add_rows, quality

FSR2, MEAN = "FSR 2", "Mean"
# The targets that are absolute hold for the test clips alone.
GAME_CLIPS = ["neverball-inferno", "neverball-rails", "openarena-explosion", "openarena-falling"]
MEAN_GAINS, MEAN_FLIP = dict(zip(NAMES, (2.1, 2.6), strict=True)), {"temporal-balanced": 0.043}
GAME_LEAD, HDR_LEAD = 1.5, 1.0  # dB over FSR 2, on each clip
HDR_MEANS = dict(zip(NAMES, (27.1, 27.6), strict=True))
HDR_CLIPS = {"grove": (26.92, 8.1), "showroom": (27.30, 6.8), "street": (23.71, 10.2)}  # least PSNR, most flicker
LIGHT_SCALES, MOST_SWING = (1 / 1000, 1 / 64, 1, 16), 0.2
STEP_FRAMES, MOST_STEP_COST = 8, 0.1

Results = dict[str, dict[str, Scores]]  # by clip, then by method


def games(report: Report, models: Models, clips: Sequence[Clip], against: Path | None) -> CropRows:
    results, shown = _scored({"balanced": "balanced", **models.sources}, models.options, clips, against)
    is_test_set = [clip.folder.name for clip in clips] == GAME_CLIPS

    def gain(row: str, method: str) -> str:
        scores, least = (
            {name: each["psnr"] - results[row]["bicubic"]["psnr"] for name, each in results[row].items()},
            [],
        )
        if method in NAMES and row == MEAN and is_test_set:
            least.append(MEAN_GAINS[method])
        if method in NAMES and FSR2 in scores:
            least.append(scores[FSR2] + GAME_LEAD)
        if method == "temporal-balanced":
            least.append(scores["balanced"])
        return report.figure(scores[method], "+.2f", max(least, default=-math.inf))

    def flip(method: str) -> str:
        most = MEAN_FLIP.get(method, math.inf) if is_test_set else math.inf
        return report.figure(round(results[MEAN][method]["flip"], 3), ".3f", most=most)

    _, *methods = results[MEAN]
    rows = [
        [row, f"{each['bicubic']['psnr']:.2f}", *(gain(row, name) for name in methods)] for row, each in results.items()
    ]
    report.add(
        "Gain over bicubic, in dB of RGB PSNR, and NVIDIA's FLIP, where lower is better. Bicubic and `balanced` get a\n"
        "render with no jitter. [The method](../quality.md#temporal-models) describes the clips and FSR 2's pictures.",
        table(["Clip", "Bicubic, dB", *map(_heading, methods)], [*rows, ["Mean FLIP", *map(flip, results[MEAN])]]),
    )
    return shown


def hdr(report: Report, models: Models, clips: Sequence[Clip], against: Path | None) -> CropRows:
    results, shown = _scored(models.sources, models.options, clips, against)
    bounds = {}
    if [clip.folder.name for clip in clips] == list(HDR_CLIPS):
        bounds = {(f"`{clip}`", name): pair for clip, pair in HDR_CLIPS.items() for name in NAMES}
        bounds |= {(MEAN, name): (least, math.inf) for name, least in HDR_MEANS.items()}

    def cell(row: str, method: str) -> str:
        scores, (least, most) = results[row][method], bounds.get((row, method), (-math.inf, math.inf))
        if method in NAMES and (peer := results[row].get(FSR2)):
            least, most = max(least, peer["psnr"] + HDR_LEAD), min(most, peer.get("flicker", math.inf))
        flicker = report.figure(scores["flicker"], ".1f", most=most) if "flicker" in scores else "-"
        return f"{report.figure(scores['psnr'], '.2f', least)} / {flicker}"

    methods = list(results[MEAN])
    rows = [[row, *(cell(row, method) for method in methods)] for row in results]
    report.add(
        "PSNR in dB / flicker in levels, after c / (1 + c) and sRGB.",
        table(
            ["Clip", *map(_heading, methods)],
            [*rows, ["Mean FLIP", *(f"{results[MEAN][name]['flip']:.3f}" for name in methods)]],
        ),
    )
    return shown


def stills(report: Report, models: Models, clips: Sequence[Clip]) -> None:
    results, _ = _scored({name: name for name in MODELS}, models.options, clips, None, psnr_only=True)
    rows = [
        [row, *(report.figure(scores[name]["psnr"] - scores["bicubic"]["psnr"], "+.2f", 0) for name in MODELS)]
        for row, scores in results.items()
    ]
    report.add("Gain over bicubic in dB, with `hdr=True`.", table(["Clip", *map(_heading, MODELS)], rows))


def light(report: Report, models: Models, clips: Sequence[Clip]) -> None:
    def rows(clip: Clip) -> Iterator[Row]:
        frames, scored = list(clip), clip.frames_with(TRUTH)
        step = scored[len(scored) // 2]

        def scores(name: str, factors: Sequence[float], declared: bool) -> dict[int, float]:
            lit = [_lit(frame, factor, declared) for frame, factor in zip(frames, factors, strict=True)]
            return clip_scores(models, name, clip, lit, factors)

        scaled = {name: {k: scores(name, [k] * len(clip), False) for k in LIGHT_SCALES} for name in NAMES}
        swings = [np.ptp([fmean(each.values()) for each in scaled[name].values()]) for name in NAMES]
        yield Row(f"`{clip.folder.name}`: best less worst, from 1/1000 to 16 times the light", swings, most=MOST_SWING)
        after = [index for index in scored if 0 <= index - step < STEP_FRAMES]
        for way, factor in (("up", 4), ("down", 1 / 4)):
            factors = [factor if index >= step else 1 for index in range(len(clip))]
            stepped = {name: scores(name, factors, True) for name in NAMES}
            costs = [fmean(scaled[name][1][index] - stepped[name][index] for index in after) for name in NAMES]
            yield Row(f"`{clip.folder.name}`: lost to a declared step of two stops {way}", costs, most=MOST_STEP_COST)

    about = f"In dB, with each result brought back to the truth's light. A step counts for {STEP_FRAMES} frames."
    add_rows(report, about, [row for clip in clips for row in rows(clip)])


def clip_scores(
    models: Models,
    name: str,
    clip: Clip,
    frames: Iterable[ClipFrame],
    factors: Sequence[float] = (),
    **options: Unpack[Options],
) -> dict[int, float]:
    """The PSNR of each frame that has a truth. `factors` are what the frames' light was multiplied by."""
    options |= Options(hdr=clip.hdr, depth_convention=clip.depth_convention)
    return {
        index: quality(picture / np.float32(factors[index]) if factors else picture, truth)
        for index, picture in enumerate(models.play(name, clip.display_size, frames, **options))
        if (truth := clip.picture(TRUTH, index)) is not None
    }


def _lit(frame: ClipFrame, factor: float, declared: bool) -> ClipFrame:
    return dataclasses.replace(
        frame,
        colour=frame.rgb * np.float32(factor),
        pre_exposure=frame.pre_exposure * (factor if declared else 1),
        exposure=frame.exposure and frame.exposure / factor,
    )


def _scored(
    sources: Mapping[str, str], options: Options, clips: Sequence[Clip], against: Path | None, psnr_only: bool = False
) -> tuple[Results, CropRows]:
    """Also the mean of the methods that every clip has, and each clip's last pictures."""
    results: Results = {}
    shown = []
    with Contestants({name: load_model(source) for name, source in sources.items()}, options) as contestants:
        for clip in clips:
            peer = Outsider(against, True) if against and (against / clip.folder.name).is_dir() else None
            scorers: dict[str, ClipScorer] = defaultdict(ClipScorer)
            scores = defaultdict(list)
            for trial in contestants.try_clip(clip, clip.depth_convention):
                theirs = {FSR2: peer.picture(trial, clip.folder)} if peer else {}
                pictures = {"bicubic": trial.pictures["bicubic"], **theirs, **trial.pictures}
                for name, picture in pictures.items():
                    if psnr_only:
                        scores[name].append({"psnr": quality(picture, trial.truth)})
                    else:
                        scores[name].append(scorers[name](picture, trial.truth, trial.motion))
            label = f"`{clip.folder.name}`"
            results[f"`{clip.folder}`" if label in results else label] = {k: mean_scores(v) for k, v in scores.items()}
            shown.append(pictures | {"truth": trial.truth})
    common = [name for name in shown[0] if all(name in each for each in results.values())]
    mean = {name: mean_scores(each[name] for each in results.values()) for name in common}
    return results | {MEAN: mean}, [{name: row[name] for name in (*common, "truth")} for row in shown]


def _heading(method: str) -> str:
    return {"bicubic": "Bicubic", FSR2: FSR2, NATIVE: "Native"}.get(method, f"`{method}`")
