"""Telling from a clip whether greater depth values are nearer or farther."""

import numpy as np

from .sampling import inside, pixel_places, read_nearest

REACH = 3  # pixels around an edge
MIN_VOTES = 200
CROWDED = 0.2


def uncovered_votes(depth: np.ndarray, last_depth: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """How many pixels say that greater values are farther, and how many that they are nearer.

    A pixel beside an edge that its `flow` leads to the edge's other side has just been uncovered, so that other side is
    the nearer. Only pixels of broad surfaces vote, and only where all four samples at that place agree: thin things and
    jagged outlines would outvote them, and the wrong way where the near side is gaining ground.
    """
    places = pixel_places(depth.shape[1], depth.shape[0]) + flow
    low, high = _around(depth, np.minimum), _around(depth, np.maximum)
    last_low, last_high = (read_nearest(_around(last_depth, pick), places) for pick in (np.minimum, np.maximum))
    gap = high - low
    steps = (np.abs(np.diff(depth, axis=axis, append=depth.take([-1], axis))) for axis in (0, 1))
    sheer = _around(np.maximum(*steps), np.maximum) > 0.7 * gap  # not a slope or a crease
    same_edge = sheer & inside(depth, places) & (np.maximum(abs(last_low - low), abs(last_high - high)) < gap / 4)
    rises = _firm_rise(depth, last_depth, places), _firm_rise(-depth, -last_depth, places)
    return np.array([np.sum(same_edge & (rise > 0.7 * gap)) for rise in rises])


def _firm_rise(depth: np.ndarray, last_depth: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From the greatest of the four samples about each place, to what a whole 2x2 block with the pixel reaches now."""
    block_floors = _of_blocks(np.pad(depth, 1, mode="edge"), np.minimum)
    block_ceilings = _of_blocks(np.pad(last_depth, 1, mode="edge"), np.maximum)
    return _of_blocks(block_floors, np.maximum) - read_nearest(block_ceilings, places + 0.5)


def greater_is_farther(votes: np.ndarray, depth: np.ndarray) -> tuple[bool, str] | None:
    """The answer with its evidence, or None if there is too little."""
    farther, nearer = votes
    if abs(farther - nearer) > max(MIN_VOTES, 6 * np.sqrt(votes.sum()), 0.2 * votes.sum()):
        hiding = "smaller" if farther > nearer else "greater"
        return bool(farther > nearer), f"surfaces with {hiding} values hide others"
    if np.median(depth) > 1:
        return True, "values pass 1, as distances do"
    low, high = np.quantile(depth, (0.02, 0.98))
    closer, further = sorted((low, 1 - high))
    if closer < CROWDED and further > 3 * closer:
        return bool(low == further), f"values crowd towards {int(low == further)}, as they do towards the far plane"
    return None


def turns_round(depth: np.ndarray, last_depth: np.ndarray) -> bool:
    """Whether one is nearly 1 less the other. No step of a camera does that."""
    return bool(np.median(np.abs(depth + last_depth - 1)) < np.median(np.abs(depth - last_depth)) / 8)


def _around(plane: np.ndarray, pick: np.ufunc) -> np.ndarray:
    plane = np.pad(plane, REACH, mode="edge")
    for _ in range(2 * REACH):
        plane = pick(pick(plane[:-2], plane[1:-1]), plane[2:]).T
    return plane


def _of_blocks(plane: np.ndarray, pick: np.ufunc) -> np.ndarray:
    rows = pick(plane[:-1], plane[1:])
    return pick(rows[:, :-1], rows[:, 1:])
