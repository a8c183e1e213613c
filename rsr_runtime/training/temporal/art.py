"""The art of made-up footage: textures, and masks that cut print, wires, stars and the like out of them.

Lengths are in display pixels, each of which is `TEXELS` wide. The same art averaged over one pixel gives the truth.
"""

import math
import string
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor
from torch.nn import functional

TEXELS = 4
SIDE = 96 * TEXELS
Random = np.random.Generator


def log_uniform(rng: Random, low: float, high: float, size: int | tuple[int, ...] | None = None) -> np.ndarray:
    return np.exp(rng.uniform(math.log(low), math.log(high), size))


def _along(angle: float) -> np.ndarray:
    centres = (np.arange(SIDE, dtype=np.float32) + 0.5) / TEXELS
    return centres * np.float32(math.cos(angle)) + centres[:, None] * np.float32(math.sin(angle))


def _noise(rng: Random, cell: float, channels: int = 1) -> np.ndarray:
    count = max(round(SIDE / TEXELS / cell), 2)
    values = torch.from_numpy(rng.random((1, channels, count, count), np.float32))
    return functional.interpolate(values, SIDE, mode="bicubic")[0].permute(1, 2, 0).numpy()


def _still(stills: Sequence[np.ndarray], rng: Random) -> np.ndarray:
    """Shrunk, a still has more detail than the display can hold."""
    still = stills[int(rng.integers(len(stills)))]
    side = min(round(SIDE / TEXELS * float(log_uniform(rng, 0.8, 3))), *still.shape[:2])
    y, x = (rng.integers(length - side + 1) for length in still.shape[:2])
    piece = np.asarray(Image.fromarray(still[y : y + side, x : x + side]).resize((SIDE, SIDE)), np.float32)
    return piece / max(float(piece.max()), 60)


def _grain(rng: Random) -> np.ndarray:
    layers = [_noise(rng, float(log_uniform(rng, *span)), int(rng.choice([1, 1, 3]))) for span in ((1, 5), (4, 30))]
    share = np.float32(rng.uniform(0, 0.8))
    return share * layers[0] + (1 - share) * layers[1]


def _waves(rng: Random, shortest: float, longest: float) -> np.ndarray:
    periods = log_uniform(rng, shortest, longest, int(rng.integers(1, 4)))
    angles = rng.uniform(0, math.pi, len(periods)) * (rng.random() < 0.8)
    waves = [
        np.sin(_along(angle) * np.float32(2 * math.pi / period)) for angle, period in zip(angles, periods, strict=True)
    ]
    return 0.5 + np.mean(waves, 0)[..., None] / 2


TEXTURES: dict[str, Callable[[Sequence[np.ndarray], Random], np.ndarray]] = {
    "stills": _still,
    "grain": lambda _, rng: _grain(rng),
    "fine waves": lambda _, rng: _waves(rng, 2.3, 5),
    "broad waves": lambda _, rng: _waves(rng, 6, 40),
}


def _drawn(draw: Callable[[ImageDraw.ImageDraw, Random], None]) -> Callable[[Random], np.ndarray]:
    def mask(rng: Random) -> np.ndarray:
        image = Image.new("L", (SIDE, SIDE))
        draw(ImageDraw.Draw(image), rng)
        return np.asarray(image, np.float32) / 255

    return mask


