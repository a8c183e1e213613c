"""Procedural textures. Each is a square RGBA array in [0, 1] that tiles."""

from collections.abc import Callable
from enum import IntEnum

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .look import Look

Rng = np.random.Generator
SIZE = 512
SIGN_TEXTS = (
    ("OLD MILL INN", "Rooms, supper and stabling", "Open daily 7:00 - 23:30"),
    ("HARBOUR  1.4 km", "Ferries leave at quarter past", "Mind the steps when wet"),
    ("QUILL & JAM", "Maps, books, fizzy drinks", "No. 58 Foxglove Way"),
    ("MARKET DAY", "Every Wednesday from 9:00", "Keep off the grass, please"),
)
ROWS, COLUMNS = np.mgrid[:SIZE, :SIZE] / SIZE


class Material(IntEnum):
    """A layer of the texture array. Those from LEAVES on are cut out by their alpha."""

    COBBLES, LAWN, BRICKS, PLASTER, PLANKS, TILES, BARK, PAINT, WINDOW, SIGNS, LEAVES, GRASS = range(12)


def noise(rng: Rng, slope: float, stretch: float = 1) -> np.ndarray:
    """Unit variance, with amplitude falling as frequency ** -slope."""
    frequency = np.hypot(np.fft.fftfreq(SIZE)[:, None] * stretch, np.fft.rfftfreq(SIZE)) * SIZE
    field = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((SIZE, SIZE))) * (frequency + 3) ** -slope)
    return (field - field.mean()) / field.std()


def tinted(shade: np.ndarray, colour: tuple[float, ...] | np.ndarray) -> np.ndarray:
    return np.dstack([shade[..., None] * colour, np.ones_like(shade)])


