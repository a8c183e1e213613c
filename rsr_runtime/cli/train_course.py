"""What `rsr train` needs to know about one kind of data: frames or clips."""

import argparse
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar

import numpy as np

from ..errors import InputError
from ..training.checkpoint import Checkpoint, Settings
from ..training.cluster import Cluster
from ..training.loop import TrainingLoop
from ..training.network import Network

N = TypeVar("N", bound=Network)


class Course(ABC, Generic[N]):
    """Making one checks the command and finds its data. Nothing is decoded before `trainer`."""

    contents: list[list[str]]  # the names of the frames or clips in each folder, by which a run is known again
    read_folders: list[Path]  # those that hold the pictures

    def __init__(self, args: argparse.Namespace) -> None:
        if args.shares and len(args.shares) != len(args.folders):
            raise InputError(f"--shares needs one number for each of the {len(args.folders)} folders")
        self.args = args

    @abstractmethod
    def first_network(self, settings: Settings) -> N:
        """As it is before the first step."""

    @abstractmethod
    def trainer(self, network: N, checkpoint: Checkpoint, cluster: Cluster, cache: BinaryIO) -> TrainingLoop:
        """Loads the data. `cache` is an empty scratch file."""

    @abstractmethod
    def held_back(self) -> str:
        """What the scores are of, in words."""

    @abstractmethod
    def crop_rows(self, networks: Mapping[str, N]) -> list[dict[str, np.ndarray]]:
        """For a few held-back pictures, what each network makes of it, and the truth."""

    def baseline_scores(self) -> dict[str, float]:
        return {}

    def from_format1(self, wanted: Settings, stored: dict[str, Any]) -> Checkpoint | None:
        """The run in a checkpoint of format 1, if this command began it."""
        return None


def refuse_options(wanted: Settings, names: Iterable[str], kind: str) -> None:
    for name in names:
        if name in wanted.options:
            raise InputError(f"--{name.replace('_', '-')} is for {kind} models; leave it out")
