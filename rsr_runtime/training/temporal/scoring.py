"""Judging a temporal network during training: on windows of held-back clips, and through a long rest."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..graph_network import GraphNetwork
from .footage import Footage, Shot, draw_shot
from .reference import Frame, empty_state, prepare, step

WINDOW, WINDOWS, EDGE = 128, 24, 4
REST_CYCLES = 12  # of the jitter: 384 frames at 2x
REST_DECAY = 0.2  # dB that a resting picture may lose from its second cycle to its last
CALM, FLICKER_GROWTH = 0.8, 1.25  # flicker may stay under this many levels, or grow by this factor


class Rest(NamedTuple):
    """The PSNR that a still picture lost in the long run, and its RMS change from frame to frame, in levels."""

    decay: float
    flicker: float

    def is_as_stable_as(self, start: "Rest") -> bool:
        return self.decay <= max(start.decay, REST_DECAY) and self.flicker <= max(start.flicker * FLICKER_GROWTH, CALM)


def windows(clip: Sequence[Footage], count: int) -> Iterator[Shot]:
    """The same ones every time, and no more than would fill the clip."""
    rng, (height, width) = np.random.default_rng(0), clip[0].truth.shape[2:]
    side = min(WINDOW, height // 2 * 2, width // 2 * 2)
    for _ in range(min(count, len(clip) * math.ceil(height * width / side**2))):
        piece = clip[int(rng.integers(len(clip)))]
        yield draw_shot(piece, 0, len(piece), side, rng)


def held_back_psnr(network: GraphNetwork, clips: Sequence[Sequence[Footage]]) -> float:
    """The mean over the clips, of each window's later half, by when history has built up."""
    scores = []
    for clip in clips:
        shots = windows(clip, math.ceil(WINDOWS / len(clips)))
        errors = [(next(play(network, shot)) - shot.truth)[len(shot.truth) // 2 :] for shot in shots]
        scores.append(_psnr(torch.cat(errors)))
    return float(np.mean(scores))


def rest(network: GraphNetwork, still: Footage) -> Rest:
    shot = draw_shot(still, 0, len(still), still.truth.shape[3], np.random.default_rng(0))
    cycles = play(network, shot)
    _, early, *_, late = (next(cycles) for _ in range(REST_CYCLES))
    flicker = 255 * float(late.diff(dim=0).square().mean().sqrt())
    return Rest(_psnr(early - shot.truth) - _psnr(late - shot.truth), flicker)


@torch.no_grad()
def play(network: GraphNetwork, shot: Shot) -> Iterator[Tensor]:
    """The shot's pictures from no history, and then again and again with the history carried on."""
    device, cells = next(network.parameters()).device, (shot.truth.shape[3] // 2, shot.truth.shape[2] // 2)
    prepared, state = prepare(Frame(*(part.to(device) for part in shot.frames)), cells), None
    while True:
        pictures = []
        for time in range(len(shot.truth)):
            now = prepared.part(slice(time, time + 1))
            if state is None:
                now, state = now._replace(trust=0 * now.trust), empty_state(1, cells, device)
            picture, _, state = step(network, now, state)
            pictures.append(picture.cpu())
        yield torch.cat(pictures)


def _psnr(error: Tensor) -> float:
    return -10 * math.log10(float(error[..., EDGE:-EDGE, EDGE:-EDGE].square().mean()) + 1e-10)
