"""Compare models on frame sets or clips."""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..data.clips import TRUTH, Clip, find_clips
from ..data.images import write_picture
from ..errors import InputError
from ..model import DEFAULT_MODEL, load_model
from ..quality.crops import crop_row
from ..quality.evaluation import ClipScorer, score
from ..quality.pairs import PairSpec, Scene, find_scenes
from ..quality.summary import format_summary, summarise
from ..quality.trials import Contestants, Outsider, Trial
from . import options, report

GAME_TASKS = ("game", "temporal")

Round = tuple[Path, Callable[[], Iterable[Trial]]]
"""A frame set with one of its frames, or a whole clip. A bad file costs only its own round."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", metavar="FOLDER", nargs="+", type=Path, help="frame sets, clips, folders of clips, or of photos")
    add("--input", metavar="NAME", help="the input folder of a frame set (default: lr)")
    add("--against", type=Path, action="append", default=[], metavar="FOLDER", help="another upscaler's pictures")
    add("--crops", type=Path, metavar="FOLDER", help="write side-by-side crops here")
    add("--json", action="store_true")
    options.add_engine_options(parser, several_models=True)
    options.add_depth_options(parser)


def run(args: argparse.Namespace) -> int:
    models = {name: load_model(name) for name in args.models or [DEFAULT_MODEL]}
    first = next(iter(models.values()))
    if len({"game" if model.task in GAME_TASKS else (model.task, model.scale) for model in models.values()}) > 1:
        raise InputError("these models do different jobs, or enlarge photos by different factors; score them apart")
    clips = _clip_folders(args.folders)
    outsiders = {f"{folder}/": Outsider(folder, len(clips or args.folders) > 1) for folder in args.against}
    frames: list[dict[str, Any]] = []
    failed = False
    with Contestants(models, options.engine_options(args)) as contestants:
        rounds = _clip_rounds(contestants, clips, args) if clips else _frame_rounds(contestants, args)
        for folder, play in tqdm(rounds, unit="clip" if clips else "frame", leave=False, disable=None):
            scorers: dict[str, ClipScorer] = defaultdict(ClipScorer)
            try:
                for trial in play():
                    pictures = trial.pictures | {
                        label: each.picture(trial, folder) for label, each in outsiders.items()
                    }
                    if args.crops:
                        _write_crops(args.crops, len(frames), trial, pictures)
                    scores = {
                        label: scorers[label](picture, trial.truth, trial.motion)
                        if clips
                        else score(picture, trial.truth, first.task, first.scale)
                        for label, picture in pictures.items()
                    }
                    frames.append({"name": trial.name, "set": str(folder), "methods": scores})
            except InputError as error:
                report(error)
                failed = True
    if frames:
        summary = summarise(frames, contestants)
        print(json.dumps(summary, indent=2) if args.json else format_summary(summary))
    return int(failed)


def _clip_folders(folders: list[Path]) -> list[Path]:
    found = list(map(find_clips, folders))
    if any(found) and not all(found):
        raise InputError(f"{folders[found.index([])]} is no clip, and the others are; score them apart")
    return [clip for each in found for clip in each]


def _frame_rounds(contestants: Contestants, args: argparse.Namespace) -> list[Round]:
    models, convention = contestants.models, options.depth_convention(args)
    for name, model in models.items():
        if model.temporal:
            raise InputError(f"{name} needs clips, and {args.folders[0]} is none; record some with ClipRecorder")
    inputs = [args.input or ("low" if model.task == "lowlight" else "lr")]
    spec = PairSpec(model.task, model.scale, any(each.needs_depth for each in models.values()), inputs, any_ratio=True)

    def play(scene: Scene) -> Iterable[Trial]:
        return (contestants.try_pair(pair, convention) for pair in scene())

    return [(folder, partial(play, scene)) for folder in args.folders for scene in find_scenes(folder, spec)]


def _clip_rounds(contestants: Contestants, folders: list[Path], args: argparse.Namespace) -> list[Round]:
    if args.input or any(model.task not in GAME_TASKS for model in contestants.models.values()):
        raise InputError("clips are for the game models, and have one input; leave out --input and photo models")

    def play(folder: Path) -> Iterable[Trial]:
        clip = Clip(folder)
        if not clip.frames_with(TRUTH):
            raise InputError(f"{folder} has no ground truth in hr/; record its last frames with truth=")
        return contestants.try_clip(clip, options.depth_convention(args, clip.depth_convention))

    return [(folder, partial(play, folder)) for folder in folders]


def _write_crops(folder: Path, number: int, trial: Trial, pictures: Mapping[str, Any]) -> None:
    row = crop_row({**pictures, "truth": trial.truth})
    write_picture(folder / f"{number:04d}-{Path(trial.name).stem}.crops.png", row)
