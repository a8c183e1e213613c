"""One frame of temporal upscaling: the oracle of the kernels, the trainer's step and the source of the ONNX export.

Pictures are BxCxHxW in 0..1, with three channels, or four with alpha. HDR comes and goes on the curve of `light.py`.
A cell is 2x2 display pixels, and an odd display is worked on with one more row or column. Within the step a picture is
B x C x 4 x H x W: each cell's pixels in reading order, and then the cells.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...model import Model
from ...model.temporal import CONSTANTS as K
from ...model.temporal import CONTROLS, HIDDEN_ZERO
from .taps import ACROSS, DOWN, Axis, bilinear, steps, warp, window


class Frame(NamedTuple):
    """A batch of renders. Pairs are x, y."""

    colour: Tensor  # BxCxhxw
    nearness: Tensor  # Bx1xhxw: 1 - a standard depth buffer
    motion: Tensor  # Bx2xhxw, in render pixels
    reactive: Tensor  # Bx1xhxw
    jitter: Tensor  # Bx2: the display's corner, in render pixels
    ratio: Tensor  # Bx2: display pixels for each render pixel
    reset: Tensor  # B: 1 to forget the history, or 0
    hdr: Tensor  # B: 1 or 0
    pan: Tensor | float = 0.0  # Bx2x1x1, in display pixels: the motion that a training window took out by following it


class State(NamedTuple):
    """The images of `model.temporal.STATE`."""

    history: Tensor
    memory: Tensor
    hidden: Tensor  # in -1..1


class Mixture(NamedTuple):
    """What a cell's picture is mixed from. Each channel is mixed by itself."""

    trust: Tensor  # Bx1xHxW: how far the history may be used at all
    low: Tensor  # the range of the 4x4 samples
    high: Tensor
    enlarged: Tensor
    bend_x: Tensor  # its second derivatives
    bend_y: Tensor
    twist: Tensor
    coverage: Tensor
    near_samples: Tensor  # summed with the narrow weights, which add up to the coverage
    soft_history: Tensor  # from one tap, which cannot ring
    history: Tensor
    moving_detail: Tensor  # that tap less the cell's mean, times the speed. At rest a bias in it would add up for ever
    wide_error: Tensor
    narrow_error: Tensor


class Result(NamedTuple):
    state: State  # before it is rounded; its history is the picture
    kept: Tensor  # Bx1xHxW: the share of history that each cell kept
    floor: Tensor  # BxCx4xHxW: the range that each pixel was held to
    ceiling: Tensor
    features: Tensor  # what the network was told,
    mixture: Mixture  # and what its answer mixed


class Cell(NamedTuple):
    """All that features are made from."""

    mixture: Mixture
    across: Axis
    down: Axis
    samples: Tensor  # B x C x 4 x 4 x H x W
    errors: Tensor  # of the middle four, against the history at their own places
    x: Tensor  # Bx1xHxW: where the cell's centre was, in display pixels
    y: Tensor
    speed: Tensor  # from 0 at rest towards 1
    distance: Tensor
    edges: Tensor  # Bx2xHxW: of depth and of motion, from 0 towards 1
    memory: Tensor
    hidden: Tensor


def empty_state(batch: int, cells: tuple[int, int], device: torch.device | None = None, channels: int = 3) -> State:
    width, height = cells
    history = torch.zeros(batch, channels, 2 * height, 2 * width, device=device)
    return State(history, history.new_zeros(batch, 4, height, width), history.new_zeros(batch, 4, height, width))


def step(model: Model, network: Callable[[Tensor], Tensor], frame: Frame, state: State) -> Result:
    cell = gather(frame, state)
    features, unrest = describe(model.features, cell, frame, state)
    controls = named_controls(model, network(features))
    picture, keep, floor, ceiling = blend(cell.mixture, controls)
    kept, age = keep.detach().mean(2), cell.memory[:, 1:2] * cell.mixture.trust
    memory = torch.cat([unrest, kept * (age + K.ageing * (1 - age)), cell.speed, cell.distance], 1)
    state = State(as_picture(picture), memory, next_hidden(controls, kept))
    return Result(state, kept, floor, ceiling, features, cell.mixture)


