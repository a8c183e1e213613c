"""Losses between an output and its target, both NxCxHxW."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Loss = Callable[[Tensor, Tensor], Tensor]


def root_mean_square(output: Tensor, target: Tensor) -> Tensor:
    """Squared error within a crop, as PSNR has it, but busy crops do not drown out calm ones."""
    return ((output - target).square().mean(dim=(1, 2, 3)) + 1e-6).sqrt().mean()


def outlier_aware(output: Tensor, target: Tensor) -> Tensor:
    """L1 that weighs an error by how far it lies from its picture's usual error. No gradient passes the weight."""
    error = output - target
    with torch.no_grad():
        deviation, mean = torch.std_mean(error, dim=(2, 3), keepdim=True)
        spread = (deviation / 2**0.5).clamp(min=1e-12)  # a constant error has no spread
        weight = 1 - torch.exp(-(error - mean).abs() / spread)
    return (weight * error.abs()).mean()


def colour(output: Tensor, target: Tensor) -> Tensor:
    """One minus the cosine between the RGB vectors."""
    return (1 - functional.cosine_similarity(output.clamp(0, 1), target, dim=1, eps=1e-8)).mean()


def outlier_aware_and_colour(output: Tensor, target: Tensor) -> Tensor:
    return outlier_aware(output, target) + colour(output, target)


def charbonnier(output: Tensor, target: Tensor) -> Tensor:
    return ((output - target).square() + 1e-16).sqrt().mean()


LOSSES: dict[str, Loss] = {
    "rms": root_mean_square,
    "l1": functional.l1_loss,
    "l2": functional.mse_loss,
    "outlier": outlier_aware,
    "outlier+colour": outlier_aware_and_colour,
}
