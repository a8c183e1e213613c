"""Training a temporal model on clips."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..checkpoint import Checkpoint
from ..cluster import Cluster
from ..graph_network import GraphNetwork
from ..loop import TrainingLoop
from . import scoring
from .dataset import ClipSet
from .made_up import action_footage, resting_footage, still_footage
from .objective import Objective
from .streams import Chunk, Library, chunks

log = logging.getLogger(__name__)

STEPS_FOR_EACH_MADE_UP, MADE_UP_EACH_MINUTE, MOST_MADE_UP = 30, 6, 200
ACTION_MARGIN = 26  # display pixels for a window to move in


class ClipTrainer(TrainingLoop):
    """Weights that are less stable at rest than the first are never kept, whatever they score."""

    def __init__(
        self, network: GraphNetwork, clips: ClipSet, checkpoint: Checkpoint, output: Path, cluster: Cluster
    ) -> None:
        super().__init__(network, Objective(network), checkpoint, output, cluster)
        self._graph, self._clips = network, clips
        self._stills = [footage.truth[0].transpose(1, 2, 0) for footage in clips.training]
        self._still = still_footage(self._stills)
        self._first_rest: scoring.Rest | None = None

    def _batches(self, seed: list[int]) -> Iterator[Chunk]:
        recipe, rng, recorded = self._recipe, np.random.default_rng(seed), self._clips.training
        wanted = recipe.steps / STEPS_FOR_EACH_MADE_UP if recipe.steps else (recipe.minutes or 0) * MADE_UP_EACH_MINUTE
        count = min(math.ceil(wanted), MOST_MADE_UP)
        action = [action_footage(self._stills, recipe.crop + ACTION_MARGIN, rng) for _ in range(count)]
        resting = [resting_footage(self._stills, recipe.crop, rng) for _ in range(count)]
        if loops := [footage for footage in recorded if footage.loops]:
            resting += [loops[index] for index in rng.integers(len(loops), size=count)]
        for chunk in chunks(Library(recorded, action, resting), recipe.batch, recipe.crop, rng):
            yield chunk.to(self._cluster.device)

    def _held_back_score(self) -> float:
        rest = scoring.rest(self._graph, self._still)
        self._first_rest = self._first_rest or rest
        if self._settings.start and not rest.is_as_stable_as(self._first_rest):
            log.warning("passing over the weights of step %d, which are less stable at rest", self.run.step)
            return -math.inf
        return scoring.held_back_psnr(self._graph, list(self._clips.held_back.values()))
