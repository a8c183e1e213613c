"""The loss of one chunk of frames, played recurrently."""

import torch
from torch import Tensor, nn

from ..graph_network import GraphNetwork
from .filters import Filter, warp_pixels
from .reference import Prepared, State, empty_state, prepare, step
from .streams import CHUNK, Chunk

EDGE = 2  # display pixels left out of the loss
ERROR_FLOOR = 2e-4  # keeps the logarithm from chasing windows that are already near perfect
STEADINESS_MOVING, STEADINESS_RESTING = 0.15, 3.0


class Objective(nn.Module):
    """The logarithm of each window's squared error, as PSNR has it, with flicker counted as error."""

    def __init__(self, network: GraphNetwork) -> None:
        super().__init__()
        self.network = network
        self._state: State | None = None

    def forward(self, chunk: Chunk, bfloat16: bool) -> Tensor:
        streams, side = len(chunk.truth) // CHUNK, chunk.truth.shape[3]
        cells = (side // 2, side // 2)

        def network(features: Tensor) -> Tensor:
            with torch.autocast(features.device.type, torch.bfloat16, enabled=bfloat16):
                return self.network(features).float()

        prepared = prepare(chunk.frames, cells)
        state, pictures = self._state or empty_state(streams, cells, chunk.truth.device), []
        for time in range(CHUNK):
            picture, _, state = step(network, _part(prepared, slice(time * streams, (time + 1) * streams)), state)
            pictures.append(picture)
        self._state = State(*(part.detach() for part in state))

        # A picture flickers when its error changes from one frame to the next.
        error, later = torch.cat(pictures) - chunk.truth, _part(prepared, slice(streams, None))
        change = error[streams:] - warp_pixels(error[:-streams], later.sources, floor=None)
        weight = STEADINESS_MOVING + STEADINESS_RESTING * (1 - 4 * later.speed.mean((1, 2, 3))).clamp(min=0)
        flicker = _mean_square(change) * weight * (1 - chunk.cut[streams:])
        return (_mean_square(error) + nn.functional.pad(flicker, (streams, 0)) + ERROR_FLOOR).log().mean()


def _part(prepared: Prepared, span: slice) -> Prepared:
    parts = [Filter(p.across[span], p.down[span]) if isinstance(p, Filter) else p[span] for p in prepared]
    return Prepared._make(parts)


def _mean_square(error: Tensor) -> Tensor:
    return error[..., EDGE:-EDGE, EDGE:-EDGE].square().mean((1, 2, 3))
