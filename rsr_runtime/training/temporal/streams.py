"""Training's batch: windows that each play shot after shot, and carry their history from one step to the next."""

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
MEAN_REST = 90  # frames; a network can ruin a still picture too slowly for short shots to show it
MADE_UP_ACTION = 0.14


@dataclass(frozen=True)
class Library:
    recorded: Sequence[Footage]
    action: Sequence[Footage]
    resting: Sequence[Footage]


class Chunk(NamedTuple):
    """CHUNK frames of each stream. The first axis counts streams within frames."""

    frames: Frame
    truth: Tensor
    cut: Tensor  # 1 on the first frame of a shot, whether or not a reset announces it
    contrast: Tensor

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
        length = len(footage) if footage.loops else min(len(footage) // CHUNK * CHUNK, LONGEST_SHOT)
        first = int(rng.integers(len(footage) - length + 1))
        shot = varied(draw_shot(footage, first, length, side, rng), rng)
        played = CHUNK * (3 + int(rng.exponential(MEAN_REST / CHUNK))) if rests else length
        for time in range(0, played, CHUNK):
            span = slice(time % length, time % length + CHUNK)
            cut = (torch.arange(time, time + CHUNK) == 0).float()
            frames = Frame(*(part[span] for part in shot.frames))
            yield Chunk(
                frames._replace(reset=cut * announced), shot.truth[span], cut, torch.full((CHUNK,), shot.contrast)
            )
        announced = rng.random() >= UNANNOUNCED_CUTS


def _interleave(parts: Sequence[Tensor]) -> Tensor:
    """Smaller renders grow to the largest by repeating their edge, as the filters would."""
    if parts[0].ndim == 4:
        height, width = (max(part.shape[axis] for part in parts) for axis in (2, 3))
        parts = [functional.pad(p, (0, width - p.shape[3], 0, height - p.shape[2]), "replicate") for p in parts]
    return torch.stack(tuple(parts), 1).flatten(0, 1)
