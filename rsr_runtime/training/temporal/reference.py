"""One frame of temporal upscaling: prepare, warp, describe, the network, and blend. The kernels must match this.

Pictures are BxCxHxW in 0..1. A cell is 2x2 display pixels; an odd display is worked on with one more row or column.
Every step is continuous in its inputs, so rounding cannot grow into a visible difference.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from . import filters
from .filters import Filter, filter_matrix, warp_cells, warp_pixels

MAX_MOTION = 16384  # display pixels; a longer vector, like a NaN, counts as no motion and as fully reactive
MIN_NEARNESS = 1e-4
FOREGROUND_WEIGHT = 256  # of a sample that is a quarter nearer than its surroundings
GAIN = 8  # brings differences of colour to the unit scale that a network learns best from
FAINT = 0.03  # the size of difference that `magnitude` puts at one half
GREY_BIAS = 1e-3  # below this variance of luma, detail is grey rather than the colour of the edge
FLAT_SLOPE = 2e-3  # squared
AGEING = 1 / 8
UNREST_RATE, MAX_UNREST = 1 / 16, 0.5
CALM = 0.01  # an error this small is no surprise, even where there never was one
CREEP = 0.005  # the speed, about 0.02 pixels a frame, at which a cell counts as half still


class Frame(NamedTuple):
    """A batch of renders. Pairs are x, y."""

    colour: Tensor  # Bx3xhxw
    depth: Tensor  # Bx1xhxw, 0 near and 1 far
    motion: Tensor  # Bx2xhxw, in render pixels
    reactive: Tensor  # Bx1xhxw
    jitter: Tensor  # Bx2: the display's corner, in render pixels
    ratio: Tensor  # Bx2: display pixels for each render pixel
    reset: Tensor  # B: 1 to forget the history, or 0


class State(NamedTuple):
    history: Tensor  # Bx3 for each pixel, in 0..1
    memory: Tensor  # Bx6 for each cell: two hidden channels in -1..1, then unrest, age, speed and distance in 0..1


class Prepared(NamedTuple):
    """All that needs no history."""

    colour: Tensor  # for each render pixel
    sharp: Tensor  # for each display pixel: two enlargements of the frame,
    soft: Tensor
    stretch: Tensor  # what turns them to follow an edge that lies along an axis,
    shear: Tensor  # or along a diagonal,
    coverage: Tensor  # and how near the new samples fell
    sources: Tensor  # for each cell: where its centre was, in display pixels,
    speed: Tensor  # from 0 at rest towards 1,
    distance: Tensor
    trust: Tensor  # and how far its history may be used at all
    density: Tensor  # B: render pixels for each display pixel
    to_samples: Filter
    wide: Filter
    narrow: Filter

    def part(self, span: slice) -> "Prepared":
        """Some frames of the batch."""
        parts: list[Any] = [Filter(p.across[span], p.down[span]) if isinstance(p, Filter) else p[span] for p in self]
        return Prepared(*parts)


class Past(NamedTuple):
    """The state, moved to where its surfaces are now."""

    history: Tensor  # for each display pixel
    wide_error: Tensor  # how the new samples differ from the history at their own places, spread widely
    narrow_error: Tensor  # and narrowly
    error_size: Tensor  # for each cell
    hidden: Tensor
    unrest: Tensor  # the usual size of its error
    age: Tensor
    speed: Tensor
    uncovered: Tensor


def empty_state(batch: int, cells: tuple[int, int], device: torch.device | None = None) -> State:
    width, height = cells
    return State(
        torch.zeros(batch, 3, 2 * height, 2 * width, device=device), torch.zeros(batch, 6, height, width, device=device)
    )


def step(network: Callable[[Tensor], Tensor], now: Prepared, state: State) -> tuple[Tensor, Tensor, State]:
    """The picture, the share of history that each cell kept, and the next state."""
    past = warp(now, state)
    return blend(now, past, network(describe(now, past)))


def prepare(frame: Frame, cells: tuple[int, int]) -> Prepared:
    colour = frame.colour.nan_to_num(0).clamp(0, 1)
    render_size = colour.shape[:1:-1]
    pixels, samples = [], []  # for each axis: display pixels in render pixels, and the other way round
    for axis in (0, 1):
        ratio, jitter = frame.ratio[:, axis, None], frame.jitter[:, axis, None]
        pixels.append(_centres(2 * cells[axis], colour) / ratio + jitter)
        samples.append((_centres(render_size[axis], colour) - jitter) * ratio)

    def enlarging(count: int, kernel: filters.Kernel) -> Filter:
        return Filter(*(filter_matrix(pixels[axis], render_size[axis], count, kernel) for axis in (0, 1)))

    def within_a_display_pixel(axis: int) -> Tensor:
        ratio = frame.ratio[:, axis, None, None].clamp(min=1)
        return filter_matrix(pixels[axis], render_size[axis], 2, lambda offset: filters.bump(offset * ratio))

    sharp, soft = enlarging(4, filters.catmull_rom), enlarging(4, filters.cubic_spline)
    narrow = Filter(within_a_display_pixel(0), within_a_display_pixel(1))
    motion, reactive, distance = _follow_foreground(frame, cells)
    centres = torch.stack(torch.meshgrid(*(2 * _centres(count, colour) for count in cells), indexing="xy"), -1)
    sources = centres + motion.permute(0, 2, 3, 1)
    on_screen = torch.minimum(sources, 2 * sources.new_tensor(cells) - sources).amin(-1).clamp(0, 1)[:, None]
    speed = motion.abs().sum(1, keepdim=True)
    return Prepared(
        colour=colour,
        sharp=sharp(colour),
        soft=soft(colour),
        stretch=Filter(soft.across, sharp.down)(colour) - Filter(sharp.across, soft.down)(colour),
        shear=enlarging(4, filters.spline_slope)(colour) / 2,
        coverage=narrow.down.sum(2)[:, None, :, None] * narrow.across.sum(2)[:, None, None, :],
        sources=sources,
        speed=speed / (speed + 4),
        distance=distance,
        trust=on_screen * (1 - reactive) * (1 - frame.reset[:, None, None, None]),
        density=1 / frame.ratio.prod(1),
        to_samples=Filter(*(filter_matrix(samples[axis], 2 * cells[axis], 4, filters.catmull_rom) for axis in (0, 1))),
        wide=enlarging(2, filters.tent),
        narrow=narrow,
    )


def _follow_foreground(frame: Frame, cells: tuple[int, int]) -> tuple[Tensor, Tensor, Tensor]:
    """Each cell's motion in display pixels, reactivity and distance, from the 3x3 samples about its centre.

    Within a surface this interpolates. At an edge the nearer surface prevails, so that its outline moves with it.
    """
    motion = frame.motion * frame.ratio[:, :, None, None]
    usable = (motion.abs() <= MAX_MOTION).all(1, keepdim=True)
    reactive = torch.where(usable, frame.reactive.nan_to_num(1).clamp(0, 1), 1)
    nearness = (1 - frame.depth.nan_to_num(1)).clamp(0, 1) + MIN_NEARNESS
    values = torch.cat([torch.where(usable, motion, 0), reactive, nearness], 1)

    places = [2 * _centres(cells[a], values) / frame.ratio[:, a, None] + frame.jitter[:, a, None] for a in (0, 1)]
    (columns, across), (rows, down) = (filters.taps(places[a], 3, values.shape[3 - a]) for a in (0, 1))
    across, down = filters.quadratic_spline(across).mT, filters.quadratic_spline(down).mT
    weights = (down[:, :, None, :, None] * across[:, None, :, None, :]).flatten(1, 2)
    nearby = filters.neighbourhoods(values, columns, rows).flatten(2, 3)

    lead = nearby[:, 3] / (weights * nearby[:, 3]).sum(1, keepdim=True) - 1
    weights = weights * (1 + FOREGROUND_WEIGHT * (4 * lead).clamp(0, 1) ** 2)
    mean = (weights[:, None] * nearby).sum(2) / weights.sum(1, keepdim=True)
    return mean[:, :2], mean[:, 2:3], (-mean[:, 3:].log() / 10).clamp(0, 1)


def warp(now: Prepared, state: State) -> Past:
    history = warp_pixels(state.history, now.sources).clamp(0, 1)
    # Comparing at the samples' own places tells real change from detail that lies between them.
    error = now.colour - now.to_samples(history)
    hidden, unrest, age, speed, distance = warp_cells(state.memory, now.sources).split((2, 1, 1, 1, 1), 1)
    trust = _spread(now.trust)
    wide_error = now.wide(error) * trust
    return Past(
        history=torch.lerp(now.sharp, history, trust),
        wide_error=wide_error,
        narrow_error=now.narrow(error) * trust,
        error_size=functional.avg_pool2d(_luma(wide_error.abs()), 2),
        hidden=hidden * now.trust,
        unrest=unrest * now.trust,
        age=age * now.trust,
        speed=speed * now.trust,
        uncovered=functional.softsign(40 * (now.distance - distance)) * now.trust,
    )


def describe(now: Prepared, past: Past) -> Tensor:
    """The network's 36 inputs for each cell, in groups of four."""
    old, new, error = (_pixels_of_cells(_luma(each)) for each in (past.history, now.sharp, past.narrow_error))
    level, speed = _mean(new), now.speed * now.trust
    mean_error = functional.avg_pool2d(_luma(past.wide_error), 2)
    fraction = now.sources.permute(0, 3, 1, 2) % 1
    features = [
        GAIN * (old - level),
        GAIN * (new - level),
        GAIN * error,
        _pixels_of_cells(now.coverage),
        past.hidden,
        GAIN * past.unrest,
        past.age,
        GAIN * mean_error,
        _orientation(old, new),
        _magnitude(past.error_size),
        now.trust,
        past.uncovered,
        _mean(4 * fraction * (1 - fraction)) * now.trust,  # how much the warp blurred
        speed,
        level,
        _magnitude(_mean((new - level).abs())),
        _magnitude(_mean((old - _mean(old)).abs())),
        now.density[:, None, None, None].expand_as(level),
        _surprise(past.error_size, past.unrest),
        _surprise(mean_error.abs(), past.unrest),
        now.trust * CREEP / (speed + CREEP),  # a slow pan blurs a history that a rest could keep for ever
        4 * (speed - past.speed).abs(),  # something that moved otherwise was here, and may have left a trail
    ]
    return torch.cat(features, 1).contiguous(memory_format=torch.channels_last)


