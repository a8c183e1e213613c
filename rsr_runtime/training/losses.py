"""Losses between an output and its target, both NxCxHxW."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Loss = Callable[[Tensor, Tensor], Tensor]

PAPER_WEIGHT = 6
DARKEST = 0.02  # of a crop's mean, so that no gain is huge
LEAST_ERROR = 255.0**-2  # one level: a frame that bicubic gets right must not outweigh all the others


def relative(output: Tensor, target: Tensor, baseline_error: Tensor) -> Tensor:
    """Squared error as a share of the baseline's on the crop's frame, which is how a mean of PSNRs weighs it.

    Where the target is bare paper an error counts more, since the eye finds a stray stroke there at once.
    """
    weight = _is_bare(target) * (PAPER_WEIGHT - 1.0) + 1
    return ((output - target).square() * (weight / (baseline_error[:, None, None, None] + LEAST_ERROR))).mean()


def _is_bare(target: Tensor) -> Tensor:
    """Whether a pixel's green is that of its four neighbours."""
    green = functional.pad(target[:, 1:2], [1] * 4, mode="replicate")
    across, down = green[..., 1:-1, :].diff(dim=3).abs(), green[..., 1:-1].diff(dim=2).abs()
    return across[..., 1:] + across[..., :-1] + down[..., 1:, :] + down[..., :-1, :] < 0.5 / 255


def logarithmic(output: Tensor, target: Tensor) -> Tensor:
    """Each crop's PSNR, but for sign and scale. Of two exposures that are as likely, it picks one, not their mean."""
    return ((output - target).square().mean(dim=(1, 2, 3)) + LEAST_ERROR).log().mean()


def logarithmic_and_detail(output: Tensor, target: Tensor) -> Tensor:
    """In low light a wrong exposure hides noise from PSNR. So slopes count too, at the target's exposure."""
    brightness, wanted = (each.mean(dim=(2, 3), keepdim=True).clamp(min=DARKEST) for each in (output, target))
    exposed = output * (wanted / brightness)
    down, across = (logarithmic(exposed.diff(dim=dim), target.diff(dim=dim)) for dim in (2, 3))
    return logarithmic(output, target) + (down + across) / 2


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


def warm_up_loss(output: Tensor, target: Tensor, reconstruction: Tensor, pixels: Tensor) -> Tensor:
    return charbonnier(reconstruction, pixels) + charbonnier(output, target) + colour(output, target)


LOSSES: dict[str, Loss] = {
    "log": logarithmic,
    "log+detail": logarithmic_and_detail,
    "rms": root_mean_square,
    "l1": functional.l1_loss,
    "l2": functional.mse_loss,
    "outlier": outlier_aware,
    "outlier+colour": outlier_aware_and_colour,
}
