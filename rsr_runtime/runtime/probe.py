"""Made-up frames for timing and checking a model, so that neither needs a picture from the user."""

import numpy as np

from ..model import Model

CHECK_SIZE = (301, 171)
FLOAT_TOLERANCE = 1e-4


def probe_frame(model: Model, width: int, height: int) -> tuple[np.ndarray, np.ndarray | None]:
    """8-bit colour and depth. Patches of gradients, noise and full-contrast edges drive features to their extremes."""
    rng, channels = np.random.default_rng(0), model.shapes[model.inputs[0]].channels
    y, x = np.mgrid[:height, :width]
    waves = 0.5 + 0.45 * np.sin(x[..., None] / 9 + y[..., None] / (5 + 3 * np.arange(channels)))
    noise = rng.random((height, width, channels))
    patch = ((x // 16 + 3 * (y // 16)) % 5)[..., None]
    kinds = [waves, noise, noise > 0.5, ((x // 2 + y // 3) % 2)[..., None], waves / 10]
    frame = np.rint(255 * np.select([patch == kind for kind in range(5)], kinds)).astype(np.uint8)
    depth = (0.9 + 0.09 * waves[..., 0] * (patch[..., 0] % 2)).astype(np.float32)
    return frame, depth if model.needs_depth else None
