"""The loss of one chunk of frames, played recurrently."""

import torch
from torch import Tensor, nn

from ..graph_network import GraphNetwork
from .filters import warp_pixels
from .reference import State, empty_state, prepare, step
from .streams import CHUNK, Chunk

EDGE = 2  # display pixels left out of the loss
ERROR_FLOOR = 3e-4  # keeps the logarithm from chasing windows that are already near perfect
STEADINESS_MOVING, STEADINESS_RESTING = 0.15, 6.0
RESTING_SPEED = 0.02  # display pixels a frame


class Objective(nn.Module):
    """The logarithm of each window's squared error, as PSNR has it, with flicker counted as error."""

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

        # A picture flickers when its error changes from one frame to the next.
        error, later = torch.cat(pictures) - chunk.truth, prepared.part(slice(streams, None))
        change = error[streams:] - warp_pixels(error[:-streams], later.sources, floor=None)
        resting = (1 - later.speed.mean((1, 2, 3), keepdim=True) / RESTING_SPEED).clamp(min=0)
        unchanged = (chunk.truth[streams:] == chunk.truth[:-streams]).all(1, keepdim=True)
        weight = STEADINESS_MOVING + STEADINESS_RESTING * resting * unchanged
        flicker = _mean_square(change * weight.sqrt()) * (1 - chunk.cut[streams:])
        total = _mean_square(error) + nn.functional.pad(flicker, (streams, 0))
        return (total + ERROR_FLOOR * chunk.contrast**2).log().mean()


def _mean_square(error: Tensor) -> Tensor:
    return error[..., EDGE:-EDGE, EDGE:-EDGE].square().mean((1, 2, 3))
