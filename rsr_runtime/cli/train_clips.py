"""The part of `rsr train` for temporal models, which train on clips."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
from torch import Tensor

from ..data.clips import Clip, find_clips
from ..errors import InputError
from ..frames.colour import to_bytes
from ..training.checkpoint import Checkpoint, Settings
from ..training.cluster import Cluster
from ..training.graph_network import GraphNetwork
from ..training.temporal import scoring
from ..training.temporal.dataset import load_clips
from ..training.temporal.networks import untrained_model
from ..training.temporal.trainer import ClipTrainer
from . import options
from .train_course import Course, refuse_options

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
    "hold_back",
    "exposure_jitter",
)
SMALLEST_CROP = 16
SHOWN = 4


class ClipCourse(Course[GraphNetwork]):
    def __init__(self, args: argparse.Namespace, wanted: Settings) -> None:
        super().__init__(args)
        _check_options(wanted)
        found = [find_clips(folder) for folder in args.folders]
        for folder, clips in zip(args.folders, found, strict=True):
            if not clips:
                raise InputError(
                    f"{folder} holds no clips, which a temporal model needs; record some with ClipRecorder"
                )
        self._folders = list({clip.resolve(): clip for clips in found for clip in clips}.values())
        self._folder_of = {clip: number for number, clips in enumerate(found) for clip in clips}
        self.contents = [[clip.name for clip in clips] for clips in found]
        self.read_folders = [part for clip in self._folders for part in clip.iterdir()]

    def first_network(self, settings: Settings) -> GraphNetwork:
        args = self.args
        return GraphNetwork(settings.start or untrained_model(args.network, args.widths, settings.recipe.seed))

    def trainer(self, network: GraphNetwork, checkpoint: Checkpoint, cluster: Cluster, cache: BinaryIO) -> ClipTrainer:
        crop = checkpoint.settings.recipe.crop
        self._clips = load_clips(self._folders, crop, self._open, cache, cluster.device, not cluster.leads)
        self._trainer = ClipTrainer(network, self._clips, self._folder_of, checkpoint, self.args.output, cluster)
        return self._trainer

    def held_back(self) -> str:
        return f"windows of the held-back clips ({', '.join(self._clips.held_back)})"

    def crop_rows(self, networks: Mapping[str, GraphNetwork]) -> list[dict[str, np.ndarray]]:
        return [
            {name: _last_picture(next(scoring.play(network, windows))) for name, network in networks.items()}
            | {"truth": _last_picture(scoring.seen_truth(windows))}
            for windows in self._trainer.held_back[:SHOWN]
        ]

    def _open(self, folder: Path) -> Clip:
        clip = Clip(folder)
        clip.depth_convention = options.depth_convention(self.args, clip.depth_convention)
        return clip


def _check_options(wanted: Settings) -> None:
    refuse_options(wanted, FOR_SINGLE_FRAMES, "single-frame")
    if wanted.recipe.crop % 2 or wanted.recipe.crop < SMALLEST_CROP:
        raise InputError(f"on clips --crop counts display pixels; give an even number, {SMALLEST_CROP} or more")


def _last_picture(pictures: Tensor) -> np.ndarray:
    return to_bytes(pictures[-1, 0].permute(1, 2, 0).cpu().numpy())
