"""HDR's way into and out of the temporal step: metering, and a curve from light to 0..1.

Up to its knee the curve is close to c / (1 + c), so that edges are anti-aliased as a tone map will show them. Beyond,
it nears 1 more slowly, so that a half float still tells highlights apart. A gain puts the knee where a scene needs it.
"""

import torch
from torch import Tensor

from ...model.temporal import CONSTANTS as K

TOP = 1 - (1 + 2 * K.brightest) ** -0.5


def encode(light: Tensor) -> Tensor:
    return 1 - (1 + 2 * light.clamp(max=K.brightest)).rsqrt()


def decode(encoded: Tensor) -> Tensor:
    encoded = encoded.clamp(max=TOP)
    return encoded * (1 - encoded / 2) / (1 - encoded) ** 2


def shown(picture: Tensor, floor: Tensor, ceiling: Tensor) -> Tensor:
    """The picture's light, times the gain.

    A trace of the background costs a highlight most of its light, so pixels that it nearly fills are lifted to it.
    """
    lift = K.highlight_lift * ((ceiling - K.highlight_from) / K.highlight_span).clamp(0, 1)
    return decode(torch.minimum(picture + lift * (picture - floor), ceiling))


def meter(light: Tensor) -> Tensor:
    """The gain for a CxHxW frame, or 0 if it is black.

    The ratio of two power means is close to the geometric mean, but black does not drag it down.
    """
    centres = 2 * torch.arange(int(K.meter_side)) + 1
    rows, columns = (centres * side // int(2 * K.meter_side) for side in light.shape[1:])
    lumas = light[:3].index_select(1, rows).index_select(2, columns).mean(0)
    roots = lumas ** (1 / 8)
    typical = ((roots * roots).sum() / roots.sum()) ** 8
    return torch.where(lumas.max() > 0, 1 / torch.maximum(K.knee * typical, lumas.max() / K.headroom), 0)


def adapted(gain: Tensor, metered: Tensor) -> Tensor:
    """The gain for the next frame. Both are for light with no pre-exposure."""
    lag, most = (gain / metered) ** (1 - K.adaptation), 2**K.max_lag
    return metered * lag.clamp(1 / most, most)
