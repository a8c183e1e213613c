"""Training a single-frame model on pairs of pictures."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..errors import InputError
from ..model import Model
from .batches import Batch, Batches
from .checkpoint import Checkpoint
from .cluster import Cluster
from .dataset import Dataset
from .graph_network import GraphNetwork
from .loop import TrainingLoop
from .losses import LEAST_ERROR, LOSSES, relative, warm_up_loss
from .network import Network, trim
from .recipe import Recipe
from .scoring import evaluating, mean_psnr
from .syenet import Restorer, random_mask

SURVEY_CROPS = 8  # from each pair, to find the hard ones
SURVEY_STEPS = 1000  # between two surveys, at least
HARDNESS = (0.5, 1.25)  # the network's error over bicubic's is kept within these, so that no frame is left out


class _Objective(nn.Module):
    def __init__(self, network: Network, recipe: Recipe, teacher: Model | None) -> None:
        super().__init__()
        self.network, self.recipe = network, recipe
        self.teacher = GraphNetwork(teacher).frozen() if teacher else None
        self.margin = max(network.margin, teacher.margin if teacher else 0)

    def forward(self, batch: Batch, progress: Tensor | float) -> Tensor:
        pixels, target, baseline_error = batch
        if self.teacher is not None:  # its picture lacks the detail that no input shows, so it is a calmer target
            target = (target + self.picture(self.teacher, pixels)) / 2
        if self.recipe.masked_warm_up and isinstance(self.network, Restorer):
            warming = torch.as_tensor(progress < self.recipe.masked_warm_up, device=pixels.device)
            output, reconstruction = self.network.warm_up(pixels, random_mask(pixels), warming)
            first_loss = warm_up_loss(output, target, reconstruction, pixels)
            return torch.where(warming, first_loss, self._loss(output.float(), target, baseline_error))
        return self._loss(self.picture(self.network, pixels), target, baseline_error)

    def picture(self, network: Network, pixels: Tensor) -> Tensor:
        return network.interior(trim(pixels, self.margin - network.margin)).float()

    def _loss(self, output: Tensor, target: Tensor, baseline_error: Tensor) -> Tensor:
        if self.recipe.loss == "relative":
            return relative(output, target, baseline_error)
        return LOSSES[self.recipe.loss](output, target)


class Trainer(TrainingLoop):
    def __init__(
        self,
        network: Network,
        dataset: Dataset,
        checkpoint: Checkpoint,
        output: Path,
        cluster: Cluster,
        teacher: Model | None = None,
    ) -> None:
        model, recipe = network.to_model(), checkpoint.settings.recipe
        _check_fit(network, model, recipe, teacher)
        self._dataset, self._frames = dataset, _Objective(network, recipe, teacher)
        super().__init__(network, self._frames, checkpoint, output, cluster)

    def _batches(self, seed: list[int]) -> Iterator[Batch]:
        batches = Batches(self._dataset, self._recipe, self._frames.margin, self._cluster.device, seed)
        for step in count():
            if self._recipe.hard_frames and step % max(SURVEY_STEPS, SURVEY_CROPS * len(batches)) == 0:
                batches.favour(self._hardness(batches) ** 2)
            yield batches.draw()

    @torch.no_grad()
    def _hardness(self, batches: Batches) -> np.ndarray:
        """For each pair, the network's error over bicubic's, on the same few crops."""
        crops, errors = np.arange(len(batches)).repeat(SURVEY_CROPS), []
        with evaluating(self._network):
            for first in range(0, len(crops), self._recipe.batch):
                pixels, target, _ = batches.cut(crops[first : first + self._recipe.batch])
                bicubic = functional.interpolate(pixels[:, :3], scale_factor=self._dataset.spec.scale, mode="bicubic")
                bicubic = trim(bicubic, self._frames.margin * self._dataset.spec.scale)
                pictures = torch.stack([self._frames.picture(self._network, pixels), bicubic])
                errors.append((pictures - target).square().mean(dim=(2, 3, 4)))
        ours, bicubics = torch.cat(errors, 1).reshape(2, -1, SURVEY_CROPS).mean(2) + LEAST_ERROR
        return (ours / bicubics).nan_to_num().clamp(*HARDNESS).cpu().double().numpy()

    def _held_back_score(self) -> float:
        return mean_psnr(self._network, self._dataset.held_back)


def _check_fit(network: Network, model: Model, recipe: Recipe, teacher: Model | None) -> None:
    if recipe.masked_warm_up and not isinstance(network, Restorer):
        raise InputError("the masked warm-up is for training syenet-lowlight and syenet-isp from the start")
    if recipe.exposure_jitter and model.task != "lowlight":
        raise InputError("--exposure-jitter is for low-light models; leave it out")
    if recipe.batch < 2 and any(isinstance(module, nn.BatchNorm2d) for module in network.modules()):
        raise InputError("ConvRep's batch norm needs a batch of 2 or more")
    if teacher and (
        (teacher.task, teacher.scale) != (model.task, model.scale) or teacher.needs_depth > model.needs_depth
    ):
        raise InputError("the teacher must have the model's task and scale, and no input that the model lacks")
