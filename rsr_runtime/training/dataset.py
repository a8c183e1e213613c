"""Training pairs, decoded once into a memory-mapped file so that a set may be larger than memory."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tqdm import tqdm

from ..errors import InputError
from ..frames.depth import encode_depth
from ..quality.alignment import misalignment
from ..quality.pairs import Pair, PairSpec, Scene, find_scenes
from .store import ArrayStore, Span

log = logging.getLogger(__name__)

HELD_BACK_SHARE = 0.1
MAX_HELD_BACK = 12


@dataclass(frozen=True)
class Dataset:
    """In these pairs, depth is already encoded. `training` has one list for each folder."""

    training: list[list[Pair]]
    held_back: list[Pair]


def load_dataset(folders: Sequence[Path], spec: PairSpec, cache: BinaryIO, quiet: bool = False) -> Dataset:
    """Names and skips bad pairs. `cache` is an empty scratch file, which must outlive the result."""
    found = [(index, scene) for index, folder in enumerate(folders) for scene in find_scenes(folder, spec)]
    store = _PairStore(cache)
    scenes = []
    for index, scene in tqdm(found, desc="reading", unit="frame", leave=False, disable=quiet or None):
        if pairs := store.add(list(_good_pairs(scene, spec)), spec):
            scenes.append((index, pairs))
    if len(scenes) < 2:
        raise InputError(f"training needs at least 2 good frames, one of them to hold back, and found {len(scenes)}")
    held = to_hold_back(len(scenes))
    training: list[list[Pair]] = [[] for _ in folders]
    held_back = []
    for number, (index, entries) in enumerate(scenes):
        loaded = [store.pair(entry) for entry in entries]
        if number in held:
            held_back += loaded if spec.task == "game" else loaded[:1]
        else:
            training[index] += loaded
    return Dataset([pairs for pairs in training if pairs], held_back)


def to_hold_back(total: int, share: float = HELD_BACK_SHARE) -> set[int]:
    """Evenly spread, and at least one."""
    count = min(max(round(total * share), 1), MAX_HELD_BACK)
    return {int((number + 0.5) * total / count) for number in range(count)}


def _good_pairs(scene: Scene, spec: PairSpec) -> Iterator[Pair]:
    try:
        for pair in scene():
            if spec.task == "game" and (problem := misalignment(pair.source, pair.target)):
                log.warning("skipping %s: %s", pair.name, problem)
            else:
                yield pair
    except InputError as error:
        log.warning("skipping a frame: %s", error)


_Entry = tuple[str, Span, Span, Span | None]


class _PairStore(ArrayStore):
    def add(self, pairs: list[Pair], spec: PairSpec) -> list[_Entry]:
        targets = {id(pair.target): pair.target for pair in pairs}  # a frame's inputs share its truth and depth
        spans = {key: self.write(target) for key, target in targets.items()}
        depth = None
        if pairs and pairs[0].depth is not None:
            depth = self.write(encode_depth(pairs[0].depth, spec.depth_convention).astype(np.float16))
        return [(pair.name, self.write(pair.source), spans[id(pair.target)], depth) for pair in pairs]

    def pair(self, entry: _Entry) -> Pair:
        name, source, target, depth = entry
        return Pair(name, self.read(source), self.read(target), self.read(depth) if depth else None)
