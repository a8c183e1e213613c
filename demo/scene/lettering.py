"""Pages of small text and interface art, drawn flat. Their strokes end where they end, unlike an aliased wire's."""

import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .materials import Rng

Colour = tuple[int, ...]
Size = tuple[int, int]

LETTERS = list("eeeeettttaaaooooiiiinnnnsssshhrrrdddlllcuummwffggyppbvk" + 3 * string.ascii_lowercase[::2])
SIGNS = list(string.ascii_letters + string.digits + ".,:;!?%/()[]+-=|")
SMALLEST, LARGEST = 7, 22  # in input pixels


def text_page(size: Size, scale: int, heights: Sequence[int], font: Path | None, rng: Rng) -> Image.Image:
    """Lines of made-up words at these heights, dark on light or light on dark. `scale` is samples for each pixel."""
    paper, ink = _paper_and_ink(rng)
    page = Image.new("RGB", (scale * size[0], scale * size[1]), paper)
    pen, top = ImageDraw.Draw(page), 2.0
    while top < size[1]:
        height = int(rng.choice(heights))
        face = ImageFont.truetype(font, scale * height) if font else ImageFont.load_default(scale * height)
        place = np.array([rng.uniform(0, 6), top + height])
        place = np.round(place) if rng.random() < 0.6 else place  # most interfaces put their baselines on the grid
        pen.text(tuple(scale * place), _words(rng, size[0] // height), ink, face, anchor="ls")
        top += height * rng.uniform(1.15, 2)
    return page


def interface(size: Size, scale: int, fonts: Sequence[Path], rng: Rng) -> Image.Image:
    """Panels of text, with frames, combs and dithers on the input's grid."""
    screen, top = Image.new("RGB", (scale * size[0], scale * size[1])), 0
    while top < size[1]:
        panel_size = size[0], int(rng.integers(30, 90))
        heights = np.exp(rng.uniform(np.log(SMALLEST), np.log(LARGEST), 3)).round().tolist()
        font = fonts[int(rng.integers(len(fonts)))] if fonts else None
        if rng.random() < 0.75:
            panel = text_page(panel_size, scale, heights, font, rng)
        else:
            panel = _pixel_art(panel_size, rng).resize(
                np.multiply(panel_size, scale).tolist(), Image.Resampling.NEAREST
            )
        screen.paste(panel, (0, scale * top))
        top += panel_size[1]
    return screen


def _pixel_art(size: Size, rng: Rng) -> Image.Image:
    paper, ink = _paper_and_ink(rng)
    panel = Image.new("RGB", size, paper)
    pen = ImageDraw.Draw(panel)
    for _ in range(size[0] * size[1] // 700):
        (left, top), (width, height) = rng.integers(size).tolist(), rng.integers(2, 24, 2).tolist()
        right, bottom, gap = left + width, top + height, int(rng.choice([2, 2, 3, 4]))
        match rng.integers(6):
            case 0 | 1:
                for x in range(left, right, gap):
                    pen.line((x, top, x, bottom), ink)
            case 2:
                pen.point([(x, y) for x in range(left, right) for y in range(top + x % 2, bottom, gap)], ink)
            case 3:
                pen.rectangle((left, top, right, bottom), outline=ink, width=gap // 2)
            case 4:
                pen.rectangle((left, top, right, top + height // 4), ink)
            case _:
                pen.text((left, top), _words(rng, 1), ink, ImageFont.load_default_imagefont())
    return panel


def _words(rng: Rng, count: int) -> str:
    def word() -> str:
        letters = "".join(rng.choice(LETTERS if rng.random() < 0.8 else SIGNS, rng.integers(1, 9)))
        return str(rng.choice([letters, letters.title(), letters.upper()], p=[0.7, 0.2, 0.1]))

    return " ".join(word() for _ in range(count))


def _paper_and_ink(rng: Rng) -> tuple[Colour, Colour]:
    light, dark = np.clip([rng.uniform(170, 330), rng.uniform(-60, 70)], 0, 255)
    tints = rng.normal(0, rng.choice([0, 0, 15, 50]), (2, 3))
    paper, ink = np.clip(rng.permutation([light, dark])[:, None] + tints, 0, 255).astype(int).tolist()
    return tuple(paper), tuple(ink)