def blend(now: Prepared, past: Past, controls: Tensor) -> tuple[Tensor, Tensor, State]:
    """Of the 21 controls, the first four groups of four have one value for each pixel of the cell."""
    gates, detail, follow, stretch, shear, hidden = controls.contiguous().split((12, 4, 1, 1, 1, 2), 1)
    gates = gates.sigmoid()
    forget, correct, sharpen = functional.pixel_shuffle(gates, 2).split(1, 1)

    corrected = past.history + _spread(follow.sigmoid()) * past.wide_error + correct * past.narrow_error
    enlarged = now.soft + 2 * sharpen * (now.sharp - now.soft)
    enlarged = enlarged + _spread(stretch) * now.stretch + _spread(shear) * now.shear
    mixed = torch.lerp(enlarged, corrected, (1 - forget) * _spread(now.trust))

    # Detail is for display only: in the history, errors would feed on themselves.
    picture = mixed + functional.pixel_shuffle(detail, 2) * _spread(_detail_colour(now, past))
    kept = (1 - _mean(gates[:, :4])) * now.trust
    age = kept * (past.age + AGEING * (1 - past.age))
    unrest = torch.lerp(past.unrest, past.error_size.detach().clamp(max=MAX_UNREST), UNREST_RATE)
    memory = torch.cat([functional.softsign(hidden), unrest, age, now.speed * now.trust, now.distance], 1)
    return picture.clamp(0, 1), kept, State(mixed.clamp(0, 1), memory)


