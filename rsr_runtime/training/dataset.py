"""Training pairs, decoded once into a memory-mapped file so that a set may be larger than memory."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

import numpy as np
from tqdm import tqdm

from ..errors import InputError
from ..frames.depth import encode_depth
from ..quality.alignment import misalignment
from ..quality.baseline import baseline
from ..quality.metrics import psnr
from ..quality.pairs import Pair, PairSpec, Scene, find_scenes
from .store import ArrayStore, Span

log = logging.getLogger(__name__)

HELD_BACK_SHARE = 0.1
MAX_HELD_BACK = 12

T = TypeVar("T")


class StoredPair(NamedTuple):
    """Where a pair's pictures begin in the dataset's content, in bytes. Depth is already encoded, as halves."""

    folder: int
    size: tuple[int, int]  # the input's height and width
    source: int
    target: int
    depth: int
    baseline_error: float  # mean squared, with white at 1


@dataclass(frozen=True)
class Dataset:
    spec: PairSpec
    content: np.ndarray
    training: list[StoredPair]
    held_back: list[Pair]  # depth is already encoded


def load_dataset(
    folders: Sequence[Path], spec: PairSpec, cache: BinaryIO, hold_back: Path | None = None, quiet: bool = False
) -> Dataset:
    """Names and skips bad pairs. `cache` is an empty scratch file, which must outlive the result.

    The pairs in the folder `hold_back` are scored, or without it, some of those in `folders`.
    """
    every_folder = [*folders, hold_back] if hold_back else folders
    found = [(index, scene) for index, folder in enumerate(every_folder) for scene in find_scenes(folder, spec)]
    store = _PairStore(cache)
    scenes = []
    for index, scene in tqdm(found, desc="reading", unit="frame", leave=False, disable=quiet or None):
        if entries := store.add(list(_good_pairs(scene, spec)), spec):
            scenes.append((index, entries))
    given = {number for number, (index, _) in enumerate(scenes) if index == len(folders)}
    held = given if hold_back else to_hold_back(len(scenes))
    if not 0 < len(held) < len(scenes):
        raise InputError(
            f"training needs a good frame to learn from and one to hold back, and found {len(scenes)} in all"
        )
    training, held_back = [], []
    for number, (index, entries) in enumerate(scenes):
        if number in held:
            held_back += [store.pair(entry) for entry in scored_of(entries, spec)]
        else:
            training += [store.locate(index, entry, spec) for entry in entries]
    return Dataset(spec, store.content, training, held_back)


def scored_of(scene: list[T], spec: PairSpec) -> list[T]:
    """Every input of a game's frame, but not the variations of a photo."""
    return scene if spec.task == "game" else scene[:1]


def with_encoded_depth(pairs: list[Pair], spec: PairSpec) -> list[Pair]:
    if not pairs or pairs[0].depth is None:
        return pairs
    depth = encode_depth(pairs[0].depth, spec.depth_convention).astype(np.float16)
    return [dataclasses.replace(pair, depth=depth) for pair in pairs]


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
        pairs = with_encoded_depth(pairs, spec)
        targets = {id(pair.target): pair.target for pair in pairs}  # a frame's inputs share its truth and depth
        spans = {key: self.write(target) for key, target in targets.items()}
        depth = self.write(pairs[0].depth) if pairs and pairs[0].depth is not None else None
        return [(pair.name, self.write(pair.source), spans[id(pair.target)], depth) for pair in pairs]

    def pair(self, entry: _Entry) -> Pair:
        name, source, target, depth = entry
        return Pair(name, self.read(source), self.read(target), self.read(depth) if depth else None)

    def locate(self, folder: int, entry: _Entry, spec: PairSpec) -> StoredPair:
        pair, (_, source, target, depth) = self.pair(entry), entry
        error = 10 ** (-psnr(baseline(spec.task, pair), pair.target) / 10)
        return StoredPair(folder, pair.source.shape[:2], source[0], target[0], depth[0] if depth else 0, error)
