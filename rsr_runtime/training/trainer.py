"""The training loop."""

import copy
import dataclasses
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from ..errors import InputError
from ..model import Model, write_model
from .batches import Batches
from .checkpoint import Checkpoint, checkpoint_path, write_checkpoint
from .cluster import Cluster
from .dataset import Dataset
from .graph_network import GraphNetwork
from .losses import LOSSES
from .network import Network, trim
from .recipe import Recipe
from .scoring import mean_psnr
from .soap import Soap
from .syenet import Restorer

SCORINGS = 4
CHECKPOINT_SECONDS = 30
FULL_PRECISION_FROM = 0.95  # the last steps take out what rounding to bfloat16 put in


@dataclass
class Run:
    """How far training has come. Scores are PSNR on the held-back pairs."""

    step: int = 0
    seconds: float = 0.0
    start_score: float = 0.0
    best_score: float = 0.0
    finished: bool = False


class _Objective(nn.Module):
    def __init__(self, network: Network, recipe: Recipe, teacher: Model | None) -> None:
        super().__init__()
        self.network, self.loss = network, LOSSES[recipe.loss]
        self.teacher = GraphNetwork(teacher).frozen() if teacher else None
        self.reach = max(network.reach, teacher.reach if teacher else 0)

    def forward(self, pixels: Tensor, target: Tensor, masked: bool) -> Tensor:
        if masked and isinstance(self.network, Restorer):
            return self.network.warm_up_loss(pixels, target)
        if self.teacher is not None:  # its picture lacks the detail that no input shows, so it is a calmer target
            target = (target + self.teacher.interior(trim(pixels, self.reach - self.teacher.reach))) / 2
        return self.loss(self.network.interior(trim(pixels, self.reach - self.network.reach)).float(), target)


class Trainer:
    """Keeps the best model so far in `output`, starting with the network as given, and resumes an interrupted run."""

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
        self._network, self._dataset, self._recipe, self._output, self._cluster = (
            network,
            dataset,
            recipe,
            output,
            cluster,
        )
        self._task = model.task
        self._objective = _Objective(network, recipe, teacher).to(cluster.device)
        optimiser = Soap if recipe.optimiser == "soap" else torch.optim.Adam
        self._optimiser = optimiser(network.parameters(), lr=recipe.rate)
        self._settings, self._resumed = checkpoint.settings, checkpoint.state
        self._best = copy.deepcopy(network.state_dict())
        self.run = Run()

    def train(self) -> Run:
        """Returns early on Ctrl-C. Afterwards the network holds the best weights."""
        recipe, cluster = self._recipe, self._cluster
        self._begin()
        run, started = self.run, time.monotonic() - self.run.seconds
        seed = [recipe.seed, cluster.rank, run.step]
        batches = Batches(self._dataset.training, self._task, recipe.crop, self._objective.reach, seed)
        objective = cluster.share_gradients(self._objective)
        progress, saved = recipe.progress(run.step, run.seconds), run.seconds
        layout = "training {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        with (
            _interruption() as stop,
            tqdm(total=1, initial=progress, bar_format=layout, disable=not cluster.leads or None) as bar,
        ):
            stopping = False
            while not stopping:
                self._step(objective, batches, progress)
                run.step, run.seconds, before = run.step + 1, time.monotonic() - started, progress
                progress, interrupted = cluster.from_leader((recipe.progress(run.step, run.seconds), stop.is_set()))
                run.finished, stopping = progress == 1, progress == 1 or interrupted
                scoring = stopping or int(progress * SCORINGS) > int(before * SCORINGS)
                if cluster.leads and scoring:
                    self._keep_if_best()
                if cluster.leads and (scoring or run.seconds - saved > CHECKPOINT_SECONDS):
                    self._checkpoint()
                    saved = run.seconds
                bar.set_postfix_str(f"step {run.step}, held back {run.best_score:.2f} dB", refresh=False)
                bar.update(progress - bar.n)
        if cluster.leads:
            self._network.load_state_dict(self._best)
        return run

    def _begin(self) -> None:
        """A resumed run is scored anew, since another release may hold other frames back."""
        start_score = best_score = self._score()
        if state := self._resumed:
            self._best, self.run = state["best"], Run(**state["run"])
            self._network.load_state_dict(self._best)
            best_score = self._score()
            self._network.load_state_dict(state["network"])
            self._optimiser.load_state_dict(state["optimiser"])
        self.run.start_score, self.run.best_score = start_score, best_score

    def _score(self) -> float:
        return mean_psnr(self._network, self._dataset.held_back) if self._cluster.leads else 0.0

    def _step(self, objective: nn.Module, batches: Batches, progress: float) -> None:
        recipe, device = self._recipe, self._cluster.device
        pixels, target = (tensor.to(device) for tensor in batches.draw(recipe.batch))
        self._optimiser.param_groups[0]["lr"] = recipe.rate_at(progress)
        self._optimiser.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=recipe.bfloat16 and progress < FULL_PRECISION_FROM):
            loss = objective(pixels, target, progress < recipe.masked_warm_up)
        loss.backward()
        if nn.utils.clip_grad_norm_(self._network.parameters(), 1.0).isfinite():
            self._optimiser.step()

    def _keep_if_best(self) -> None:
        score = self._score()
        if score > self.run.best_score:
            self.run.best_score, self._best = score, copy.deepcopy(self._network.state_dict())
        latest = copy.deepcopy(self._network.state_dict())
        self._network.load_state_dict(self._best)
        write_model(self._network.to_model(), self._output)
        self._network.load_state_dict(latest)

    def _checkpoint(self) -> None:
        if self.run.finished:
            checkpoint_path(self._output).unlink(missing_ok=True)
            return
        state = {"network": self._network.state_dict(), "optimiser": self._optimiser.state_dict(), "best": self._best}
        write_checkpoint(self._output, self._settings, state | {"run": dataclasses.asdict(self.run)})


def _check_fit(network: Network, model: Model, recipe: Recipe, teacher: Model | None) -> None:
    if recipe.masked_warm_up and not isinstance(network, Restorer):
        raise InputError("the masked warm-up is for training syenet-lowlight and syenet-isp from the start")
    if recipe.batch < 2 and any(isinstance(module, nn.BatchNorm2d) for module in network.modules()):
        raise InputError("ConvRep's batch norm needs a batch of 2 or more")
    if teacher and (
        (teacher.task, teacher.scale) != (model.task, model.scale) or teacher.needs_depth > model.needs_depth
    ):
        raise InputError("the teacher must have the model's task and scale, and no input that the model lacks")


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turns Ctrl-C into a request, so that training stops between two steps."""
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield requested
        return
    previous = {number: signal.signal(number, lambda *_: requested.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
