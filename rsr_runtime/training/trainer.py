"""Training a single-frame model on pairs of pictures."""

from collections.abc import Iterator
from pathlib import Path

from torch import Tensor, nn

from ..errors import InputError
from ..model import Model
from .batches import Batches
from .checkpoint import Checkpoint
from .cluster import Cluster
from .dataset import Dataset
from .graph_network import GraphNetwork
from .loop import TrainingLoop
from .losses import LOSSES
from .network import Network, trim
from .recipe import Recipe
from .scoring import mean_psnr
from .syenet import Restorer


class _Objective(nn.Module):
    def __init__(self, network: Network, recipe: Recipe, teacher: Model | None) -> None:
        super().__init__()
        self.network, self.loss, self.masked_warm_up = network, LOSSES[recipe.loss], recipe.masked_warm_up
        self.teacher = GraphNetwork(teacher).frozen() if teacher else None
        self.margin = max(network.margin, teacher.margin if teacher else 0)

    def forward(self, batch: list[Tensor], progress: float) -> Tensor:
        pixels, target = batch
        if progress < self.masked_warm_up and isinstance(self.network, Restorer):
            return self.network.warm_up_loss(pixels, target)
        if self.teacher is not None:  # its picture lacks the detail that no input shows, so it is a calmer target
            target = (target + self.teacher.interior(trim(pixels, self.margin - self.teacher.margin))) / 2
        return self.loss(self.network.interior(trim(pixels, self.margin - self.network.margin)).float(), target)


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
        objective = _Objective(network, recipe, teacher)
        super().__init__(network, objective, checkpoint, output, cluster)
        self._dataset, self._task, self._margin = dataset, model.task, objective.margin

    def _batches(self, seed: list[int]) -> Iterator[list[Tensor]]:
        batches = Batches(self._dataset.training, self._task, self._recipe.crop, self._margin, seed)
        while True:
            yield [tensor.to(self._cluster.device) for tensor in batches.draw(self._recipe.batch)]

    def _held_back_score(self) -> float:
        return mean_psnr(self._network, self._dataset.held_back)


def _check_fit(network: Network, model: Model, recipe: Recipe, teacher: Model | None) -> None:
    if recipe.masked_warm_up and not isinstance(network, Restorer):
        raise InputError("the masked warm-up is for training syenet-lowlight and syenet-isp from the start")
    if recipe.batch < 2 and any(isinstance(module, nn.BatchNorm2d) for module in network.modules()):
        raise InputError("ConvRep's batch norm needs a batch of 2 or more")
    if teacher and (
        (teacher.task, teacher.scale) != (model.task, model.scale) or teacher.needs_depth > model.needs_depth
    ):
        raise InputError("the teacher must have the model's task and scale, and no input that the model lacks")
