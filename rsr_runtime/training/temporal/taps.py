"""Reading a frame and a history between their pixels, as the kernels do. Edge pixels repeat without end.

Results have the cells as their last two axes. Pixel i has its centre at i + 0.5.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ...model.temporal import CONSTANTS

ACROSS, DOWN = 3, 2  # the axes of B x C x down x across x H x W


class Axis(NamedTuple):
    """Where the cells lie among the samples, along x or y. Shapes broadcast against B x C x down x across x H x W."""

    dim: int
    samples: Tensor  # B x 4 x cells: the window, whose middle two have the cell's centre between them
    fraction: Tensor  # of the way from the one to the other
    pixels: Tensor  # the same for the cell's two pixels, which may lie a little beyond
    ratio: Tensor

    @staticmethod
    def of(dim: int, cells: int, length: int, jitter: Tensor, ratio: Tensor) -> "Axis":
        place = (2 * steps(cells, jitter) + 1) / ratio[:, None] + (jitter[:, None] - 0.5)
        first = (place + CONSTANTS.window_nudge).floor()
        samples = (first[:, None] + steps(4, jitter)[:, None] - 1).clamp(0, length - 1).long()
        fraction = (place - first)[:, None, None, None, None]
        fraction, ratio = fraction if dim == ACROSS else fraction.transpose(-2, -1), ratio.view(-1, 1, 1, 1, 1, 1)
        offset = 0.5 / ratio.clamp(min=1)
        return Axis(dim, samples, fraction, torch.cat([fraction - offset, fraction + offset], dim), ratio)

    def cubic(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Catmull-Rom at both pixels, and its second derivative. Past the middle samples it goes on as a parabola."""
        a, b, c, d = values.chunk(4, self.dim)
        rise = c - b
        bend = torch.lerp(rise - (b - a), d - c - rise, self.pixels.clamp(0, 1))
        return torch.addcmul(b, self.pixels, torch.addcmul(rise, (self.pixels - 1) / 2, bend)), bend

    def slope(self, values: Tensor) -> Tensor:
        """Of a cubic B-spline, at the cell's centre."""
        (a, b, c, d), t = values.chunk(4, self.dim), self.fraction
        return (b - a) * ((1 - t) ** 2 / 2) + (c - b) * (0.5 + t * (1 - t)) + (d - c) * (t * t / 2)

    def wide(self, values: Tensor) -> Tensor:
        """The middle two samples, spread to both pixels by a tent."""
        first, second = values.chunk(2, self.dim)
        return torch.lerp(first, second, self.pixels.clamp(0, 1))

    def narrow_weights(self) -> tuple[Tensor, Tensor]:
        """Of the middle two samples at both pixels. They fall smoothly to 0 within one display pixel."""
        away = (torch.stack([self.pixels, self.pixels - 1]).abs() * self.ratio.clamp(min=1)).clamp(max=1)
        first, second = 1 - away * away * (3 - 2 * away)
        return first, second


def steps(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, device=like.device, dtype=like.dtype)


def window(picture: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
    """From BxCxhxw and the B x n x cells samples of each axis, B x C x n x n x H x W."""
    places = rows[:, :, None, :, None] * picture.shape[3] + columns[:, None, :, None, :]
    values = picture.flatten(2).gather(2, places.flatten(1)[:, None].expand(-1, picture.shape[1], -1))
    return values.unflatten(2, places.shape[1:])


def bilinear(image: Tensor, x: Tensor, y: Tensor) -> Tensor:
    """A sampler's taps. Places are B x ... x W in texels, and the result is B x C x ... x W."""
    grid = torch.stack(torch.broadcast_tensors(x * (2 / image.shape[3]) - 1, y * (2 / image.shape[2]) - 1), -1)
    taps = functional.grid_sample(image, grid.flatten(1, -3), "bilinear", "border", align_corners=False)
    return taps.unflatten(2, grid.shape[1:-2])


def warp(history: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's pixels, read with one tap and through a cubic of five. (x, y) is its centre, as Bx1x1xHxW."""
    (left, middle_x, right), (inner_x, *outer_x) = _cubic_taps(x, ACROSS - 1)
    (above, middle_y, below), (inner_y, *outer_y) = _cubic_taps(y, DOWN - 1)
    xs, ys = torch.stack([inner_x, *outer_x, inner_x, inner_x], 1), torch.stack([*[inner_y] * 3, *outer_y], 1)
    shares = torch.stack(
        [middle_x * middle_y, left * middle_y, right * middle_y, middle_x * above, middle_x * below], 1
    )
    taps = bilinear(history, xs, ys)
    cubic = (taps * (shares / shares.sum(1, keepdim=True))[:, None]).sum(2)
    return taps[:, :, 0].flatten(2, 3), cubic.flatten(2, 3)


def _cubic_taps(centre: Tensor, dim: int) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
    """The weights before, at and after a pixel; and the places of the inner and the two outer taps, for both pixels."""
    sharpness, whole = CONSTANTS.warp_sharpness, centre.floor()
    f = centre - whole
    before, after = sharpness * f * (1 - f) ** 2, sharpness * f * f * (1 - f)
    middle = 1 - before - after
    near = ((sharpness + 2) * f - (sharpness + 3)) * f * f + 1
    first = torch.cat([whole - 0.5, whole + 0.5], dim)
    return (before, middle, after), (first + 1 - near / middle, first - 1, first + 2)