def _print(pen: ImageDraw.ImageDraw, rng: Random) -> None:
    size = round(TEXELS * float(log_uniform(rng, 8, 28)))
    font, letters = ImageFont.load_default(size), rng.choice([string.digits, string.ascii_letters + " " * 9])
    bold = int(rng.choice([0, 0, 1, 2]))
    for top in range(0, SIDE, round(size * rng.uniform(1, 2))):
        pen.text((0, top), "".join(rng.choice(list(letters), 2 * SIDE // size + 1)), 255, font, stroke_width=bold)


def _table(pen: ImageDraw.ImageDraw, rng: Random) -> None:
    """Rows of signs in no script. Their strokes are so thin and close that a render looks much like noise."""
    height = TEXELS * float(log_uniform(rng, 6, 15))
    size, stroke = np.array([height * rng.uniform(0.45, 0.9), height]), round(TEXELS * rng.uniform(0.9, 1.8))
    pitch = size * (rng.uniform(1.3, 1.8), rng.uniform(1.4, 2.3))
    for place in np.ndindex(*np.ceil(SIDE / pitch).astype(int)):
        for _ in range(rng.integers(3, 7)):
            ends = rng.integers(3, size=(2, 2)) / 2
            across = int(rng.integers(2))
            along = 1 - across
            ends[1, across] = ends[0, across]  # upright or level
            ends[0, along] = 1 if ends[1, along] == 0 else 0  # from an edge, so that it has a length
            pen.line((pitch * place + size * ends).ravel().tolist(), 255, stroke)


def _wires(pen: ImageDraw.ImageDraw, rng: Random) -> None:
    width = round(TEXELS * float(log_uniform(rng, 0.4, 3)))
    for _ in range(rng.integers(3, 14)):
        ends = rng.uniform(0, SIDE, 2)
        pen.line((0, ends[0], SIDE, ends[1]) if rng.random() < 0.5 else (ends[0], 0, ends[1], SIDE), 255, width)


def _stars(pen: ImageDraw.ImageDraw, rng: Random) -> None:
    radius = TEXELS * float(log_uniform(rng, 0.45, 1.5))
    for centre in rng.uniform(0, SIDE, (rng.integers(10, 120), 2)):
        pen.circle(centre.tolist(), radius * rng.uniform(0.7, 1.3), 255)


def _lamps(pen: ImageDraw.ImageDraw, rng: Random) -> None:
    for corner in rng.integers(SIDE // TEXELS, size=(rng.integers(5, 25), 2)) * TEXELS:
        side = TEXELS * round(float(log_uniform(rng, 2, 14)))
        (pen.rectangle if rng.random() < 0.5 else pen.ellipse)((*corner, *(corner + side - 1)), 255)


def _shapes(pen: ImageDraw.ImageDraw, rng: Random) -> None:
    for centre in rng.uniform(0, SIDE, (rng.integers(2, 9), 2)):
        size = TEXELS * float(log_uniform(rng, 4, 22))
        if rng.random() < 0.3:
            pen.circle(centre.tolist(), size, 255)
        else:
            pen.polygon((centre + rng.normal(0, size, (4, 2))).ravel().tolist(), 255)


def _bars(rng: Random) -> np.ndarray:
    period = float(log_uniform(rng, 2.5, 20))
    bars = _along(rng.normal(0, 0.05)) % period < min(period * rng.uniform(0.2, 0.6), rng.uniform(0.5, 7))
    return bars | (bars.T & (rng.random() < 0.25))


def _railings(rng: Random) -> np.ndarray:
    """As far apart as the samples, so that a render shows broad bands that change with every jitter."""
    period = rng.uniform(1.85, 2.5) if rng.random() < 0.75 else rng.uniform(1.4, 3.4)
    return _along(rng.normal(0, 0.04)) % period < period * rng.uniform(0.25, 0.6)


def _tiles(rng: Random) -> np.ndarray:
    angle, side = rng.uniform(0, math.pi) * (rng.random() < 0.7), float(log_uniform(rng, 4, 40))
    return (_along(angle) // side + _along(angle + math.pi / 2) // side) % 2


def _leaves(rng: Random) -> np.ndarray:
    return _noise(rng, float(log_uniform(rng, 2, 10)))[..., 0] > rng.uniform(0.45, 0.8)


def _clouds(rng: Random) -> np.ndarray:
    """From the softest smoke to a shadow with a hard edge, and from wisps to nearly everywhere."""
    hardness = float(log_uniform(rng, 1.5, 30))
    return ((_noise(rng, rng.uniform(15, 45))[..., 0] - rng.uniform(0.1, 0.6)) * hardness).clip(0, 1)


MASKS = {
    "print": _drawn(_print),
    "table": _drawn(_table),
    "wires": _drawn(_wires),
    "stars": _drawn(_stars),
    "lamps": _drawn(_lamps),
    "shapes": _drawn(_shapes),
    "bars": _bars,
    "railings": _railings,
    "tiles": _tiles,
    "leaves": _leaves,
    "clouds": _clouds,
}
ROWS = (*TEXTURES, *MASKS)


def _piece(row: str, stills: Sequence[np.ndarray], rng: Random) -> Tensor:
    texture = TEXTURES[row if row in TEXTURES else rng.choice(["stills", *TEXTURES])](stills, rng)
    mask = MASKS[row](rng) if row in MASKS else np.ones((SIDE, SIDE))
    values = np.dstack([np.broadcast_to(texture.clip(0, 1), (SIDE, SIDE, 3)), mask]).astype(np.float32)
    return torch.from_numpy(values).permute(2, 0, 1)


class Atlas:
    """`each` pieces in each of the `ROWS`: RGB texture, and a mask as the fourth channel."""

    def __init__(self, stills: Sequence[np.ndarray], each: int, rng: Random, device: torch.device) -> None:
        self.each = each
        self.sharp = torch.empty(len(ROWS) * SIDE, each * SIDE, 4, device=device).permute(2, 0, 1)
        self.soft = torch.empty_like(self.sharp)
        rows = [row for row in ROWS for _ in range(each)]
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            for number, values in enumerate(pool.map(_piece, rows, repeat(stills), rng.spawn(len(rows)))):
                top, left = (SIDE * index for index in divmod(number, each))
                place, values = np.s_[:, top : top + SIDE, left : left + SIDE], values.to(device)
                self.sharp[place], self.soft[place] = values, _over_a_pixel(values)

    def read(self, corner: Tensor, x: Tensor, y: Tensor, soft: bool) -> Tensor:
        """4 x ... values at texel places within the pieces at `corner`, which repeat in mirror images."""
        scale = 2 / self.sharp.shape[2], 2 / self.sharp.shape[1]
        grid = [
            (_mirrored(place) + (corner[..., axis, None, None] + 0.5 * soft)) * scale[axis] - 1
            for axis, place in enumerate((x, y))
        ]
        image, mode = (self.soft, "bilinear") if soft else (self.sharp, "nearest")
        values = functional.grid_sample(image[None], torch.stack(grid, -1).flatten(0, -3)[None], mode, "border", False)
        return values.view(4, *x.shape)


def _over_a_pixel(values: Tensor) -> Tensor:
    """Each mean is centred on its texel's top left corner."""
    padded = functional.pad(values, [TEXELS // 2, TEXELS // 2 - 1] * 2, "reflect")
    rows = torch.stack([padded[:, :, shift : shift + SIDE] for shift in range(TEXELS)]).mean(0)
    return torch.stack([rows[:, shift : shift + SIDE] for shift in range(TEXELS)]).mean(0)


def _mirrored(place: Tensor) -> Tensor:
    span = SIDE - 2 * TEXELS
    return TEXELS + (place - 2 * span * (place / (2 * span)).round()).abs()
