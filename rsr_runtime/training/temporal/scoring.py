"""Judging a temporal network during training: on windows of held-back clips, and through a long rest."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..graph_network import GraphNetwork
from .art import Atlas
from .dataset import ClipSet
from .footage import Footage
from .made_up import MadeUp
from .objective import as_seen
from .script import still_shots
from .step import empty_state, step, stored
from .streams import Chunk, Source, draw_chunk

WINDOW, WINDOWS, EDGE = 96, 24, 4
STILLS, STILL_SIDE, JITTER_CYCLE = 4, 32, 32
REST_CYCLES = 10
REST_DECAY = 0.2  # dB that a resting picture may lose from its second cycle to its last
CALM, FLICKER_GROWTH = 0.8, 1.25  # flicker may stay under this many levels, or grow by this factor


class Rest(NamedTuple):
    """The PSNR that a still picture lost in the long run, and its RMS change from frame to frame, in levels."""

    decay: float
    flicker: float

    def is_as_stable_as(self, start: "Rest") -> bool:
        return self.decay <= max(start.decay, REST_DECAY) and self.flicker <= max(start.flicker * FLICKER_GROWTH, CALM)


def held_back_windows(clips: ClipSet) -> list[Chunk]:
    """For each clip, the same ones every time, and no more than would fill it."""
    chunks = []
    for pieces in clips.held_back.values():
        piece: Footage = max(pieces, key=len)
        side = min(WINDOW, *(length // 2 * 2 for length in piece.display))
        count = min(math.ceil(WINDOWS / len(clips.held_back)), math.ceil(math.prod(piece.display) / side**2))
        chunks.append(_every_shot(clips.windows([piece], side, [count], [0], varied=False), len(piece)))
    return chunks


def still_windows(atlas: Atlas) -> Chunk:
    """One cycle of the jitter."""
    shots = still_shots(STILLS, atlas.each, np.random.default_rng(0))
    return _every_shot(MadeUp(shots, atlas, STILL_SIDE), JITTER_CYCLE)


def _every_shot(source: Source, frames: int) -> Chunk:
    times, shots = (torch.arange(count, device=source.lengths.device) for count in (frames, len(source.lengths)))
    times, shots = torch.meshgrid(times, shots, indexing="ij")
    return draw_chunk(source, shots, times)


def held_back_psnr(network: GraphNetwork, clips: Sequence[Chunk]) -> float:
    """The mean over the clips, of each window's later half, by when history has built up."""
    errors = [(next(play(network, clip)) - seen_truth(clip))[len(clip.truth) // 2 :] for clip in clips]
    return float(np.mean([_psnr(error) for error in errors]))


def rest(network: GraphNetwork, still: Chunk) -> Rest:
    cycles = play(network, still)
    _, early, *_, late = (next(cycles) for _ in range(REST_CYCLES))
    flicker = 255 * float(late.diff(dim=0)[..., EDGE:-EDGE, EDGE:-EDGE].square().mean().sqrt())
    return Rest(_psnr(early - still.truth) - _psnr(late - still.truth), flicker)


def seen_truth(chunk: Chunk) -> Tensor:
    return as_seen(chunk.truth, chunk.frames.hdr)


@torch.no_grad()
def play(network: GraphNetwork, chunk: Chunk) -> Iterator[Tensor]:
    """The chunk's pictures as they are seen, from no history, and then again and again with the history carried on."""
    streams, _, height, width = chunk.truth.shape[1:]
    state, network = empty_state(streams, (width // 2, height // 2), chunk.truth.device), network.to(chunk.truth.device)
    while True:
        pictures = []
        for time in range(len(chunk.truth)):
            state = stored(step(network.model, network, chunk.frame(time), state).state)
            pictures.append(state.history)
        yield as_seen(torch.stack(pictures), chunk.frames.hdr)
        chunk = chunk._replace(frames=chunk.frames._replace(reset=torch.zeros_like(chunk.frames.reset)))


def _psnr(error: Tensor) -> float:
    return -10 * math.log10(float(error[..., EDGE:-EDGE, EDGE:-EDGE].square().mean()) + 1e-10)