def courses(rng: Rng, across: int, down: int, stagger: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of blocks: each texel's distance from a joint, its height within the block, and the block's own shade."""
    row, height = np.divmod(ROWS * down, 1)
    column, along = np.divmod(COLUMNS * across + row * stagger, 1)
    joint = np.minimum(np.minimum(along, 1 - along) / across, np.minimum(height, 1 - height) / down) * SIZE
    return joint, height, rng.standard_normal((down, across))[row.astype(int), column.astype(int) % across]


def cobbles(rng: Rng) -> np.ndarray:
    cells = 8
    sites, shades = rng.uniform(0.2, 0.8, (cells, cells, 2)), rng.normal(1, 0.1, (cells, cells, 1))
    shades = shades * rng.normal(1, 0.015, (cells, cells, 3))
    y, x = ROWS * cells, COLUMNS * cells
    near = [(y.astype(int) + i, x.astype(int) + j) for i in (-1, 0, 1) for j in (-1, 0, 1)]
    places = np.array([(r % cells) * cells + c % cells for r, c in near])
    offsets = sites.reshape(-1, 2)[places]
    distances = np.array(
        [np.hypot(r + o[..., 0] - y, c + o[..., 1] - x) for (r, c), o in zip(near, offsets, strict=True)]
    )
    first, second = np.partition(distances, 1, axis=0)[:2]
    stone = shades.reshape(-1, 3)[np.take_along_axis(places, distances.argmin(0)[None], 0)[0]]
    relief = 0.45 + 0.55 * np.clip((second - first) * 8, 0, 1)
    return tinted(relief * (1 + 0.07 * noise(rng, 1.1)), stone * (0.66, 0.62, 0.56))


def lawn(rng: Rng) -> np.ndarray:
    return tinted(
        1 + 0.14 * noise(rng, 0.8), np.array([0.33, 0.48, 0.2]) + noise(rng, 1.8)[..., None] * (0.035, 0.015, 0)
    )


def bricks(rng: Rng) -> np.ndarray:
    joint, _, shade = courses(rng, 6, 16, 0.5)
    mortar = np.clip(2.6 - joint + 0.4 * noise(rng, 1), 0, 1)[..., None]
    brick = (1 + 0.12 * shade[..., None]) * (0.66, 0.34, 0.25)
    return tinted(1 + 0.06 * noise(rng, 1), brick * (1 - mortar) + mortar * (0.76, 0.72, 0.65))


def plaster(rng: Rng) -> np.ndarray:
    return tinted(1 + 0.03 * noise(rng, 1.3), (0.93, 0.9, 0.84))


def planks(rng: Rng) -> np.ndarray:
    joint, _, shade = courses(rng, 2, 10, 0.37)
    grain = noise(rng, 1, 14).T
    return tinted((1 + 0.1 * shade + 0.1 * grain) * np.clip(0.3 + joint / 3, 0, 1), (0.6, 0.44, 0.28))


def tiles(rng: Rng) -> np.ndarray:
    joint, height, shade = courses(rng, 10, 10, 0.5)
    relief = (0.6 + 0.5 * height) * np.clip(0.5 + joint / 4, 0, 1)
    return tinted(relief * (1 + 0.09 * shade + 0.05 * noise(rng, 1.2)), (0.72, 0.36, 0.24))


def bark(rng: Rng) -> np.ndarray:
    return tinted(1 + 0.25 * noise(rng, 1.2, 6), (0.38, 0.29, 0.21))


def paint(rng: Rng) -> np.ndarray:
    return tinted(1 + 0.015 * noise(rng, 1.5), (0.95, 0.95, 0.95))


def window(rng: Rng) -> np.ndarray:
    joint, _, shade = courses(rng, 2, 3, 0)
    glass = (0.8 + 0.1 * shade + 0.5 * np.cos((ROWS + COLUMNS) * 5) ** 8)[..., None] * (0.2, 0.3, 0.4)
    frame = (joint < 9) | (np.maximum(abs(ROWS - 0.5), abs(COLUMNS - 0.5)) > 0.44)
    return tinted(np.ones_like(joint), np.where(frame[..., None], 0.93, glass))


def signs(rng: Rng) -> np.ndarray:
    """Four boards, one above the other."""
    image = Image.new("RGBA", (SIZE, SIZE))
    draw, height = ImageDraw.Draw(image), SIZE // len(SIGN_TEXTS)
    inks = [("#16402e", "#f4e9c1"), ("#f1ede2", "#1c2c4f"), ("#6e1d1d", "#ffe9b0"), ("#1b3563", "#ffffff")]
    for number, lines in enumerate(SIGN_TEXTS):
        top, (board, ink) = number * height, inks[number]
        draw.rectangle((0, top, SIZE, top + height), board)
        draw.rounded_rectangle((6, top + 6, SIZE - 7, top + height - 7), 10, outline=ink, width=3)
        for line, y, size in zip(lines, (36, 75, 103), (50, 28, 23), strict=True):
            draw.text((SIZE / 2, top + y), line, ink, ImageFont.load_default(size), "mm", stroke_width=size / 50)
    return np.asarray(image) / 255


def leaves(rng: Rng) -> np.ndarray:
    image = Image.new("RGBA", (SIZE, SIZE), (74, 116, 44, 0))
    draw, along = ImageDraw.Draw(image), np.linspace(0, 2 * np.pi, 14)
    outline = np.cos(along) + 0.45j * np.sin(along) * np.abs(np.sin(along)) ** 0.3
    for _ in range(170):
        centre = SIZE * (0.5 + 0.5j + 0.43 * np.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random()))
        points = centre + outline * rng.uniform(17, 29) * np.exp(2j * np.pi * rng.random())
        colour = np.array([rng.uniform(70, 125), 150, 52]) * rng.uniform(0.6, 1.15)
        draw.polygon([(point.real, point.imag) for point in points], (*colour.astype(int), 255))
    return np.asarray(image) / 255


def grass(rng: Rng) -> np.ndarray:
    image = Image.new("RGBA", (SIZE, SIZE), (92, 134, 52, 0))
    draw = ImageDraw.Draw(image)
    for blade in range(44):
        root, top = rng.uniform(90, SIZE - 90), rng.uniform(30, 300)
        tip, colour = root + rng.uniform(-70, 70), np.array([rng.uniform(90, 135), 165, 62]) * rng.uniform(0.65, 1.1)
        draw.polygon([(root - 11, SIZE), (root + 11, SIZE), (tip, top)], (*colour.astype(int), 255))
        if blade % 11 == 10:
            draw.circle((tip, top), 17, str(rng.choice(["#fff6e0", "#ffd23c", "#e2506a"])))
    return np.asarray(image) / 255


def abstract(rng: Rng) -> np.ndarray:
    """Overlapping shapes and letters at all sizes, whose statistics are close to those of painted textures."""
    palette = (
        rng.uniform(0.15, 1, (40, 1)) * (1 + rng.uniform(0, 0.4) * rng.uniform(-1, 1, (40, 3))) * rng.uniform(0.6, 1, 3)
    )
    image = Image.new("RGB", (2 * SIZE, 2 * SIZE), (110, 110, 110))
    draw, kinds, smallest = ImageDraw.Draw(image), rng.integers(5, size=2), rng.uniform(4, 30)
    for _ in range(int(min(300_000 / smallest**2, 6000))):
        x, y = rng.uniform(0, 2 * SIZE, 2)
        radius, colour = (
            min(smallest / np.sqrt(rng.random()), 300),
            tuple(np.clip(rng.choice(palette) * 255, 0, 255).astype(int)),
        )
        match rng.choice(kinds):
            case 0:
                draw.circle((x, y), radius, colour)
            case 1:
                draw.rectangle((x, y, x + radius * rng.uniform(0.3, 4), y + radius * rng.uniform(0.3, 4)), colour)
            case 2:
                draw.regular_polygon((x, y, radius * 1.5), int(rng.integers(3, 6)), rng.uniform(0, 360), colour)
            case 3:
                draw.line(
                    (x, y, x + radius * rng.normal(0, 5), y + radius * rng.normal(0, 5)), colour, int(radius / 3) + 1
                )
            case _:
                draw.circle((x, y), radius * 2, outline=colour, width=int(radius / 3) + 1)
    grain = 1 + rng.uniform(0, 0.15) * noise(rng, rng.uniform(0.6, 1.8))
    return tinted(grain, np.asarray(image.reduce(2)) / 255)


PAINTERS: tuple[Callable[[Rng], np.ndarray], ...] = (
    *(cobbles, lawn, bricks, plaster, planks, tiles, bark, paint, window, signs, leaves, grass),
)


def texture_layers(seed: int, look: Look) -> np.ndarray:
    """Layers x size x size x 4 bytes, in the order of `Material`."""
    rng, layers = np.random.default_rng([seed, 2]), []
    for material, painter in zip(Material, PAINTERS, strict=True):
        layer = (abstract if material < Material.PAINT and rng.random() < look.wild else painter)(rng)
        mean = layer[..., :3].mean(axis=(0, 1))
        contrast = 0 if look.flat_shaded and material < Material.WINDOW else look.contrast
        layer[..., :3] = mean + (layer[..., :3] - mean) * contrast
        block = SIZE // look.texture_size
        layers.append(layer.reshape(look.texture_size, block, look.texture_size, block, 4).mean(axis=(1, 3)))
    return np.rint(np.clip(layers, 0, 1) * 255).astype(np.uint8)
