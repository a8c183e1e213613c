"""The training loop: progress, the best model so far, and resuming."""

import copy
import dataclasses
import math
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from ..model import write_model
from .checkpoint import Checkpoint, checkpoint_path, write_checkpoint
from .cluster import Cluster
from .cuda_graph import Replay
from .network import Network
from .soap import Soap

SCORINGS = 4
CHECKPOINT_SECONDS = 30
FULL_PRECISION_FROM = 0.95  # the last steps take out what rounding to bfloat16 put in


@dataclass
class Run:
    """How far training has come. Scores are PSNR on the held-back data."""

    step: int = 0
    seconds: float = 0.0
    start_score: float = 0.0
    best_score: float = 0.0
    finished: bool = False


class TrainingLoop(ABC):
    """Keeps the best model so far in `output`, starting with the network as given, and resumes an interrupted run."""

    weight_decay = 0.0

    def __init__(
        self, network: Network, objective: nn.Module, checkpoint: Checkpoint, output: Path, cluster: Cluster
    ) -> None:
        """`objective` holds the network. It gives the loss of a batch, whose shapes never change on a GPU, and of
        the run's progress.
        """
        self._network, self._objective = network, objective.to(cluster.device)
        self._settings, self._resumed = checkpoint.settings, checkpoint.state
        self._recipe, self._output, self._cluster = checkpoint.settings.recipe, output, cluster
        optimiser = Soap if self._recipe.optimiser == "soap" else torch.optim.Adam
        self._optimiser = optimiser(network.parameters(), lr=self._recipe.rate)
        self._best = copy.deepcopy(network.state_dict())
        self._backwards: dict[bool, Callable[[Any, Tensor], None]] = {}
        self.run = Run()

    @abstractmethod
    def _batches(self, seed: list[int]) -> Iterator[Any]:
        """Without end, and on the cluster's device."""

    @abstractmethod
    def _held_back_score(self) -> float:
        """The first call scores the network that the run starts from."""

    def train(self) -> Run:
        """Returns early on Ctrl-C. Afterwards the network holds the best weights."""
        recipe, cluster = self._recipe, self._cluster
        self._begin()
        run, started = self.run, time.monotonic() - self.run.seconds
        batches = self._batches([recipe.seed, cluster.rank, run.step])
        objective = cluster.share_gradients(self._objective)
        progress, saved = recipe.progress(run.step, run.seconds), run.seconds
        layout = "training {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
        with (
            _interruption() as stop,
            tqdm(total=1, initial=progress, bar_format=layout, disable=not cluster.leads or None) as bar,
        ):
            stopping = False
            while not stopping:
                self._step(objective, next(batches), progress)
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
        return self._held_back_score() if self._cluster.leads else 0.0

    def _step(self, objective: nn.Module, batch: Any, progress: float) -> None:
        """Nothing here waits for the device."""
        recipe, rate, parameters = self._recipe, self._recipe.rate_at(progress), list(self._network.parameters())
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        in_bfloat16 = recipe.bfloat16 and progress < FULL_PRECISION_FROM
        if in_bfloat16 not in self._backwards:
            backward = partial(self._backward, objective, in_bfloat16)
            replays = self._cluster.device.type == "cuda" and self._cluster.size == 1
            self._backwards[in_bfloat16] = Replay(backward, parameters) if replays else backward
        self._backwards[in_bfloat16](batch, torch.full((), progress, device=self._cluster.device))
        self._optimiser.step()
        if self.weight_decay:
            with torch.no_grad():
                for parameter in parameters:
                    parameter.mul_(1 - rate * self.weight_decay)

    def _backward(self, objective: nn.Module, in_bfloat16: bool, batch: Any, progress: Tensor) -> None:
        """A gradient that is not finite becomes zero."""
        with torch.autocast(progress.device.type, torch.bfloat16, enabled=in_bfloat16, cache_enabled=False):
            loss = objective(batch, progress)
        loss.backward()
        finite = nn.utils.clip_grad_norm_(self._network.parameters(), 1.0).isfinite()
        for parameter in self._network.parameters():
            if parameter.grad is not None:
                parameter.grad.masked_fill_(~finite, 0)

    def _candidate_score(self) -> float:
        """This may change the network, to make it worth keeping. Training goes on from the unchanged one."""
        return self._score()

    def _keep_if_best(self) -> None:
        latest = copy.deepcopy(self._network.state_dict())
        score = self._candidate_score()
        to_beat = -math.inf if self._recipe.keep == "last" else self.run.best_score
        if score > to_beat:
            self.run.best_score, self._best = score, copy.deepcopy(self._network.state_dict())
        self._network.load_state_dict(self._best)
        write_model(self._network.to_model(), self._output)
        self._network.load_state_dict(latest)

    def _checkpoint(self) -> None:
        if self.run.finished:
            checkpoint_path(self._output).unlink(missing_ok=True)
            return
        state = {"network": self._network.state_dict(), "optimiser": self._optimiser.state_dict(), "best": self._best}
        write_checkpoint(self._output, self._settings, state | {"run": dataclasses.asdict(self.run)})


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
