"""A probe's arrays as textures, for checking and timing the way that a game's frames take."""

from typing import Any

import moderngl
import numpy as np


def as_textures(
    ctx: moderngl.Context, frame: np.ndarray, inputs: dict[str, Any]
) -> tuple[moderngl.Texture, dict[str, Any]]:
    """The same call with its rows from the bottom, and so with y up."""

    def texture(array: np.ndarray) -> moderngl.Texture:
        rows = np.atleast_3d(array)[::-1]
        return ctx.texture((rows.shape[1], rows.shape[0]), rows.shape[2], rows.tobytes(), dtype=f"f{array.itemsize}")

    planes = {name: texture(value) for name, value in inputs.items() if isinstance(value, np.ndarray)}
    x, y = inputs.get("jitter", (0, 0))
    return texture(frame), inputs | planes | {"jitter": (x, -y), "motion_scale": (1, -1)}
