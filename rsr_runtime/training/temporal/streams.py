"""Training's batch: windows that each play shot after shot, and carry their history from one step to the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .footage import Footage, draw_shot
from .reference import Frame

CHUNK = 8  # frames in a step, and so how far back the gradient reaches
LONGEST_SHOT = 32
UNANNOUNCED_CUTS = 0.3
MEAN_REST = 120  # frames; a network can ruin a still picture too slowly for short shots to show it
MADE_UP_ACTION = 0.12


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


def chunks(library: Library, count: int, side: int, rng: np.random.Generator) -> Iterator[Chunk]:
    """One stream in eight rests, starting with the first."""
    streams = [_stream(library, number % 8 == 0, side, rng) for number in range(count)]
    while True:
        frames, truths, cuts = zip(*map(next, streams), strict=True)
        parts = [_interleave(part) for part in zip(*frames, strict=True)]
        yield Chunk(Frame(*parts), _interleave(truths), _interleave(cuts))


def _stream(library: Library, rests: bool, side: int, rng: np.random.Generator) -> Iterator[Chunk]:
    announced = True
    while True:
        shelf = library.resting if rests else library.action if rng.random() < MADE_UP_ACTION else library.recorded
        footage = shelf[rng.integers(len(shelf))]
        length = len(footage) if footage.loops else min(len(footage) // CHUNK * CHUNK, LONGEST_SHOT)
        shot = draw_shot(footage, int(rng.integers(len(footage) - length + 1)), length, side, rng)
        played = CHUNK * (2 + int(rng.exponential(MEAN_REST / CHUNK))) if footage.loops else length
        for time in range(0, played, CHUNK):
            span = slice(time % length, time % length + CHUNK)
            cut = (torch.arange(time, time + CHUNK) == 0).float()
            frames = Frame(*(part[span] for part in shot.frames))
            yield Chunk(frames._replace(reset=cut * announced), shot.truth[span], cut)
        announced = rng.random() >= UNANNOUNCED_CUTS


def _interleave(parts: Sequence[Tensor]) -> Tensor:
    """Smaller renders grow to the largest by repeating their edge, as the filters would."""
    if parts[0].ndim == 4:
        height, width = (max(part.shape[axis] for part in parts) for axis in (2, 3))
        parts = [functional.pad(p, (0, width - p.shape[3], 0, height - p.shape[2]), "replicate") for p in parts]
    return torch.stack(tuple(parts), 1).flatten(0, 1)
