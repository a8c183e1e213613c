"""Compare models on frame sets or clips."""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..data.clips import PARTS, TRUTH, Clip, find_clips
from ..data.files import same_file
from ..data.images import write_picture
from ..data.picture import Metadata
from ..errors import InputError
from ..model import DEFAULT_MODEL, load_model
from ..quality.crops import crop_row
from ..quality.evaluation import ClipScorer, score
from ..quality.pairs import INPUT_FOLDERS, PairSpec, Scene, find_scenes
from ..quality.summary import format_summary, summarise
from ..quality.trials import Contestants, Outsider, Trial
from . import options, report
from .outputs import protect_inputs, protect_pictures

GAME_TASKS = ("game", "temporal")

Round = tuple[Path, Callable[[], Iterable[Trial]]]
"""A frame set with one of its frames, or a whole clip. A bad file costs only its own round."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", metavar="FOLDER", nargs="+", type=Path, help="frame sets, clips, folders of clips, or of photos")
    add("--input", metavar="NAME", help="the input folder of a frame set (default: lr)")
    add("--against", type=Path, action="append", default=[], metavar="FOLDER", help="another upscaler's pictures")
    add("--crops", type=Path, metavar="FOLDER", help="write side-by-side crops here")
    add("--force", action="store_true", help="let them replace any picture of the same name")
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
    read = [folder / part for folder in clips or args.folders for part in (*PARTS, *INPUT_FOLDERS, "low", "high")]
    if args.crops and any(same_file(args.crops, folder) for folder in read):
        raise InputError(f"crops in {args.crops} would be taken for frames; choose another folder")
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
                        _write_crops(args, len(frames), trial, pictures)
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


def _write_crops(args: argparse.Namespace, number: int, trial: Trial, pictures: Mapping[str, Any]) -> None:
    path = args.crops / f"{number:04d}-{Path(trial.name).stem}.crops.png"
    if args.force:
        protect_inputs(path, *args.folders, *args.against, *args.models)
    else:
        protect_pictures([path])
    write_picture(path, crop_row({**pictures, "truth": trial.truth}), Metadata(signed=True))
