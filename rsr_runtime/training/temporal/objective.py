"""The loss of one chunk of frames, played recurrently."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...model.temporal import CONSTANTS
from ..graph_network import GraphNetwork
from .step import Frame, Mixture, Result, State, empty_state, step, stored
from .streams import Chunk

# The floors keep the logarithms from chasing windows that are already near perfect.
FLOOR_RECORDED, FLOOR_MADE_UP, OVERSHOOT_FLOOR = 4e-4, 1.5e-4, 5e-6
OVERSHOOT_RECORDED, OVERSHOOT_MADE_UP = 0.01, 0.3  # more on game frames would cost sharpness
STEADINESS_MOVING, STEADINESS_SETTLING = 0.15, 2.0
SETTLED_RECORDED, SETTLED_MADE_UP = 80.0, 20.0  # more on made-up shots would hold on to what blinks in them
SETTLING_FRAMES = 24
LIGHT_WEIGHT, LIGHT_BLOCK = 6.0, 7
GLOW_WEIGHT, GLOW_END = 0.1, 1.02  # just past the top of the curve
BORDER = 2  # pixels, whose neighbours' history the window lacks
FIRST_FRAMES, FIRST_FRAMES_WEIGHT = 3, 0.4  # shots start far more often than a game cuts


class Objective(nn.Module):
    """The logarithm of each window's squared error, as PSNR has it, with more for flicker, overshoot and lost light."""

    def __init__(self, network: GraphNetwork, streams: int, side: int, compiled: bool) -> None:
        super().__init__()
        self.network = network
        for name, image in empty_state(streams, (side // 2, side // 2))._asdict().items():
            self.register_buffer(name, image, persistent=False)
        options: dict[str, Any] = {"emulate_precision_casts": True}  # or the state would not be rounded
        self._advance = torch.compile(_advance, options=options, dynamic=False, disable=not compiled)
        self._loss = torch.compile(loss, dynamic=False, disable=not compiled)
        self._compiled = compiled

    def forward(self, chunk: Chunk, _progress: Tensor) -> Tensor:
        return self._loss(torch.stack([result.state.history for result in self.play(chunk)]), chunk)[0]

    def play(self, chunk: Chunk) -> list[Result]:
        """The streams go on from where the last chunk left them."""
        carried, results = [self.get_buffer(name) for name in State._fields], []
        state = State(*(image.clone() for image in carried))
        for image in (state.history, state.hidden):
            image.requires_grad_(self._compiled)  # as in later frames, so that one compilation serves them all
        for time in range(len(chunk.truth)):
            result, state = self._advance(self.network, chunk.frame(time), state)
            results.append(result)
        for kept, image in zip(carried, state, strict=True):
            kept.copy_(image.detach())
        return results


def _advance(network: GraphNetwork, frame: Frame, state: State) -> tuple[Result, State]:
    result = step(network.model, network, frame, state)
    # A compiled step would pass zeros back through every result that has a gradient.
    mixture = Mixture(*(part.detach() for part in result.mixture))
    return result._replace(features=result.features.detach(), mixture=mixture), stored(result.state)


def as_seen(picture: Tensor, hdr: Tensor) -> Tensor:
    """HDR as a tone map and a display's curve show it, nearly."""
    return torch.lerp(picture, (picture + CONSTANTS.toe).sqrt(), hdr[..., None, None, None])


def inside(pictures: Tensor) -> Tensor:
    return pictures[..., BORDER:-BORDER, BORDER:-BORDER]


def loss(pictures: Tensor, chunk: Chunk) -> tuple[Tensor, Tensor, Tensor]:
    """Also what the squares of each pixel's error, and of its change, weigh in it. Both are for `inside` pixels."""
    whole, truth = (as_seen(each, chunk.frames.hdr) for each in (pictures, chunk.truth))
    error, floor_scale, steadiness = inside(whole - truth), chunk.contrast**2, _steadiness(chunk)
    flicker = functional.pad(((error[1:] - error[:-1]).square() * steadiness[1:]).mean((2, 3, 4)), (0, 0, 1, 0))
    # Squared error alone would rather dim a small light than misplace it.
    light = functional.avg_pool2d(inside(pictures - chunk.truth).flatten(0, 1), LIGHT_BLOCK, ceil_mode=True)
    lost_light = LIGHT_WEIGHT * chunk.made_up * _mean_square(light.unflatten(0, error.shape[:2]))
    lost_light = lost_light + GLOW_WEIGHT * chunk.made_up * chunk.frames.hdr * _glow_error(pictures, chunk.truth)
    floor = torch.where(chunk.made_up, FLOOR_MADE_UP, FLOOR_RECORDED) * floor_scale
    squares = _mean_square(error) + flicker + lost_light + floor
    overshoot = _overshoot(whole, truth) + OVERSHOOT_FLOOR * floor_scale
    losses = squares.log() + torch.where(chunk.made_up, OVERSHOOT_MADE_UP, OVERSHOOT_RECORDED) * overshoot.log()
    shares = torch.where(chunk.time < FIRST_FRAMES, FIRST_FRAMES_WEIGHT, 1.0)
    weights = (shares / squares.detach() / error.numel())[..., None, None, None]
    return (losses * shares).mean(), weights, weights * steadiness


def _steadiness(chunk: Chunk) -> Tensor:
    """What a change of a pixel's error weighs, as windows follow the motion. It is most after a long rest."""
    truth = inside(chunk.truth)
    unchanged = (truth.amax(0) == truth.amin(0)).all(1, keepdim=True)
    settled = torch.where(chunk.made_up, SETTLED_MADE_UP, SETTLED_RECORDED)
    at_rest = torch.where(chunk.time < SETTLING_FRAMES, STEADINESS_SETTLING, settled) * chunk.resting
    return (STEADINESS_MOVING + at_rest[..., None, None, None] * unchanged) * (chunk.time > 0)[..., None, None, None]


def _glow_error(picture: Tensor, truth: Tensor) -> Tensor:
    """Nearly in stops. A tone map shows all highlights alike, but bloom shows how much light each has."""
    return _mean_square(inside((GLOW_END - picture) / (GLOW_END - truth)).log())


def _overshoot(picture: Tensor, truth: Tensor) -> Tensor:
    """Colour that the truth has nowhere within a pixel: trails and rings, which the eye sees and PSNR hardly does."""
    least = most = truth
    for dim in (3, 4):
        inner = truth.shape[dim] - 2
        a, b, c = (least.narrow(dim, start, inner) for start in range(3))
        least = torch.minimum(torch.minimum(a, b), c)
        a, b, c = (most.narrow(dim, start, inner) for start in range(3))
        most = torch.maximum(torch.maximum(a, b), c)
    middle = picture[..., 1:-1, 1:-1]
    return _mean_square(middle - middle.detach().clamp(least, most))


def _mean_square(error: Tensor) -> Tensor:
    return error.square().mean((2, 3, 4))