def named_controls(model: Model, outputs: Tensor) -> dict[str, Tensor]:
    return dict(zip(model.controls, outputs.split([CONTROLS[name] for name in model.controls], 1), strict=True))


def next_hidden(controls: dict[str, Tensor], like: Tensor) -> Tensor:
    nothing = torch.zeros_like(like).expand(-1, 2, -1, -1)
    return functional.softsign(torch.cat([controls.get(name, nothing) for name in ("hidden", "more_hidden")], 1))


def stored(state: State) -> State:
    """As the images hold it. Gradients pass the rounding."""
    levels = (state.hidden * HIDDEN_ZERO).round() / HIDDEN_ZERO
    rounded = state.history.half().float(), state.memory.half().float(), levels
    return State(*(exact + (near - exact).detach() for exact, near in zip(state, rounded, strict=True)))


def gather(frame: Frame, state: State) -> Cell:
    (height, width), (rows, columns) = frame.colour.shape[2:], state.memory.shape[2:]
    across = Axis.of(ACROSS, columns, width, frame.jitter[:, 0], frame.ratio[:, 0])
    down = Axis.of(DOWN, rows, height, frame.jitter[:, 1], frame.ratio[:, 1])
    samples = window(frame.colour, across.samples, down.samples)
    smooth_rows, bent_rows = across.cubic(samples)
    enlarged, bend_y = (each.flatten(2, 3) for each in down.cubic(smooth_rows))

    motion, trust, distance, edges = _follow_foreground(frame, across, down)
    x, y = motion[:, :1] + (2 * steps(columns, motion) + 1), motion[:, 1:] + (2 * steps(rows, motion) + 1)[:, None]
    to_edge = torch.minimum(torch.minimum(x, 2 * columns - x), torch.minimum(y, 2 * rows - y))
    trust = trust * to_edge.clamp(0, 1)
    travel = (motion + frame.pan).abs().sum(1, keepdim=True)
    speed = travel / (travel + K.half_speed) * trust
    soft_history, history = warp(state.history, x[:, None], y[:, None])

    # Comparing at the samples' own places tells real change from detail that lies between them.
    middle = samples[:, :, 1:3, 1:3]
    errors = (middle - _at_samples(state.history, x, y, across, down, 2)) * trust[:, :, None, None]
    (left, right), (upper, lower) = across.narrow_weights(), down.narrow_weights()

    def narrow(values: Tensor) -> Tensor:
        first, second = values.chunk(2, ACROSS)
        first, second = torch.addcmul(first * left, second, right).chunk(2, DOWN)
        return torch.addcmul(first * upper, second, lower).flatten(2, 3)

    mixture = Mixture(
        trust=trust,
        low=samples.flatten(2, 3).amin(2, keepdim=True),
        high=samples.flatten(2, 3).amax(2, keepdim=True),
        enlarged=enlarged,
        bend_x=down.cubic(bent_rows)[0].flatten(2, 3),
        bend_y=bend_y,
        twist=across.slope(down.slope(samples)).flatten(2, 3),
        coverage=((left + right) * (upper + lower)).flatten(2, 3),
        near_samples=narrow(middle),
        soft_history=soft_history,
        history=history,
        moving_detail=(soft_history - soft_history.mean(2, keepdim=True)) * speed[:, None],
        wide_error=down.wide(across.wide(errors)).flatten(2, 3),
        narrow_error=narrow(errors),
    )
    return Cell(
        mixture=mixture,
        across=across,
        down=down,
        samples=samples,
        errors=errors.flatten(2, 3),
        x=x,
        y=y,
        speed=speed,
        distance=distance,
        edges=edges,
        memory=bilinear(state.memory.detach(), x / 2, y / 2)[:, :, 0],
        hidden=bilinear(state.hidden, x / 2, y / 2)[:, :, 0] * trust,
    )


