"""Reading a picture between its pixels. Pixel i has its centre at i + 0.5, and edge pixels repeat without end."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

Kernel = Callable[[Tensor], Tensor]  # from a pixel's centre less the place that is read, to its weight
RING_FLOOR = 0.8  # of the darkest of the four nearest pixels; a sharp filter would draw dark rings around lights


def catmull_rom(offset: Tensor) -> Tensor:
    distance = offset.abs()
    inner = (1.5 * distance - 2.5) * distance**2 + 1
    outer = ((2.5 - 0.5 * distance) * distance - 4) * distance + 2
    return torch.where(distance < 1, inner, outer)


def cubic_spline(offset: Tensor) -> Tensor:
    distance = offset.abs()
    return torch.where(distance < 1, (0.5 * distance - 1) * distance**2 + 2 / 3, (2 - distance) ** 3 / 6)


def spline_slope(offset: Tensor) -> Tensor:
    """Reads the slope of what `cubic_spline` reads."""
    distance = offset.abs()
    return offset.sign() * torch.where(distance < 1, (2 - 1.5 * distance) * distance, (2 - distance) ** 2 / 2)


def quadratic_spline(offset: Tensor) -> Tensor:
    distance = offset.abs()
    return torch.where(distance < 0.5, 0.75 - distance**2, (1.5 - distance) ** 2 / 2)


def tent(offset: Tensor) -> Tensor:
    return 1 - offset.abs()


def bump(offset: Tensor) -> Tensor:
    """1 - smoothstep(0, 1, distance)."""
    distance = offset.abs().clamp(max=1)
    return 1 - distance**2 * (3 - 2 * distance)


def lanczos3(offset: Tensor) -> Tensor:
    angle = (torch.pi * offset).abs().clamp(min=1e-6)
    return 3 * angle.sin() * (angle / 3).sin() / angle**2


def taps(places: Tensor, count: int, length: int) -> tuple[Tensor, Tensor]:
    """The `count` pixels nearest to each place on an axis of `length` pixels, and their offsets from it."""
    first = (places - (count - 1) / 2).floor()
    pixels = first[..., None] + torch.arange(count, device=places.device)
    return pixels.long().clamp(0, length - 1), pixels + 0.5 - places[..., None]


def filter_matrix(places: Tensor, length: int, count: int, kernel: Kernel) -> Tensor:
    """For BxN places, the B x N x `length` matrices that read an axis there."""
    pixels, offsets = taps(places, count, length)
    return places.new_zeros(*places.shape, length).scatter_add_(2, pixels, kernel(offsets))


class Filter(NamedTuple):
    """A separable filter for each picture of a batch. Matrix products make it quick, forwards and backwards."""

    across: Tensor
    down: Tensor

    def __call__(self, pictures: Tensor) -> Tensor:
        rows = (pictures.flatten(1, 2) @ self.across.mT).unflatten(1, pictures.shape[1:3])
        return self.down[:, None] @ rows


def neighbourhoods(pictures: Tensor, columns: Tensor, rows: Tensor) -> Tensor:
    """BxCx(taps down)x(taps across)xHxW, from the BxWx(taps) `columns` and the BxHx(taps) `rows` of a grid."""
    pixels = rows.mT[:, :, None, :, None] * pictures.shape[3] + columns.mT[:, None, :, None, :]
    values = pictures.flatten(2).gather(2, pixels.flatten(1)[:, None].expand(-1, pictures.shape[1], -1))
    return values.unflatten(2, pixels.shape[1:])


def warp_pixels(picture: Tensor, sources: Tensor, floor: float | None = RING_FLOOR) -> Tensor:
    """Moves whole cells with a Lanczos filter. `sources` is Bxhxwx2: where each cell's centre is read, in pixels.

    The four pixels of a cell share their 6 + 6 weights, and a window of 7x7.
    """
    batch, channels, height, width = picture.shape
    corner = sources - 0.5  # the centre of the cell's first pixel
    weights = lanczos3(taps(corner, 6, 1)[1])
    weights = weights / weights.sum(-1, keepdim=True)
    across, down = torch.stack([functional.pad(weights, (0, 1)), functional.pad(weights, (1, 0))], -2).unbind(3)
    pixels = (corner - 2.5).floor().long()[..., None] + torch.arange(7, device=picture.device)
    columns, rows = pixels[..., 0, None, :].clamp(0, width - 1), pixels[..., 1, :, None].clamp(0, height - 1)
    windows = picture.flatten(2).gather(2, (rows * width + columns).view(batch, 1, -1).expand(-1, channels, -1))
    kernels = (down[..., :, None, :, None] * across[..., None, :, None, :]).view(-1, 4, 49)
    windows = windows.view(batch, channels, -1, 49).transpose(1, 2).flatten(0, 1)
    cells = windows @ kernels.mT
    if floor is not None:
        middle = windows.detach().unflatten(2, (7, 7))[..., 2:5, 2:5]
        pairs = torch.minimum(middle[..., :2, :], middle[..., 1:, :])
        cells = cells.clamp(min=floor * torch.minimum(pairs[..., :2], pairs[..., 1:]).flatten(2))
    return functional.pixel_shuffle(cells.view(batch, height // 2, width // 2, -1).permute(0, 3, 1, 2), 2)


def warp_cells(values: Tensor, sources: Tensor) -> Tensor:
    """Reads one value for each cell bilinearly, at the same `sources`."""
    size = sources.new_tensor(values.shape[:1:-1])
    return functional.grid_sample(values, sources / size - 1, "bilinear", "border", align_corners=False)
