"""Whether two pictures of a frame, such as its colour and its depth, have their outlines in the same places."""

from collections.abc import Sequence

import numpy as np

from .sampling import blurred

PIXELS = 40_000  # about as many of each picture are looked at
ALIKE = 0.04  # a correlation that chance seldom reaches
RUN = 4  # frames that must agree on a fault
TURNS = {"upside down": np.s_[:, ::-1], "mirrored": np.s_[:, :, ::-1], "upside down and mirrored": np.s_[:, ::-1, ::-1]}


def outlines(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """For each HxW or HxWxC picture, a plane of unit length that is high at its steps and creases."""
    height, width = pictures[0].shape[:2]
    stride = max(round(np.sqrt(height * width / PIXELS)), 1)
    rows, columns = (slice((side - 1) % stride // 2, None, stride) for side in (height, width))  # the same when turned
    return np.array([_outline(np.atleast_3d(picture[rows, columns]).astype(np.float64)) for picture in pictures])


def coincide(these: np.ndarray, those: np.ndarray) -> bool:
    return bool(_likeness(these, those).mean() > ALIKE)


def displacement(these: np.ndarray, those: np.ndarray, or_in_time: bool = True) -> str | None:
    """What is wrong with `these`, if some frames in a row would fit `those` far better another way."""
    as_given = _likeness(these, those)
    others = {name: _likeness(these[turn], those) for name, turn in TURNS.items()}
    for lag, whose in ((1, "the last frame's"), (-1, "the next frame's")) if or_in_time else ():
        others[whose] = _likeness(np.roll(these, -lag, axis=0), those)
    leads = {
        name: np.convolve(likeness - 2 * as_given.clip(0), np.full(RUN, 1 / RUN), "valid").max()
        for name, likeness in others.items()
    }
    best = max(leads, key=lambda name: leads[name])
    return best if leads[best] > 2 * ALIKE else None


def _likeness(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return np.einsum("fyx,fyx->f", these, those)


def _outline(picture: np.ndarray) -> np.ndarray:
    """A flat surface has even slopes of depth and motion, so second differences are what shows a shape."""
    picture = np.nan_to_num(picture, posinf=0, neginf=0)
    bends = np.abs(np.diff(picture[1:-1], 2, axis=1)).sum(axis=2) + np.abs(np.diff(picture[:, 1:-1], 2, axis=0)).sum(
        axis=2
    )
    strength = (bends / (bends + 4 * bends.mean() + 1e-6 * np.abs(picture).max() + 1e-30)).astype(np.float32)
    lines = strength - blurred(strength, 4)  # or busy ground under a plain sky would pass for a match
    return lines / (np.linalg.norm(lines) + 1e-6)
