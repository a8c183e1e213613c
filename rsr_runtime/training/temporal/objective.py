"""The loss of one chunk of frames, played recurrently."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...model.temporal import CONSTANTS
from ..graph_network import GraphNetwork
from .step import Frame, State, empty_state, step, stored
from .streams import Chunk

# The floors keep the logarithms from chasing windows that are already near perfect.
ERROR_FLOOR, OVERSHOOT_FLOOR = 3e-4, 5e-6
OVERSHOOT_RECORDED, OVERSHOOT_MADE_UP = 0.02, 0.15  # more on game frames would cost sharpness
STEADINESS_MOVING, STEADINESS_SETTLING, STEADINESS_SETTLED = 0.15, 2.0, 25.0
SETTLING_FRAMES = 24
LIGHT_WEIGHT, LIGHT_BLOCK = 6.0, 8
FIRST_FRAMES, FIRST_FRAMES_WEIGHT = 3, 0.4  # shots start far more often than a game cuts


class Objective(nn.Module):
    """The logarithm of each window's squared error, as PSNR has it, with more for flicker, overshoot and lost light."""

    def __init__(self, network: GraphNetwork, streams: int, side: int, compiled: bool) -> None:
        super().__init__()
        self.network = network
        for name, image in empty_state(streams, (side // 2, side // 2))._asdict().items():
            self.register_buffer(name, image, persistent=False)
        options: dict[str, str | int | bool] = {"emulate_precision_casts": True}  # or the state would not be rounded
        self._advance = torch.compile(_advance, options=options, dynamic=False, disable=not compiled)
        self._loss = torch.compile(_loss, dynamic=False, disable=not compiled)
        self._compiled = compiled

    def forward(self, chunk: Chunk, _progress: Tensor) -> Tensor:
        carried, pictures = [self.get_buffer(name) for name in State._fields], []
        state = State(*(image.clone() for image in carried))
        for image in (state.history, state.hidden):
            image.requires_grad_(self._compiled)  # as in later frames, so that one compilation serves them all
        for time in range(len(chunk.truth)):
            state = self._advance(self.network, chunk.frame(time), state)
            pictures.append(state.history)
        for kept, image in zip(carried, state, strict=True):
            kept.copy_(image.detach())
        return self._loss(torch.stack(pictures), chunk)


def _advance(network: GraphNetwork, frame: Frame, state: State) -> State:
    return stored(step(network.model, network, frame, state).state)


def as_seen(picture: Tensor, hdr: Tensor) -> Tensor:
    """HDR as a tone map and a display's curve show it, nearly."""
    return torch.lerp(picture, (picture + CONSTANTS.toe).sqrt(), hdr[..., None, None, None])


def _loss(pictures: Tensor, chunk: Chunk) -> Tensor:
    picture, truth = as_seen(pictures, chunk.frames.hdr), as_seen(chunk.truth, chunk.frames.hdr)
    error, floor_scale = picture - truth, chunk.contrast**2
    # Squared error alone would rather dim a small light than misplace it.
    light = functional.avg_pool2d((pictures - chunk.truth).flatten(0, 1), LIGHT_BLOCK).unflatten(0, error.shape[:2])
    squares = _mean_square(error) + _flicker(error, chunk) + LIGHT_WEIGHT * chunk.made_up * _mean_square(light)
    overshoot = _overshoot(picture, truth) + OVERSHOOT_FLOOR * floor_scale
    weight = torch.where(chunk.made_up, OVERSHOOT_MADE_UP, OVERSHOOT_RECORDED)
    losses = (squares + ERROR_FLOOR * floor_scale).log() + weight * overshoot.log()
    return (losses * torch.where(chunk.time < FIRST_FRAMES, FIRST_FRAMES_WEIGHT, 1.0)).mean()


def _flicker(error: Tensor, chunk: Chunk) -> Tensor:
    """How much each pixel's error changed, as windows follow the motion. It weighs most after a long rest."""
    time = chunk.time[1:]
    unchanged = (chunk.truth.amax(0) == chunk.truth.amin(0)).all(1, keepdim=True)
    changes = (error[1:] - error[:-1]).square()
    at_rest = torch.where(time < SETTLING_FRAMES, STEADINESS_SETTLING, STEADINESS_SETTLED) * chunk.resting[1:]
    weights = STEADINESS_MOVING + at_rest[..., None, None, None] * unchanged
    return functional.pad((changes * weights).mean((2, 3, 4)) * (time > 0), (0, 0, 1, 0))


def _overshoot(picture: Tensor, truth: Tensor) -> Tensor:
    """Colour that the truth has nowhere within a pixel: trails and rings, which the eye sees and PSNR hardly does."""
    least = most = truth
    for dim in (3, 4):
        inner = truth.shape[dim] - 2
        a, b, c = (least.narrow(dim, start, inner) for start in range(3))
        least = torch.minimum(torch.minimum(a, b), c)
        a, b, c = (most.narrow(dim, start, inner) for start in range(3))
        most = torch.maximum(torch.maximum(a, b), c)
    inside = picture[..., 1:-1, 1:-1]
    return _mean_square(inside - inside.detach().clamp(least, most))


def _mean_square(error: Tensor) -> Tensor:
    return error.square().mean((2, 3, 4))
