"""Which reduced precisions are safe for a model's weights. The kernels' rounding is imitated, so no GPU is needed."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from itertools import islice, product
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ..frames.depth import encode_depth
from ..model import Model
from ..model.graph import REDUCED_PRECISIONS
from ..model.subpixel import with_subpixel_convolutions
from ..runtime.probe import probe_calls, probe_frame
from .graph_network import GraphNetwork
from .reference import sharpen
from .temporal.player import Player

LARGEST_FEATURE = 65504 / 16  # no probe is the worst frame there is
LEVEL = 1 / 255
TEMPORAL_RMS = 0.25 * LEVEL  # it would cost a picture of 40 dB under 0.05 dB
TEMPORAL_FRAMES = 12


def with_safe_precisions(model: Model) -> Model:
    """The same model, vouching for just the precisions that its present weights pass in."""
    return dataclasses.replace(model, precisions=tuple(each for each in REDUCED_PRECISIONS if _is_safe(model, each)))


@torch.no_grad()
def _is_safe(model: Model, precision: str) -> bool:
    rounded = HalfNetwork(model, precision)
    close = _accumulates_alike(model, rounded) if model.temporal else _draws_alike(model, rounded)
    return close and rounded.peak <= LARGEST_FEATURE


def _draws_alike(model: Model, rounded: "HalfNetwork") -> bool:
    """Every pixel within one level, and within two when fully sharpened."""
    exact = GraphNetwork(model)
    for pixels in _probes(model):
        right, near = exact(pixels).clamp(0, 1), rounded(pixels).clamp(0, 1)
        if not (right.dist(near, np.inf) <= LEVEL and sharpen(right, 1).dist(sharpen(near, 1), np.inf) <= 2 * LEVEL):
            return False
    return True


def _accumulates_alike(model: Model, rounded: "HalfNetwork") -> bool:
    """Only the network is rounded. The rest of the step has no weights, and is the same for every model."""
    calls = list(islice(probe_calls(model, 64, 48), TEMPORAL_FRAMES))
    right, near = (
        np.array([player(frame, **inputs) for frame, inputs in calls])
        for player in (Player(model, (128, 96)), Player(model, (128, 96), network=rounded))
    )
    return bool(np.sqrt(np.mean((right - near) ** 2)) <= TEMPORAL_RMS)


def _probes(model: Model) -> Iterator[Tensor]:
    """Then each corner of the colour cube: over the whole frame, which a gate averages, and as a patch on black."""
    frame, depth = probe_frame(model, 96, 48)
    planes = [frame / 255, *([] if depth is None else [encode_depth(depth)])]
    pixels = torch.from_numpy(np.dstack(planes)).float().permute(2, 0, 1)
    yield pixels[None]
    corners = torch.tensor(list(product((0.0, 1.0), repeat=len(pixels))))[..., None, None]
    yield corners.repeat(1, 1, 12, 12)
    yield functional.pad(corners.repeat(1, 1, 8, 8), [4] * 4)


class HalfNetwork(GraphNetwork):
    """A network that rounds as the kernels of a precision do. `peak` is its largest feature so far."""

    def __init__(self, model: Model, precision: str) -> None:
        super().__init__(with_subpixel_convolutions(model))
        self._precision, self.peak = precision, 0.0
        for layer in self.layers:
            layer.register_forward_hook(lambda _, __, result: self._stored(result))

    def interior(self, pixels: Tensor) -> Tensor:
        convolution = {"half": _half_convolution, "tensor": _tensor_convolution}.get(self._precision)
        with _Convolving(convolution) if convolution else nullcontext():
            return super().interior(self._stored(pixels))

    def _stored(self, features: Tensor) -> Tensor:
        self.peak = max(self.peak, float(features.abs().nan_to_num(np.inf).max()))
        if self._precision == "half-storage":  # Mesa cuts the last 13 bits off, where others round
            features = (features.view(torch.int32) & -(1 << 13)).view(torch.float32)
        return features.half().float()


class _Convolving(TorchFunctionMode):
    """Puts another function in the place of conv2d."""

    def __init__(self, convolution: Callable[..., Tensor]) -> None:
        super().__init__()
        self._convolution = convolution

    def __torch_function__(
        self, function: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        return (self._convolution if function is torch.conv2d else function)(*args, **(kwargs or {}))


def _tensor_convolution(features: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
    return torch.conv2d(features, weight.half().float(), bias, padding=padding)


def _half_convolution(features: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
    """Wide 3x3 layers go by Winograd's F(2, 3) down the columns, as in the kernels, which rounds more often."""
    features = functional.pad(features, [padding] * 4).half()
    start = weight.new_zeros(len(weight)) if bias is None else bias
    if weight.shape[2] != 3 or weight.shape[1] <= 4:
        return _half_sums(features, weight, start).float()
    height = features.shape[2] - 2
    rows = [functional.pad(features, [0, 0, 0, 1])[:, :, first : first + height : 2] for first in range(4)]
    top, middle, bottom = weight.split(1, dim=2)
    first = _half_sums(rows[0] - rows[2], top, 0 * start)
    second = _half_sums(rows[1] + rows[2], (top + middle + bottom) / 2, start)
    third = _half_sums(rows[2] - rows[1], (top - middle + bottom) / 2, 0 * start)
    fourth = _half_sums(rows[1] - rows[3], bottom, 0 * start)
    return torch.stack([first + second + third, second - third - fourth], 3).flatten(2, 3)[:, :, :height].float()


def _half_sums(features: Tensor, weight: Tensor, start: Tensor) -> Tensor:
    """Rounds after every multiply-add, where PyTorch's own convolution would sum in fp32."""
    _, inputs, rows, columns = weight.shape
    height, width = features.shape[2] - rows + 1, features.shape[3] - columns + 1
    sums, weight = start.half()[:, None, None].repeat(len(features), 1, height, width), weight.half()
    for y, x, channel in product(range(rows), range(columns), range(inputs)):
        sums.addcmul_(features[:, channel, None, y : y + height, x : x + width], weight[:, channel, y, x, None, None])
    return sums
