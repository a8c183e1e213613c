"""The loss of one chunk of frames, played recurrently."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..graph_network import GraphNetwork
from .filters import warp_pixels
from .reference import Prepared, State, empty_state, prepare, step
from .streams import CHUNK, Chunk

# The floors keep the logarithms from chasing windows that are already near perfect.
ERROR_FLOOR, OVERSHOOT_FLOOR = 3e-4, 5e-6
OVERSHOOT_RECORDED, OVERSHOOT_MADE_UP = 0.02, 0.15  # more on game frames would cost sharpness
STEADINESS_MOVING, STEADINESS_SETTLING, STEADINESS_SETTLED = 0.15, 2.0, 25.0
SETTLING_FRAMES = 24
RESTING_SPEED = 0.00125  # 0.005 display pixels a frame


class Objective(nn.Module):
    """The logarithm of each window's squared error, as PSNR has it, with more for flicker and overshoot."""

    def __init__(self, network: GraphNetwork) -> None:
        super().__init__()
        self.network = network
        self._state: State | None = None

    def forward(self, chunk: Chunk, _progress: float) -> Tensor:
        streams, side = len(chunk.truth) // CHUNK, chunk.truth.shape[3]
        cells = (side // 2, side // 2)

        prepared = prepare(chunk.frames, cells)
        state, pictures = self._state or empty_state(streams, cells, chunk.truth.device), []
        for time in range(CHUNK):
            now = prepared.part(slice(time * streams, (time + 1) * streams))
            picture, _, state = step(self.network, now, state)
            pictures.append(picture)
        self._state = State(*(part.detach() for part in state))

        picture, floor_scale = torch.cat(pictures), chunk.contrast**2
        flicker = functional.pad(_flicker(picture, chunk, prepared), (streams, 0))
        error = _mean_square(picture - chunk.truth) + flicker + ERROR_FLOOR * floor_scale
        overshoot = _overshoot(picture, chunk.truth) + OVERSHOOT_FLOOR * floor_scale
        weight = torch.where(chunk.made_up, OVERSHOOT_MADE_UP, OVERSHOOT_RECORDED)
        return (error.log() + weight * overshoot.log()).mean()


def _flicker(picture: Tensor, chunk: Chunk, prepared: Prepared) -> Tensor:
    """How much each surface's error changed, in all frames but the first. It weighs most after a long rest."""
    streams, error = len(picture) // CHUNK, picture - chunk.truth
    later, time = prepared.part(slice(streams, None)), chunk.time[streams:, None, None, None]
    change = error[streams:] - warp_pixels(error[:-streams], later.sources, floor=None)
    resting = (1 - later.speed.mean((1, 2, 3), keepdim=True) / RESTING_SPEED).clamp(min=0)
    unchanged = (chunk.truth[streams:] == chunk.truth[:-streams]).all(1, keepdim=True)
    at_rest = torch.where(time < SETTLING_FRAMES, STEADINESS_SETTLING, STEADINESS_SETTLED)
    return _mean_square(change * (STEADINESS_MOVING + at_rest * resting * unchanged).sqrt())


def _overshoot(picture: Tensor, truth: Tensor) -> Tensor:
    """Colour that the truth has nowhere within a pixel: trails and rings, which the eye sees and PSNR hardly does."""
    truth = truth.contiguous(memory_format=torch.channels_last)
    least, most = -functional.max_pool2d(-truth, 3, 1, 1), functional.max_pool2d(truth, 3, 1, 1)
    return _mean_square(picture - picture.detach().clamp(least, most))


def _mean_square(error: Tensor) -> Tensor:
    return error.square().mean((1, 2, 3))