def _follow_foreground(frame: Frame, across: Axis, down: Axis) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each cell's motion in display pixels, trust, distance and edges, from the middle four samples.

    Within a surface this interpolates. At an edge the nearer surface prevails, so that its outline moves with it.
    """
    planes = torch.cat([frame.nearness + K.min_nearness, frame.reactive, frame.motion], 1)
    surfaces = window(planes, across.samples[:, 1:3], down.samples[:, 1:3]).flatten(2, 3)
    shares_x, shares_y = (torch.cat([1 - axis.fraction, axis.fraction], axis.dim) for axis in (across, down))
    lead = (4 * surfaces[:, :1] / surfaces[:, :1].mean(2, keepdim=True) - 4).clamp(0, 1)
    shares = ((shares_x * shares_y).flatten(2, 3) + K.least_share) * (1 + K.foreground_weight * lead * lead)
    nearness, reactive, motion = ((surfaces * shares).sum(2) / shares.sum(2)).split([1, 1, 2], 1)
    motion = motion * frame.ratio[:, :, None, None]
    usable = motion.abs().sum(1, keepdim=True) <= K.max_motion
    trust = usable * (1 - reactive) * (1 - frame.reset[:, None, None, None])
    distance = (-K.distance_per_stop * nearness.log2()).clamp(0, 1)
    top_left, top_right, bottom_left, bottom_right = surfaces[:, 2:].unbind(2)
    parting = ((top_left - bottom_right).abs() + (top_right - bottom_left).abs()) * frame.ratio[:, :, None, None]
    edges = _magnitude(lead.sum(2), K.half_lead), _magnitude(parting.sum(1, keepdim=True), K.half_parting)
    return torch.where(usable, motion, 0.0), trust, distance, torch.where(usable, torch.cat(edges, 1), 0.0)


def _at_samples(history: Tensor, x: Tensor, y: Tensor, across: Axis, down: Axis, side: int) -> Tensor:
    """The old history where the middle `side` x `side` samples were. Nothing waits for the warp."""
    offsets = steps(side, x) - (side // 2 - 1)
    xs = x[:, None] + ((offsets.view(1, -1, 1, 1) - across.fraction) * across.ratio)[:, 0]
    ys = y[:, None] + ((offsets.view(-1, 1, 1, 1) - down.fraction) * down.ratio)[:, 0]
    return bilinear(history, xs, ys)


def describe(names: tuple[str, ...], cell: Cell, frame: Frame, state: State) -> tuple[Tensor, Tensor]:
    """The network's input, and the next unrest. Only hidden channels carry a gradient, to keep training quick."""
    mixture = cell.mixture
    trust, speed, hdr = mixture.trust, cell.speed, frame.hdr[:, None, None, None]
    history, wide_error = mixture.history.detach(), mixture.wide_error.detach()
    new = _luma(mixture.enlarged)
    old, error = torch.lerp(new, _luma(history), trust), _luma(mixture.narrow_error.detach())
    level, old_level = _mean(new), _mean(old)

    # HDR is mixed nearly as light, so its differences are scaled to what the eye sees at this brightness.
    root = (((level + old_level) / 2).clamp(min=0) + K.toe).sqrt()
    visible = 1 + hdr * (0.5 / root - 1)
    gain = K.gain * visible
    colour_range = _size(mixture.high - mixture.low) * visible
    error_size, sample_error = (_mean(_size(each)) * visible for each in (wide_error, cell.errors.detach()))
    mean_error = _mean(_luma(wide_error)) * visible
    relative = 2 / (colour_range + sample_error + K.flat)
    shape = relative * visible

    unrest, age, last_speed = (cell.memory[:, :3] * trust).chunk(3, 1)

    def per_cell(value: Tensor) -> Tensor:
        return value.expand(-1, -1, *trust.shape[2:])

    def outside() -> Tensor:
        return _size(history - history.clamp(mixture.low, mixture.high)) * (trust * visible)

    def hue_drift() -> Tensor:
        colour = wide_error[:, :3].mean(2, keepdim=True)
        return 2 * shape * _size(colour - _luma(colour)[:, None])

    def hidden_around() -> Tensor:
        reach = (2 * steps(2, trust) - 1) * K.hidden_reach
        x, y = cell.x[:, None] / 2 + reach.view(1, 2, 1, 1), cell.y[:, None] / 2 + reach.view(2, 1, 1, 1)
        return bilinear(state.hidden, x, y).mean((2, 3)) * trust

    features: dict[str, Callable[[], Tensor]] = {
        "history_luma": lambda: gain * (old - level),
        "frame_luma": lambda: gain * (new - level),
        "error_luma": lambda: gain * error,
        "history_shape": lambda: _within(shape * (old - level), 4),
        "frame_shape": lambda: 2 * shape * (new - level),
        "error_shape": lambda: 2 * shape * error,
        "coverage": lambda: mixture.coverage[:, 0],
        "outside": lambda: _magnitude(outside()),
        "mean_error": lambda: K.gain * mean_error,
        "error_size": lambda: _magnitude(error_size, 2 * K.faint),
        "sample_error": lambda: _magnitude(sample_error),
        "mismatch": lambda: relative * sample_error,
        "drift": lambda: shape * _size(wide_error.mean(2, keepdim=True)),
        "hue_drift": hue_drift,
        "surprise": lambda: _magnitude(error_size, 2 * unrest + K.calm),
        "mean_surprise": lambda: _magnitude(mean_error.abs(), 2 * unrest + K.calm),
        "surround": lambda: _surround(cell, state, visible, colour_range),
        "level": lambda: torch.lerp(level, root, hdr),
        "colour_range": lambda: _magnitude(colour_range, 4 * K.faint),
        "frame_contrast": lambda: _magnitude(_mean((new - level).abs()) * visible),
        "history_contrast": lambda: _magnitude(_mean((old - old_level).abs()) * visible),
        "orientation": lambda: _orientation(old * visible, new * visible),
        "edge": lambda: _edge((_luma(cell.samples) - level[:, None]) * shape[:, None]),
        "phase": lambda: torch.cat([per_cell(2 * axis.fraction[:, 0, 0] - 1) for axis in (cell.across, cell.down)], 1),
        "density": lambda: per_cell(1 / (frame.ratio[:, :1] * frame.ratio[:, 1:])[:, :, None, None]),
        "hdr": lambda: per_cell(hdr),
        "trust": lambda: trust,
        "speed": lambda: speed,
        "stillness": lambda: trust * K.creep / (speed + K.creep),
        "speed_change": lambda: 4 * (speed - last_speed).abs(),
        "uncovered": lambda: functional.softsign(K.uncovering * (cell.distance - cell.memory[:, 3:])) * trust,
        "depth_edge": lambda: cell.edges[:, :1],
        "motion_edge": lambda: cell.edges[:, 1:],
        "warp_blur": lambda: 2 * (_parabola(cell.x) + _parabola(cell.y)) * trust,
        "unrest": lambda: K.gain * unrest,
        "age": lambda: age,
        "hidden": lambda: cell.hidden[:, :2],
        "more_hidden": lambda: cell.hidden[:, 2:],
        "hidden_around": hidden_around,
    }
    next_unrest = torch.lerp(unrest, error_size.clamp(max=K.max_unrest), K.unrest_rate)
    return torch.cat([features[name]() for name in names], 1), next_unrest


