"""Training's batch: windows that each play shot after shot, and carry their history from one step to the next.

All of it is tensor work on the training device, so the host never waits for a GPU.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from .step import Frame

MARGIN = 2  # render pixels that the filters read before a window; one more after it
UNANNOUNCED_CUTS = 0.25


class Chunk(NamedTuple):
    """Some frames of some streams. Each tensor starts with the axes of time and of streams."""

    frames: Frame
    truth: Tensor
    time: Tensor  # frames since the shot began
    contrast: Tensor  # what its colours were scaled by
    made_up: Tensor
    resting: Tensor  # the camera has not moved since the shot began

    def frame(self, time: int) -> Frame:
        return Frame(*(part[time] for part in self.frames))  # type: ignore[index]


class Source(Protocol):
    """Numbered shots, each a square window of `side` display pixels."""

    side: int
    lengths: Tensor
    least_ratios: Tensor

    def draw(self, shots: Tensor, times: Tensor, extent: int) -> Chunk:
        """For N pairs, N frames of `extent` render pixels a side, along one axis. A shot starts with a reset."""


def render_extent(side: int, ratio: float) -> int:
    return math.ceil(side / ratio) + 2 * MARGIN + 2


def draw_chunk(source: Source, shots: Tensor, times: Tensor, extent: int | None = None) -> Chunk:
    """`shots` and `times` are T x streams."""
    extent = extent or render_extent(source.side, float(source.least_ratios[shots].min()))
    frames, *others = source.draw(shots.flatten(), times.flatten(), extent)
    in_time = Frame(*(part.unflatten(0, shots.shape) for part in frames))
    return Chunk(in_time, *(part.unflatten(0, shots.shape) for part in others))


class _Playlist:
    def __init__(self, source: Source, streams: int) -> None:
        self.source = source
        self._shots = self._any((streams,))
        self._times = torch.full_like(self._shots, -1)

    def advance(self, frames: int) -> tuple[Tensor, Tensor]:
        shots, times = [], []
        for following in self._any((frames, len(self._shots))):
            over = self._times + 1 >= self.source.lengths[self._shots]
            self._shots, self._times = torch.where(over, following, self._shots), (self._times + 1) * ~over
            shots.append(self._shots)
            times.append(self._times)
        return torch.stack(shots), torch.stack(times)

    def _any(self, shape: tuple[int, ...]) -> Tensor:
        return torch.randint(len(self.source.lengths), shape, device=self.source.lengths.device)


def chunks(sources: Sequence[tuple[Source, int]], frames: int) -> Iterator[Chunk]:
    """Each source plays on so many streams. A GPU gets one shape throughout, and a CPU the smallest that will do."""
    playlists = [_Playlist(source, streams) for source, streams in sources if streams]
    first = playlists[0].source
    while True:
        turns = [(playlist.source, *playlist.advance(frames)) for playlist in playlists]
        on_cpu = first.lengths.device.type == "cpu"
        ratio = min(float(source.least_ratios[shots].min()) for source, shots, _ in turns) if on_cpu else 1
        drawn, *others = zip(*(draw_chunk(*turn, render_extent(first.side, ratio)) for turn in turns), strict=True)
        joined = Frame(*(torch.cat(parts, 1) for parts in zip(*drawn, strict=True)))
        announced = torch.rand_like(joined.reset) >= UNANNOUNCED_CUTS
        yield Chunk(joined._replace(reset=joined.reset * announced), *(torch.cat(parts, 1) for parts in others))
