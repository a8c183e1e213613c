"""What every trainable network offers."""

from abc import ABC, abstractmethod

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from ..model import Model


class Network(nn.Module, ABC):
    """Takes NxCxHxW values in [0, 1], with encoded depth as a fourth channel where it is used."""

    margin = 0  # input pixels that `interior` consumes on each side

    @abstractmethod
    def interior(self, pixels: Tensor) -> Tensor:
        """The output for all but the outer `margin` pixels. Training crops bring their real surroundings."""

    @abstractmethod
    def to_model(self) -> Model: ...

    def keep_grey(self) -> None:
        """Ties the channels of an untrained network of plain convolutions so that grey stays grey, if it should."""

    def forward(self, pixels: Tensor) -> Tensor:
        return self.interior(functional.pad(pixels, [self.margin] * 4, mode="replicate") if self.margin else pixels)


def trim(features: Tensor, margin: int) -> Tensor:
    return features[..., margin:-margin, margin:-margin] if margin else features


def bilinear(features: Tensor, factor: int) -> Tensor:
    return functional.interpolate(features, scale_factor=factor, mode="bilinear")


def to_array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
