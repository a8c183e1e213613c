"""The quick first stage: steps on stored cells, which get far more out of a CPU than steps through time do.

Playing a chunk is dear, and shows only a few windows. So one is played now and then, and the loss's gradient through
time says where each of its pixels and hidden channels should have been. The steps between draw single cells from many
such chunks, and run only the network and the blend. They have the same gradient, but learn of their own effect on the
history too late to settle what lasts long, such as a picture at rest. So a run ends with steps through time.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .objective import BORDER, Objective, as_seen, inside, loss
from .step import Mixture, Result, blend, named_controls, next_hidden
from .streams import Chunk

STORED_SHARE = 1 / 6  # of a chunk's cells
CELLS_IN_A_STEP = 2048
# The network fits whatever few shots it rehearses, so there must be many. But cells from long ago hold it back.
FEWEST_CHUNKS, MOST_CHUNKS, RECENT_SHARE = 160, 1200, 0.35
LASTING = 3.0  # how much more an error weighs where the history keeps it
LEAST_ERROR = 0.01  # no pixel is asked to move further than its error and this
HIDDEN_MOVE = 3.0  # the RMS of how far hidden channels are asked to move. Most of that is noise, which cancels


class Quick(NamedTuple):
    """Asks for a step on stored cells."""

    chunk: Chunk | None  # to play and store first


class Rehearsal(nn.Module):
    """The loss of some stored cells, or of a bare chunk through time."""

    def __init__(self, objective: Objective) -> None:
        super().__init__()
        self.objective, self._chunks = objective, 0
        self._bank, self._widths = torch.empty(0), [0]

    def forward(self, batch: Quick | Chunk, progress: Tensor) -> Tensor:
        if isinstance(batch, Chunk):
            self._bank, self._chunks = torch.empty(0), 0  # it takes gigabytes
            return self.objective(batch, progress)
        if batch.chunk is not None:
            self._store(batch.chunk)
        network, (slots, each) = self.objective.network, self._bank.shape[:2]
        recent = min(max(round(RECENT_SHARE * self._chunks), FEWEST_CHUNKS), self._chunks, slots)
        rows = torch.randint((self._chunks - recent) * each, self._chunks * each, (CELLS_IN_A_STEP,)) % (slots * each)
        cells = self._bank.flatten(0, 1).index_select(0, rows.to(self._bank.device)).T.contiguous()
        features, target, weight, hidden_target, hidden_weight, trust, *parts = cells[None, :, None].split(
            self._widths, 1
        )
        controls = named_controls(network.model, network(features))
        picture = blend(Mixture(trust, *(part[:, None] for part in parts)), controls)[0][:, 0]
        hidden = next_hidden(controls, trust)
        return ((picture - target) * weight).square().mean() + (
            (hidden - hidden_target) * hidden_weight
        ).square().mean()

    def _store(self, chunk: Chunk) -> None:
        results = self.objective.play(chunk)
        lessons = _lessons(results, chunk)
        with torch.no_grad():
            drawn = [_some_cells(result, *(each[time] for each in lessons)) for time, result in enumerate(results)]
        cells = torch.cat([torch.cat(columns, 1) for columns in drawn]).nan_to_num(0, 0, 0)
        if not self._chunks:
            self._widths = [column.shape[1] for column in drawn[0]]
            self._bank = cells.new_empty(MOST_CHUNKS, *cells.shape)
        self._bank[self._chunks % MOST_CHUNKS] = cells
        self._chunks += 1


def _lessons(results: list[Result], chunk: Chunk) -> tuple[Tensor, ...]:
    """Targets, and the roots of their weights, whose squared errors have the gradient of the loss through time."""
    histories, hiddens = [each.state.history for each in results], [each.state.hidden for each in results]
    pictures = torch.stack(histories)
    value, error_weight, change_weight = loss(pictures, chunk)
    wanted = [*histories, *(hidden for hidden in hiddens if hidden.requires_grad)]
    slopes = torch.autograd.grad(value, wanted, materialize_grads=True)
    with torch.no_grad():
        picture, hidden = inside(pictures), _inside_cells(torch.stack(hiddens))
        slope = inside(torch.stack(slopes[: len(results)]))
        hidden_slope = _inside_cells(torch.stack(slopes[len(results) :] or [0 * each for each in hiddens]))
        kept = functional.interpolate(_inside_cells(torch.stack([each.kept[:, 0] for each in results])), scale_factor=2)
        error, hdr = picture - inside(chunk.truth), chunk.frames.hdr
        visible = (as_seen(picture + 1e-3, hdr) - as_seen(picture, hdr)) / 1e-3
        weight = (error_weight * (1 + LASTING * kept[:, :, None] ** 2) + 2 * change_weight) * visible**2
        weight = torch.maximum(weight, slope.abs() / (2 * (error.abs() + LEAST_ERROR / visible)))
        hidden_weight = hidden_slope.square().mean((0, 2, 3, 4), keepdim=True).sqrt() / (2 * HIDDEN_MOVE) + 1e-20
        return (
            picture - slope / (2 * weight),
            (weight * picture.numel()).sqrt(),
            hidden - hidden_slope / (2 * hidden_weight),
            (hidden_weight * hidden.numel()).sqrt().expand(len(results), -1, 1, *hidden.shape[3:]),
        )


def _inside_cells(cells: Tensor) -> Tensor:
    edge = BORDER // 2
    return cells[..., edge:-edge, edge:-edge]


def _some_cells(result: Result, target: Tensor, weight: Tensor, *hidden: Tensor) -> list[Tensor]:
    """Each as cells x values. A cell keeps one of its colour channels, since all are blended alike."""
    streams, _, height, width = hidden[0].shape
    count, device = math.ceil(STORED_SHARE * streams * height * width), target.device
    stream, y, x, channel = (torch.randint(most, (count,), device=device) for most in (streams, height, width, 3))

    def of_cells(values: Tensor) -> Tensor:
        return values[stream, :, y, x]

    def of_pixels(values: Tensor) -> Tensor:
        return values[stream, channel % values.shape[1], :, y, x]

    lesson = (of_pixels(functional.pixel_unshuffle(each, 2).unflatten(1, (3, 4))) for each in (target, weight))
    trust, *parts = map(_inside_cells, result.mixture)
    features = of_cells(_inside_cells(result.features))
    return [features, *lesson, *map(of_cells, hidden), of_cells(trust), *map(of_pixels, parts)]
