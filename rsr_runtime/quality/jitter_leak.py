"""Finding jitter in motion vectors, which the picture cannot tell from a frame that was drawn with no jitter.

True motion changes slowly and jitter does not, so jitter stands out in the vectors' second difference over time. A leak
is, for x and y, the multiple of the jitter's step that the vectors hold.
"""

import numpy as np

from .flow import Tracker

CALM_SHARE = 0.01  # of the patches. When the camera jerks, a weapon or the middle of the screen may still be steady


def likeliest_leak(tracker: Tracker) -> np.ndarray:
    jerks, jitter_jerks = _jerks(tracker)
    telling = np.abs(jitter_jerks) > np.abs(jitter_jerks).mean(axis=0) / 2
    shares = np.ma.masked_array(jerks / np.where(telling, jitter_jerks, 1), np.broadcast_to(~telling, jerks.shape))
    return np.ma.median(shares.reshape(-1, 2), axis=0).filled(0)


def smoothing(tracker: Tracker, leak: np.ndarray) -> float:
    """How much smoother the calmest patches move without the leak, as the logarithm of a ratio."""
    (jerks, jitter_jerks), floor = _jerks(tracker), 0.05 * np.abs(leak) + 1e-12
    before, after = (
        np.quantile(np.log(np.abs(each) + floor).mean(axis=(0, 2)), CALM_SHARE)
        for each in (jerks, jerks - leak * jitter_jerks)
    )
    return float(before - after)


def _jerks(tracker: Tracker) -> tuple[np.ndarray, np.ndarray]:
    return np.diff(tracker.motion.mean(axis=2), 2, axis=0), np.diff(tracker.jitter_steps, 2, axis=0)[:, None]
