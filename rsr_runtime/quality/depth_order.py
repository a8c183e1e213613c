"""Telling from a clip whether greater depth values are nearer or farther."""

from collections.abc import Callable

import numpy as np

from .sampling import inside, pixel_places, read_nearest

REACH = 3  # pixels around an edge
MIN_VOTES = 300
CROWDED = 0.2


def uncovered_votes(depth: np.ndarray, last_depth: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """How many pixels say that greater values are farther, and how many that they are nearer.

    A pixel beside an edge that its `flow` leads to the edge's other side has just been uncovered, so that other side is
    the nearer. Sampling errors vote both ways alike.
    """
    places = pixel_places(depth.shape[1], depth.shape[0]) + flow
    low, high = _around(depth, np.minimum), _around(depth, np.maximum)
    last, last_low, last_high = (
        read_nearest(plane, places)
        for plane in (last_depth, _around(last_depth, np.minimum), _around(last_depth, np.maximum))
    )
    gap = high - low
    steps = (np.abs(np.diff(depth, axis=axis, append=depth.take([-1], axis))) for axis in (0, 1))
    sheer = _around(np.maximum(*steps), np.maximum) > 0.7 * gap  # not a slope or a crease
    same_edge = sheer & inside(depth, places) & (np.maximum(abs(last_low - low), abs(last_high - high)) < gap / 4)
    return np.array([np.sum(same_edge & (change > 0.7 * gap)) for change in (depth - last, last - depth)])


def greater_is_farther(votes: np.ndarray, depth: np.ndarray) -> tuple[bool, str] | None:
    """The answer with its evidence, or None if there is too little."""
    farther, nearer = votes
    if abs(farther - nearer) > max(MIN_VOTES, 6 * np.sqrt(votes.sum()), 0.2 * votes.sum()):
        return bool(
            farther > nearer
        ), f"surfaces with {'smaller' if farther > nearer else 'greater'} values hide others"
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


def _around(plane: np.ndarray, pick: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
    plane = np.pad(plane, REACH, mode="edge")
    for _ in range(2 * REACH):
        plane = pick(pick(plane[:-2], plane[1:-1]), plane[2:]).T
    return plane
