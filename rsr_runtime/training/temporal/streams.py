"""Training's batch: windows that each play shot after shot, and carry their history from one step to the next."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .footage import Footage, draw_shot, varied
from .reference import Frame

CHUNK = 8  # frames in a step, and so how far back the gradient reaches
LONGEST_SHOT = 32
UNANNOUNCED_CUTS = 0.3
MISSING_VECTORS = 0.04
MEAN_REST = 130  # frames; a network can ruin a still picture too slowly for short shots to show it
MADE_UP_ACTION = 0.17


@dataclass(frozen=True)
class Library:
    recorded: Sequence[Footage]
    action: Sequence[Footage]
    resting: Sequence[Footage]


class Chunk(NamedTuple):
    """CHUNK frames of each stream. The first axis counts streams within frames."""

    frames: Frame
    truth: Tensor
    time: Tensor  # frames since the shot began
    contrast: Tensor
    made_up: Tensor

    def to(self, device: torch.device) -> "Chunk":
        return Chunk(Frame(*(part.to(device) for part in self.frames)), *(part.to(device) for part in self[1:]))


def chunks(library: Library, count: int, side: int, rng: np.random.Generator) -> Iterator[Chunk]:
    """One stream in four rests, starting with the second."""
    streams = [_stream(library, number % 4 == 1, side, rng) for number in range(count)]
    while True:
        frames, *others = zip(*map(next, streams), strict=True)
        yield Chunk(Frame(*map(_interleave, zip(*frames, strict=True))), *map(_interleave, others))


def _stream(library: Library, rests: bool, side: int, rng: np.random.Generator) -> Iterator[Chunk]:
    announced = True
    while True:
        shelf = library.resting if rests else library.action if rng.random() < MADE_UP_ACTION else library.recorded
        footage = shelf[int(rng.integers(len(shelf)))]
        if rng.random() < MISSING_VECTORS:
            footage = dataclasses.replace(footage, motion=np.broadcast_to(np.float16(0), footage.motion.shape))
        length = len(footage) if footage.loops else min(len(footage) // CHUNK * CHUNK, LONGEST_SHOT)
        first = int(rng.integers(len(footage) - (0 if footage.loops else length - 1)))
        shot = varied(draw_shot(footage, first, length, side, rng), rng)
        contrast, made_up = torch.full((CHUNK,), shot.contrast), torch.full((CHUNK,), footage.made_up)
        played = CHUNK * (3 + int(rng.exponential(MEAN_REST / CHUNK))) if rests else length
        for times in torch.arange(played).split(CHUNK):
            frames = Frame(*(part[times % length] for part in shot.frames))
            frames = frames._replace(reset=(times == 0) * float(announced))
            yield Chunk(frames, shot.truth[times % length], times, contrast, made_up)
        announced = rng.random() >= UNANNOUNCED_CUTS


def _interleave(parts: Sequence[Tensor]) -> Tensor:
    """Smaller renders grow to the largest by repeating their edge, as the filters would."""
    if parts[0].ndim == 4:
        height, width = (max(part.shape[axis] for part in parts) for axis in (2, 3))
        parts = [functional.pad(p, (0, width - p.shape[3], 0, height - p.shape[2]), "replicate") for p in parts]
    return torch.stack(tuple(parts), 1).flatten(0, 1)
