"""Training's batch: windows that each play shot after shot, and carry their history from one step to the next.

All of it is tensor work on the training device, so the host never waits for a GPU.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils._pytree import tree_map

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
        return tree_map(lambda part: part[time], self.frames)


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
    drawn = source.draw(shots.flatten(), times.flatten(), extent)
    return tree_map(lambda part: part.unflatten(0, shots.shape), drawn)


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
    """Each source plays on so many streams. Every chunk has the same shapes."""
    playlists = [_Playlist(source, streams) for source, streams in sources if streams]
    first = playlists[0].source
    extent = render_extent(first.side, 1)
    # A CPU draws no more than these shots' ratios need. A GPU would have to wait to learn them.
    drawn_extent = None if first.lengths.device.type == "cpu" else extent
    while True:
        turns = (draw_chunk(playlist.source, *playlist.advance(frames), drawn_extent) for playlist in playlists)
        drawn, *others = zip(*turns, strict=True)
        joined = Frame(*(torch.cat(parts, 1) for parts in zip(*(_padded(each, extent) for each in drawn), strict=True)))
        announced = torch.rand_like(joined.reset) >= UNANNOUNCED_CUTS
        yield Chunk(joined._replace(reset=joined.reset * announced), *(torch.cat(parts, 1) for parts in others))


def _padded(frames: Frame, extent: int) -> Frame:
    more = extent - frames.colour.shape[-1]
    if not more:
        return frames
    planes = ("colour", "nearness", "motion", "reactive")
    return frames._replace(**{name: functional.pad(getattr(frames, name), (0, more, 0, more)) for name in planes})
