"""The size to render at, for a display."""

import math
from typing import NamedTuple

from ..errors import InputError

PRESETS = {
    "native": 1.0,
    "ultra-quality": 1.3,
    "quality": 1.5,
    "balanced": 1.7,
    "performance": 2.0,
    "ultra-performance": 3.0,
}
SINGLE_FRAME_BIAS = 0.75  # of the bias that would match the display; more adds as much aliasing as detail


class RenderSettings(NamedTuple):
    size: tuple[int, int]
    mip_bias: float


def render_settings(
    display_size: tuple[int, int], preset: str | float = "performance", temporal: bool = False
) -> RenderSettings:
    """`preset` is a name from PRESETS, or the factor itself. The bias keeps textures as sharp as a model can use.

    A `temporal` model averages many jittered samples, so its textures can be one level sharper than the display's.
    """
    factor = PRESETS.get(preset, 0) if isinstance(preset, str) else preset
    if not 1 <= factor < math.inf:
        raise InputError(f"{preset!r} is no preset; give a factor of 1 or more, or one of: {', '.join(PRESETS)}")
    width, height = (max(round(side / factor), 1) if side > 0 else 0 for side in display_size)
    mip_bias = math.log2(width / display_size[0]) if width else -math.log2(factor)
    return RenderSettings((width, height), mip_bias - 1 if temporal else SINGLE_FRAME_BIAS * mip_bias)


def is_enlargement(render_size: tuple[int, int], display_size: tuple[int, int]) -> bool:
    """Whether both axes grow by one ratio of 1 or more, give or take an engine's rounding."""
    across, down = (small / large for small, large in zip(render_size, display_size, strict=True))
    rounding = max(0.03 * across, 1 / min(display_size))
    return max(across, down) <= 1 and abs(across - down) <= rounding
