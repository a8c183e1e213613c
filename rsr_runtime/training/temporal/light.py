"""HDR's way into and out of the temporal step: metering, and a curve from light to 0..1.

Up to its knee the curve is close to c / (1 + c), so that edges are anti-aliased as a tone map will show them. Beyond,
it nears 1 more slowly, so that a half float still tells highlights apart. A gain puts the knee where a scene needs it.
"""

import torch
from torch import Tensor

from ...model.temporal import CONSTANTS as K
from .step import Result, as_picture

TOP = 1 - (1 + 2 * K.brightest) ** -0.5


def encode(light: Tensor) -> Tensor:
    return 1 - (1 + 2 * light.clamp(max=K.brightest)).rsqrt()


def decode(encoded: Tensor) -> Tensor:
    encoded = encoded.clamp(max=TOP)
    return encoded * (1 - encoded / 2) / (1 - encoded) ** 2


def shown(result: Result) -> Tensor:
    """The picture's light, times the gain.

    A trace of the background costs a highlight most of its light, so pixels that it nearly fills are lifted to it.
    """
    floor, ceiling, picture = as_picture(result.floor), as_picture(result.ceiling), result.state.history
    lift = K.highlight_lift * ((ceiling - K.highlight_from) / K.highlight_span).clamp(0, 1)
    return decode(torch.minimum(picture + lift * (picture - floor), ceiling))


def meter(light: Tensor) -> float | None:
    """The gain for a CxHxW frame, or None if it is black.

    The ratio of two power means is close to the geometric mean, but black does not drag it down.
    """
    centres = 2 * torch.arange(int(K.meter_side)) + 1
    rows, columns = (centres * side // int(2 * K.meter_side) for side in light.shape[1:])
    lumas = light[:3, rows[:, None], columns].mean(0)
    roots = lumas ** (1 / 8)
    if not roots.any():
        return None
    typical = float((roots * roots).sum() / roots.sum()) ** 8
    return 1 / max(K.knee * typical, float(lumas.max()) / K.headroom)


def adapted(gain: float, metered: float) -> float:
    """The gain for the next frame. Both are for light with no pre-exposure."""
    lag, most = (gain / metered) ** (1 - K.adaptation), 2**K.max_lag
    return metered * min(max(lag, 1 / most), most)