@torch.no_grad()
def _surprise(size: Tensor, unrest: Tensor) -> Tensor:
    """Moiré looks like a spark in any one frame, but it is there in every frame."""
    return size / (size + 2 * unrest + CALM)


@torch.no_grad()
def _orientation(old: Tensor, new: Tensor) -> Tensor:
    """The cosine and sine of twice the angle of the cell's slope, fading to zero where it has none."""
    top_left, top_right, bottom_left, bottom_right = torch.stack([old, new], 1).unbind(2)
    across = top_right + bottom_right - top_left - bottom_left
    down = bottom_left + bottom_right - top_left - top_right
    xx, yy, xy = (product.sum(1, keepdim=True) for product in (across * across, down * down, across * down))
    return torch.cat([xx - yy, 2 * xy], 1) / (xx + yy + FLAT_SLOPE)


@torch.no_grad()
def _detail_colour(now: Prepared, past: Past) -> Tensor:
    """What one unit of detail adds to a cell: nothing on flat colour, and at an edge the colour that changes there."""
    new = _pixels_of_cells(now.sharp).unflatten(1, (3, 4))
    luma, old = new.mean(1), _pixels_of_cells(_luma(past.history))
    level = _mean(luma)
    covariance = (new * (luma - level)[:, None]).mean(2) + GREY_BIAS
    contrast = _mean((luma - level).abs() + (old - level).abs())
    return covariance / _mean(covariance) * (8 * contrast).clamp(max=1 / GAIN)


def _centres(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, device=like.device) + 0.5


def _mean(channels: Tensor) -> Tensor:
    return channels.mean(1, keepdim=True)


def _luma(colour: Tensor) -> Tensor:
    return _mean(colour)


def _magnitude(size: Tensor) -> Tensor:
    return size / (size + FAINT)


def _pixels_of_cells(picture: Tensor) -> Tensor:
    """Each channel becomes four: top left, top right, bottom left, bottom right."""
    return functional.pixel_unshuffle(picture, 2)


def _spread(cells: Tensor) -> Tensor:
    return functional.interpolate(cells, scale_factor=2.0)
