"""The part of `rsr train` for single-frame models, which train on frame sets and photos."""

import argparse
from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
import torch

from ..frames.colour import encode_hdr
from ..model import load_model
from ..quality.baseline import BASELINE_NAMES, baseline
from ..quality.metrics import psnr
from ..quality.pairs import INPUT_FOLDERS, PairSpec, find_scenes
from ..training.architectures import build_network
from ..training.checkpoint import Checkpoint, Settings
from ..training.checkpoint_format1 import recognise
from ..training.cluster import Cluster
from ..training.dataset import load_dataset
from ..training.graph_network import GraphNetwork, with_depth_input
from ..training.network import Network
from ..training.scoring import restore
from ..training.trainer import Trainer
from . import options
from .train_course import Course, refuse_options

FOR_CLIPS = ("reach", "steps_for_each_chunk")
SHOWN = 4


class FrameCourse(Course[Network]):
    def __init__(self, args: argparse.Namespace, wanted: Settings) -> None:
        super().__init__(args)
        refuse_options(wanted, FOR_CLIPS, "temporal")
        model = self.first_network(wanted).to_model()
        self._teacher = load_model(args.teacher) if args.teacher else None
        self._spec = PairSpec(
            model.task,
            model.scale,
            model.needs_depth,
            args.input,
            options.depth_convention(args),
            variations=True,
            hdr_curve=encode_hdr,
        )
        self.contents = [[scene.name for scene in find_scenes(folder, self._spec)] for folder in args.folders]
        parts = [*(args.input or (*INPUT_FOLDERS, "low")), "hr", "high", "depth"]
        folders = [*args.folders, args.hold_back] if args.hold_back else args.folders
        self.read_folders = [folder / part for folder in folders for part in parts]
        if model.task in ("sr", "isp"):
            self.read_folders += folders

    def first_network(self, settings: Settings) -> Network:
        args, start = self.args, settings.start
        torch.manual_seed(settings.recipe.seed)
        if start:
            return GraphNetwork(with_depth_input(start) if args.depth else start)
        network = build_network(args.network, args.widths, args.depth, args.colour_space, args.form)
        if settings.recipe.grey_ties:
            network.keep_grey()
        return network

    def trainer(self, network: Network, checkpoint: Checkpoint, cluster: Cluster, cache: BinaryIO) -> Trainer:
        self._dataset = load_dataset(self.args.folders, self._spec, cache, self.args.hold_back, quiet=not cluster.leads)
        return Trainer(network, self._dataset, checkpoint, self.args.output, cluster, self._teacher)

    def held_back(self) -> str:
        return f"{len(self._dataset.held_back)} held-back pictures"

    def crop_rows(self, networks: Mapping[str, Network]) -> list[dict[str, np.ndarray]]:
        task, pairs = self._spec.task, self._dataset.held_back
        return [
            {BASELINE_NAMES[task]: baseline(task, pair)}
            | {name: restore(network, pair) for name, network in networks.items()}
            | {"truth": pair.target}
            for pair in pairs[:: -(-len(pairs) // SHOWN)]
        ]

    def baseline_scores(self) -> dict[str, float]:
        task = self._spec.task
        scores = [psnr(baseline(task, pair), pair.target) for pair in self._dataset.held_back]
        return {BASELINE_NAMES[task]: float(np.mean(scores))}

    def from_format1(self, wanted: Settings, stored: dict[str, Any]) -> Checkpoint | None:
        return recognise(stored, wanted, self.args.folders, self._spec, self.first_network)
