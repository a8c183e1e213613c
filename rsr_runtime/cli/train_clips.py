"""The part of `rsr train` for temporal models, which train on clips."""

import argparse
import dataclasses
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from torch import Tensor

from ..data.clips import Clip, find_clips
from ..data.images import write_picture
from ..errors import InputError
from ..frames.colour import to_bytes
from ..model import Model
from ..quality.crops import crop_sheet
from ..training.checkpoint import Settings, starting_point
from ..training.cluster import join_cluster
from ..training.graph_network import GraphNetwork
from ..training.loop import Run
from ..training.temporal import scoring
from ..training.temporal.dataset import ClipSet, load_clips
from ..training.temporal.networks import WIDTHS, untrained_model
from ..training.temporal.trainer import ClipTrainer
from . import options

FOR_SINGLE_FRAMES = (
    "depth",
    "input",
    "colour_space",
    "form",
    "preset",
    "loss",
    "masked_warm_up",
    "teacher",
    "bfloat16",
)
SMALLEST_CROP = 16


def train_on_clips(args: argparse.Namespace, wanted: Settings) -> Run:
    _check_options(args, wanted)
    found = [find_clips(folder) for folder in args.folders]
    for folder, clips in zip(args.folders, found, strict=True):
        if not clips:
            raise InputError(f"{folder} holds no clips, which a temporal model needs; record some with ClipRecorder")
    wanted = dataclasses.replace(wanted, frames=[[clip.name for clip in clips] for clips in found])
    folders = list({clip.resolve(): clip for clips in found for clip in clips}.values())
    args.output.parent.mkdir(parents=True, exist_ok=True)
    with join_cluster() as cluster, tempfile.TemporaryFile(dir=args.output.parent) as cache:
        checkpoint = cluster.from_leader(
            starting_point(args.output, wanted, lambda _: None, args.force) if cluster.leads else None
        )
        assert checkpoint is not None
        recipe, start = checkpoint.settings.recipe, checkpoint.settings.start
        network = GraphNetwork(start or untrained_model(args.widths or WIDTHS[args.network], recipe.seed))
        clip_set = load_clips(folders, recipe.crop, partial(_open, args), cache, quiet=not cluster.leads)
        result = ClipTrainer(network, clip_set, checkpoint, args.output, cluster).train()
        if cluster.leads:
            _report(args, result, start, network, clip_set)
    return result


def _open(args: argparse.Namespace, folder: Path) -> Clip:
    clip = Clip(folder)
    clip.depth_convention = options.depth_convention(args, clip.depth_convention)
    return clip


def _check_options(args: argparse.Namespace, wanted: Settings) -> None:
    for name in FOR_SINGLE_FRAMES:
        if name in wanted.options:
            raise InputError(f"--{name.replace('_', '-')} is for single-frame models; leave it out")
    if args.widths and wanted.start:
        raise InputError("a trained model keeps its shape; give --network to train a new one")
    if wanted.recipe.crop % 2 or wanted.recipe.crop < SMALLEST_CROP:
        raise InputError(f"on clips --crop counts display pixels; give an even number, {SMALLEST_CROP} or more")


def _report(args: argparse.Namespace, result: Run, start: Model | None, network: GraphNetwork, clips: ClipSet) -> None:
    print(f"{result.step} steps in {result.seconds / 60:.1f} min. Held back: {', '.join(clips.held_back)}")
    print("PSNR on windows of those clips:")
    if start:
        print(f"  {'before':9}{result.start_score:6.2f} dB")
    gain = f", {result.best_score - result.start_score:+.3f}" if start else ""
    print(f"  {'after':9}{result.best_score:6.2f} dB{gain}")
    if result.best_score == result.start_score:
        print("Training gained nothing, so the model is as it started. Try more clips or more minutes.")
    networks = ({"before": GraphNetwork(start)} if start else {}) | {"after": network}
    rows = [
        {name: _last_picture(next(scoring.play(each, shot))) for name, each in networks.items()}
        | {"truth": _last_picture(shot.truth)}
        for clip in list(clips.held_back.values())[:4]
        for shot in scoring.windows(clip, 1)
    ]
    crops = args.output.with_suffix(".crops.png")
    write_picture(crops, crop_sheet(rows))
    print(f"Wrote {args.output} and {crops}." + ("" if result.finished else " Repeat the command to resume."))


def _last_picture(pictures: Tensor) -> np.ndarray:
    return to_bytes(pictures[-1].permute(1, 2, 0).numpy())
