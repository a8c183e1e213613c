"""Training a temporal model on clips."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from ..checkpoint import Checkpoint
from ..cluster import Cluster
from ..graph_network import GraphNetwork
from ..loop import TrainingLoop
from ..recipe import Recipe
from . import scoring
from .art import Atlas
from .dataset import ClipSet
from .made_up import MadeUp
from .objective import Objective
from .rehearsal import Quick, Rehearsal
from .script import action_shots, long_shots
from .streams import Chunk, Source, chunks

log = logging.getLogger(__name__)

ACTION_SHARE, LONG_SHARE = 0.25, 0.18  # of the streams; the rest play the clips
QUICK_SHARE = 0.5  # of a run
CHUNKS_A_MINUTE, CHUNKS_A_MINUTE_ON_A_GPU = 200, 2000  # roughly
MOST_SHOTS, MOST_PIECES, MOST_STILLS = 60_000, 28, 320
SHOTS_FOR_EACH_PIECE = 1200
RETREATS, RETREAT = 4, 0.25
COMPILED_FROM_STEPS = 3000  # compiling takes a minute or two


class ClipTrainer(TrainingLoop):
    """Weights that are less stable at rest than the first are never kept, whatever they score."""

    weight_decay = 0.01  # small weights keep half arithmetic close to float

    def __init__(
        self,
        network: GraphNetwork,
        clips: ClipSet,
        folder_of: Mapping[Path, int],
        checkpoint: Checkpoint,
        output: Path,
        cluster: Cluster,
    ) -> None:
        """`folder_of` gives each clip its place in the recipe's shares."""
        recipe, device = checkpoint.settings.recipe, cluster.device
        # A GPU does better with a large batch and every step through time.
        self._every = 1 if device.type == "cuda" else recipe.steps_for_each_chunk
        steps = _expected_chunks(recipe, device, self._every)
        compiled = device.type == "cuda" and steps >= COMPILED_FROM_STEPS
        objective = Objective(network, recipe.batch, recipe.crop, compiled)
        super().__init__(network, Rehearsal(objective), checkpoint, output, cluster)
        self._graph, self._clips = network, clips
        self._first_rest: scoring.Rest | None = None
        self._odds = odds_of_pieces([folder_of[clip] for clip in clips.clip_of], recipe.shares)
        self._shots = min(math.ceil(steps * recipe.batch), MOST_SHOTS)
        pieces = min(math.ceil(steps * recipe.batch / SHOTS_FOR_EACH_PIECE), MOST_PIECES)
        rng = np.random.default_rng(recipe.seed)
        self._atlas = Atlas(_stills(clips, min(8 * pieces, MOST_STILLS), rng), pieces, rng, device)
        self.held_back, self._still = scoring.held_back_windows(clips), scoring.still_windows(self._atlas)

    def _batches(self, seed: list[int]) -> Iterator[Quick | Chunk]:
        recipe, clips, rng = self._recipe, self._clips, np.random.default_rng(seed)
        torch.manual_seed(int(rng.integers(1 << 32)))
        counts = [math.ceil(self._shots * odds) for odds in self._odds]
        recorded = clips.windows(clips.training, recipe.crop, counts, seed, varied=True)
        made_up: list[tuple[Source, int]] = [
            (MadeUp(shots(self._shots, self._atlas.each, rng), self._atlas, recipe.crop), round(share * recipe.batch))
            for shots, share in ((action_shots, ACTION_SHARE), (long_shots, LONG_SHARE))
        ]
        sources = [(recorded, recipe.batch - sum(streams for _, streams in made_up)), *made_up]
        for chunk in chunks(sources, recipe.reach):
            if self._every > 1 and recipe.progress(self.run.step, self.run.seconds) < QUICK_SHARE:
                yield from map(Quick, [chunk, *[None] * (self._every - 1)])
            else:
                yield chunk

    def _candidate_score(self) -> float:
        """Final weights that are not stable move back towards the best until they are, and keep most of their gain."""
        score = self._score()
        for _ in range(RETREATS if self.run.finished else 0):
            if score > -math.inf:
                break
            weights = self._graph.state_dict()
            self._graph.load_state_dict({name: each.lerp(self._best[name], RETREAT) for name, each in weights.items()})
            score = self._score()
        if score == -math.inf:
            log.warning("passing over the weights of step %d, which are less stable at rest", self.run.step)
        return score

    def _held_back_score(self) -> float:
        if self._settings.start:
            rest = scoring.rest(self._graph, self._still)
            self._first_rest = self._first_rest or rest
            if not rest.is_as_stable_as(self._first_rest):
                return -math.inf
        return scoring.held_back_psnr(self._graph, self.held_back)


def odds_of_pieces(folders: list[int], shares: Sequence[float]) -> np.ndarray:
    """With no shares, every piece of footage is as likely as the next."""
    odds = np.take(shares, folders) / np.bincount(folders)[folders] if shares else np.ones(len(folders))
    return odds / odds.sum()


def _expected_chunks(recipe: Recipe, device: torch.device, steps_for_each: int) -> float:
    in_time = (recipe.minutes or math.inf) * (CHUNKS_A_MINUTE_ON_A_GPU if device.type == "cuda" else CHUNKS_A_MINUTE)
    return min((recipe.steps or math.inf) * (1 - QUICK_SHARE + QUICK_SHARE / steps_for_each), in_time)


def _stills(clips: ClipSet, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    pieces = (clips.training[index] for index in rng.integers(len(clips.training), size=count))
    return [piece.still(clips.host_texels, int(rng.integers(len(piece)))) for piece in pieces]
