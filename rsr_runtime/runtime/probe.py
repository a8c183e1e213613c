"""Made-up frames for timing and checking a model, so that neither needs a picture from the user."""

from collections.abc import Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from ..frames.jitter import jitter_offset
from ..model import Model

CHECK_SIZE = (301, 171)
HISTORY_FRAMES = 5


def probe_frame(model: Model, width: int, height: int) -> tuple[np.ndarray, np.ndarray | None]:
    """8-bit colour and depth. Patches of gradients, noise, edges and pure colours drive features to their extremes."""
    rng, channels = np.random.default_rng(0), 4 if model.task == "isp" else 3
    y, x = np.mgrid[:height, :width]
    waves = 0.5 + 0.45 * np.sin(x[..., None] / 9 + y[..., None] / (5 + 3 * np.arange(channels)))
    noise = rng.random((height, width, channels))
    patch = ((x // 16 + 3 * (y // 16)) % 6)[..., None]
    pure = (x // 96 + 3 * (y // 16) + 4)[..., None] >> np.arange(channels) & 1
    kinds = [waves, noise, noise > 0.5, ((x // 2 + y // 3) % 2)[..., None], waves / 10, pure]
    frame = np.rint(255 * np.select([patch == kind for kind in range(6)], kinds)).astype(np.uint8)
    depth = (0.9 + 0.09 * waves[..., 0] * (patch[..., 0] % 2)).astype(np.float32)
    return frame, depth if model.needs_depth else None


def probe_calls(model: Model, width: int, height: int) -> Iterator[tuple[np.ndarray, dict[str, Any]]]:
    """A frame and the other arguments of its call, without end. For a temporal model it shakes, turns and slides."""
    frame, depth = probe_frame(model, width, height)
    y, x = np.mgrid[:height, :width]
    motion = np.dstack([0.7 + (y - height / 2) / 90, (width / 2 - x) / 130]).astype(np.float16)
    for number in count():
        inputs: dict[str, Any] = {} if depth is None else {"depth": depth}
        if model.temporal:
            inputs |= {"motion": motion, "jitter": jitter_offset(number, (1, 1), (2, 2)), "reset": number == 0}
        yield frame, inputs


def checked_calls(model: Model, size: tuple[int, int], floats: bool) -> list[tuple[np.ndarray, dict[str, Any]]]:
    """Enough calls for the last one's picture to show a fault."""
    calls = islice(probe_calls(model, *size), HISTORY_FRAMES if model.temporal else 1)
    return [(frame / np.float32(255) if floats else frame, inputs) for frame, inputs in calls]