def _surround(cell: Cell, state: State, visible: Tensor, colour_range: Tensor) -> Tensor:
    """Slip is how far the errors follow the slopes, as they do where something moves against its vectors."""
    lumas = _luma(state.history.detach())[:, None]
    old = _at_samples(lumas, cell.x, cell.y, cell.across, cell.down, 4)[:, 0]
    new, scale = _luma(cell.samples), visible * cell.mixture.trust
    errors, both = new - old, new + old
    size = errors.abs().mean((1, 2))[:, None] * scale
    old_range = (old.amax((1, 2)) - old.amin((1, 2)))[:, None] * scale
    relative = 1 / (colour_range + old_range + size + K.flat)
    shape = relative * scale
    slip_x = (errors[:, :, 1:3] * (both[:, :, 2:] - both[:, :, :2])).sum((1, 2))[:, None]
    slip_y = (errors[:, 1:3] * (both[:, 2:] - both[:, :2])).sum((1, 2))[:, None]
    mean = errors.mean((1, 2))[:, None]
    parts = 4 * shape * mean, _magnitude(size), 4 * relative * size, relative * old_range
    return torch.cat([*parts, slip_x * shape * shape, slip_y * shape * shape], 1)


def _edge(shapes: Tensor) -> Tensor:
    """From the nine squares of four samples. Their diagonals' slopes are the axes' turned by 45 degrees."""
    falling, rising = shapes[:, 1:, 1:] - shapes[:, :-1, :-1], shapes[:, :-1, 1:] - shapes[:, 1:, :-1]
    ff, rr, fr = ((a * b).sum((1, 2))[:, None] for a, b in ((falling, falling), (rising, rising), (falling, rising)))
    return torch.cat([2 * fr, ff - rr, ff + rr], 1) / (ff + rr + 2)


