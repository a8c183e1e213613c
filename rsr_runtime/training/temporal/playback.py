"""All that an upscaler does with one frame, around the step: bad values, exposure and sharpening.

It is tensors alone, with no branch on their values or sizes, so that it traces to ONNX.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ...frames.colour import BRIGHTEST
from ...model import Model
from ...model.temporal import CONSTANTS
from ..reference import neighbours, sharpen
from . import light
from .step import Frame, State, as_picture, step
from .taps import steps


class Call(NamedTuple):
    """One frame's arguments. Pictures are 1xCxHxW, and pairs are x, y."""

    colour: Tensor
    nearness: Tensor
    motion: Tensor  # in its own pixels, at the render's size or the display's
    reactive: Tensor
    jitter: Tensor
    ratio: Tensor
    reset: Tensor
    pre_exposure: Tensor | None = None  # None unless the frame is HDR
    exposure: Tensor | None = None  # 0 to meter it


class Played(NamedTuple):
    picture: Tensor
    state: State
    gain: Tensor  # that the history is stored with, for light with no pre-exposure
    kept: Tensor


def play(
    model: Model,
    network: Callable[[Tensor], Tensor],
    call: Call,
    state: State,
    gain: Tensor,
    sharpness: float,
    store: Callable[[State], State],
) -> Played:
    """`store` rounds the next state as its keeper does."""
    hdr, next_gain = call.pre_exposure is not None, gain
    colour = _unless_nan(call.colour, 0).clamp(0, BRIGHTEST if hdr else 1)
    if call.pre_exposure is not None and call.exposure is not None:
        gain, next_gain = _gains(colour, call.pre_exposure, call.exposure, call.reset > 0, gain)
        colour = _with_alpha(light.encode(colour * (gain / call.pre_exposure)), colour.clamp(max=1))
    frame = Frame(
        colour=colour,
        nearness=_unless_nan(call.nearness, 0).clamp(0, 1),
        motion=_at_render_size(call.motion, call.nearness, call.jitter),
        reactive=_unless_nan(call.reactive, 1).clamp(0, 1),
        jitter=call.jitter[None],
        ratio=call.ratio[None],
        reset=call.reset,
        hdr=torch.full((1,), float(hdr)),
    )
    result = step(model, network, frame, state)
    history = mixed = result.state.history
    if hdr:
        history = _with_alpha(light.encode(light.decode(mixed) * (next_gain / gain)), mixed)
    state = store(result.state._replace(history=history))

    picture, floor, ceiling = mixed, as_picture(result.floor), as_picture(result.ceiling)
    if sharpness:
        (picture, floor, ceiling), gain = _sharpened(state.history, call, sharpness), next_gain
    if call.pre_exposure is not None:
        picture = light.shown(picture, floor, ceiling) * (call.pre_exposure / gain)
    return Played(_with_alpha(picture, mixed) if hdr or sharpness else picture, state, next_gain, result.kept)


def _gains(
    colour: Tensor, pre_exposure: Tensor, exposure: Tensor, reset: Tensor, last: Tensor
) -> tuple[Tensor, Tensor]:
    """A frame is mixed with the gain that its history has, and stored with the next."""
    wanted = torch.where(exposure > 0, exposure, light.meter(colour[0])) * pre_exposure
    wanted = torch.where(wanted > 0, wanted, torch.where(reset, pre_exposure, last))
    gain = torch.where(reset, wanted, last)
    return gain, torch.where(exposure > 0, wanted, light.adapted(gain, wanted))


def _at_render_size(motion: Tensor, render: Tensor, jitter: Tensor) -> Tensor:
    """Of vectors at the display's size, each sample takes the one under it."""
    scales = []
    for axis, offset in ((2, jitter[1]), (3, jitter[0])):
        samples, last = steps(render.shape[axis], jitter), steps(motion.shape[axis], jitter)[-1]
        scale = (last + 1) / (samples[-1] + 1)
        under = ((samples + 0.5 - offset) * scale + CONSTANTS.window_nudge).clamp(min=0).minimum(last)
        motion = motion.index_select(axis, torch.where(scale == 1, samples, under).long())
        scales.append(scale)
    return motion / torch.stack(scales[::-1]).view(1, 2, 1, 1)


def _sharpened(history: Tensor, call: Call, sharpness: float) -> tuple[Tensor, Tensor, Tensor]:
    """Within the range of each pixel and its neighbours, which comes too, so that no light gets a dark ring."""
    for axis, ratio in ((2, call.ratio[1]), (3, call.ratio[0])):  # an odd display ends before the history does
        last = (ratio * call.colour.shape[axis]).round() - 1
        history = history.index_select(axis, steps(history.shape[axis], ratio).minimum(last).long())
    cross = torch.cat([neighbours(history), history[None]])
    floor, ceiling = cross.amin(0), cross.amax(0)
    return sharpen(history, sharpness).clamp(floor, ceiling), floor, ceiling


def _with_alpha(colour: Tensor, source: Tensor) -> Tensor:
    return torch.cat([colour[:, :3], source[:, 3:]], 1)


def _unless_nan(values: Tensor, instead: float) -> Tensor:
    return torch.where(values.isnan(), instead, values)
