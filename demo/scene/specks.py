"""Dense foliage, snow and stars, drawn flat: shapes near a pixel in size, which tempt a network to invent edges."""

import numpy as np
from PIL import Image, ImageDraw

from .materials import Rng

LEAF = np.array([-1, -0.4 + 0.4j, 0.4 + 0.35j, 1, 0.4 - 0.35j, -0.4 - 0.4j])
NEEDLE = np.array([-3 + 0.25j, 3, -3 - 0.25j])
FLAKE = np.exp(2j * np.pi * np.arange(8) / 8)
MOST_SHAPES = 20_000


def specks(size: tuple[int, int], scale: int, rng: Rng) -> Image.Image:
    """`scale` is samples for each pixel."""
    kind = rng.choice(["foliage", "snow", "stars"], p=[0.6, 0.2, 0.2])
    sky = rng.uniform(0, 30, 3) if kind == "stars" else rng.uniform(30, 200) + rng.normal(0, 25, 3)
    clouds = sky * rng.uniform(0.7, 1.3, (6, 8, 1))
    picture = Image.fromarray(clouds.clip(0, 255).astype(np.uint8)).resize((scale * size[0], scale * size[1]))
    pen = ImageDraw.Draw(picture)

    if kind == "foliage":
        outline, radius, cover = (LEAF, NEEDLE)[rng.integers(2)], rng.uniform(0.8, 4), rng.uniform(0.5, 3)
        tint = rng.uniform((50, 90, 20), (160, 190, 90))
    else:
        outline, radius, cover = FLAKE, rng.uniform(0.3, 1.2 if kind == "snow" else 0.7), rng.uniform(0.002, 0.03)
        tint = np.full(3, 300.0)
    count = min(int(cover * size[0] * size[1] / radius**2), MOST_SHAPES)
    centres = rng.uniform(0, size[0], count) + 1j * rng.uniform(0, size[1], count)
    turns = radius * np.exp(rng.normal(0, 0.3, count) + 2j * np.pi * rng.random(count))
    corners = scale * (centres[:, None] + turns[:, None] * outline)
    colours = (tint * rng.uniform(0.35, 1.2, (count, 1))).clip(0, 255).astype(int)
    for shape, colour in zip(corners.view(float).tolist(), colours.tolist(), strict=True):
        pen.polygon(shape, tuple(colour))
    return picture
