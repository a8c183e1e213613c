"""Magnified crops of several pictures side by side, for judging by eye."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

CROP = 96
ZOOM = 3
LABEL_HEIGHT, LABEL_LETTERS = 22, 38


def busiest_window(picture: np.ndarray, size: int = CROP) -> tuple[slice, slice]:
    edges = np.abs(np.diff(picture.mean(axis=2), axis=1, append=picture[:, -1:].mean(axis=2)))
    tops, lefts = (range(0, max(side - size, 0) + 1, size // 2) for side in edges.shape)
    windows = (np.s_[top : top + size, left : left + size] for top in tops for left in lefts)
    return max(windows, key=lambda window: edges[window].sum())


def crop_row(pictures: Mapping[str, np.ndarray]) -> np.ndarray:
    """Labelled crops of the part that is busiest in the last picture."""
    window, side = busiest_window(list(pictures.values())[-1]), CROP * ZOOM
    row = Image.new("RGB", (len(pictures) * (side + 4) - 4, side + LABEL_HEIGHT), (24, 24, 28))
    for column, (label, picture) in enumerate(pictures.items()):
        row.paste(Image.fromarray(picture[window].repeat(ZOOM, 0).repeat(ZOOM, 1)), (column * (side + 4), LABEL_HEIGHT))
        ImageDraw.Draw(row).text((column * (side + 4) + 4, 3), label[-LABEL_LETTERS:], font_size=14)
    return np.asarray(row)


def crop_sheet(rows: Sequence[Mapping[str, np.ndarray]]) -> np.ndarray:
    return np.concatenate([crop_row(row) for row in rows])