def _orientation(old: Tensor, new: Tensor) -> Tensor:
    """The cosine and sine of twice the angle of the cell's slope, fading to zero where it has none."""
    top_left, top_right, bottom_left, bottom_right = torch.stack([old, new], 1).unbind(2)
    across = top_right + bottom_right - top_left - bottom_left
    down = bottom_left + bottom_right - top_left - top_right
    xx, yy, xy = (product.sum(1, keepdim=True) for product in (across * across, down * down, across * down))
    return torch.cat([xx - yy, 2 * xy], 1) / (xx + yy + K.flat_slope)


def blend(mixture: Mixture, controls: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The picture, each pixel's share of history, and its range. A control that is not named changes nothing."""
    nothing = torch.zeros_like(mixture.trust)
    raw = {name: value[:, None] for name, value in controls.items()}  # the same for each channel

    def terms(*parts: tuple[str, float]) -> Tensor:
        return sum((raw[name] * weight for name, weight in parts if name in raw), nothing[:, None])

    # A cubic B-spline is Catmull-Rom plus a sixth of its second derivative.
    softer = (1 - 2 * raw["sharpen"].sigmoid()) / 6 if "sharpen" in raw else 0
    bend_x = softer + terms(("bend", 1 / 6), ("bend_x", 1 / 6), ("stretch", 1 / 6))
    bend_y = softer + terms(("bend", 1 / 6), ("bend_y", 1 / 6), ("stretch", -1 / 6))
    fresh = torch.addcmul(torch.addcmul(mixture.enlarged, bend_x, mixture.bend_x), bend_y, mixture.bend_y)
    fresh = torch.addcmul(fresh, terms(("twist", 1 / 2), ("shear", 1 / 2)), mixture.twist)

    old = mixture.history
    if "resharpen" in raw:
        old = torch.addcmul(old, functional.softsign(raw["resharpen"]), old - mixture.soft_history)
    if "contrast" in raw:
        old = torch.addcmul(old, K.most_contrast * functional.softsign(raw["contrast"]), mixture.moving_detail)
    changes: dict[str, Callable[[], Tensor]] = {
        "follow": lambda: mixture.wide_error,
        "correct": lambda: mixture.narrow_error,
        "gather": lambda: torch.addcmul(mixture.near_samples, mixture.coverage, mixture.history, value=-1),
    }
    for name, change in changes.items():
        if name in raw:
            old = torch.addcmul(old, raw[name].sigmoid(), change())
    if "clip" in raw:
        old = torch.lerp(old, old.clamp(mixture.low, mixture.high), raw["clip"].sigmoid())
    keep = (-terms(("forget", 1))).sigmoid() * mixture.trust[:, None]

    # No pixel goes beyond both the samples and what it had. So there are no rings, and no fireflies in HDR.
    reach = (mixture.soft_history.detach() - mixture.low) * mixture.trust[:, None]
    floor, ceiling = mixture.low + reach.clamp(max=0), torch.maximum(mixture.high, mixture.low + reach)
    return torch.lerp(fresh, old, keep).clamp(floor, ceiling), keep, floor, ceiling


def as_picture(pixels: Tensor) -> Tensor:
    return functional.pixel_shuffle(pixels.flatten(1, 2), 2)


def _mean(pixels: Tensor) -> Tensor:
    return pixels.mean(1, keepdim=True)


def _luma(colour: Tensor) -> Tensor:
    return colour[:, :3].mean(1)


def _size(difference: Tensor) -> Tensor:
    """A change of hue or of alpha counts as a change of light does."""
    return difference.abs().sum(1) / 3


def _magnitude(size: Tensor, half: Tensor | float = K.faint) -> Tensor:
    return size / (size + half)


def _within(value: Tensor, limit: float) -> Tensor:
    return value.clamp(-limit, limit)


def _parabola(place: Tensor) -> Tensor:
    fraction = place - place.floor()
    return fraction * (1 - fraction)
