"""Checkpoints of format 1, which keep only a hash of their run's first weights, frames and recipe.

To recognise one, this works out all three as release 0.1.0 did. Its numbers must not follow today's defaults.
"""

import dataclasses
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..model import Model, load_model
from ..quality.alignment import block_means, estimate_shift
from ..quality.pairs import Pair, PairSpec, Scene, find_scenes
from .checkpoint import Checkpoint, Settings
from .network import Network
from .recipe import Recipe

DEFAULT_RECIPE = {
    "steps": None,
    "minutes": 5,
    "batch": 16,
    "crop": 32,
    "loss": "rms",
    "optimiser": "soap",
    "rate": 3e-3,
    "schedule": "linear",
    "masked_warm_up": 0.0,
    "bfloat16": False,
    "seed": 0,
}
FINE_TUNING = {"rate": 1.5e-3}
PAPER = {"steps": 300_000, "minutes": None, "crop": 48, "loss": "l1", "optimiser": "adam", "rate": 1e-3}


def recognise(
    stored: dict[str, Any],
    wanted: Settings,
    folders: Sequence[Path],
    spec: PairSpec,
    build: Callable[[Settings], Network],
) -> Checkpoint | None:
    """The settings of the run with this hash, if the command of `wanted` is the one that began it."""
    recipe = _recipe(wanted.options)
    described = json.dumps([_training_frames(folders, spec), recipe]).encode()
    for start in _possible_starts(wanted):
        settings = dataclasses.replace(wanted, recipe=Recipe(**recipe), start=start)
        weights = b"".join(parameter.detach().numpy().tobytes() for parameter in build(settings).parameters())
        if hashlib.sha256(weights + described).hexdigest() == stored["settings"]:
            return Checkpoint(settings, stored["state"])
    return None


def _possible_starts(wanted: Settings) -> Iterator[Model | None]:
    yield wanted.start
    released = Path(str(files("rsr_runtime.weights")), "0.1.0", f"{wanted.options.get('start')}.safetensors")
    if released.is_file():
        yield load_model(released)


def _recipe(options: dict[str, Any]) -> dict[str, Any]:
    recipe: dict[str, Any] = dict(DEFAULT_RECIPE)
    if options.get("preset"):
        recipe |= PAPER | {"schedule": "step"}
    elif "network" not in options:
        recipe |= FINE_TUNING
    if "steps" in options or "minutes" in options:
        recipe |= {"steps": None, "minutes": None}
    return {name: options.get(name, default) for name, default in recipe.items()}


def _training_frames(folders: Sequence[Path], spec: PairSpec) -> list[list[str]]:
    found = [(index, scene) for index, folder in enumerate(folders) for scene in find_scenes(folder, spec)]
    kept = [(index, names) for index, scene in found if (names := _accepted_names(scene, spec))]
    count = min(max(round(len(kept) * 0.1), 1), 12)
    held_back = {int((number + 0.5) * len(kept) / count) for number in range(count)}
    training: list[list[str]] = [[] for _ in folders]
    for number, (index, names) in enumerate(kept):
        if number not in held_back:
            training[index] += names
    return [names for names in training if names]


def _accepted_names(scene: Scene, spec: PairSpec) -> list[str]:
    names = []
    with suppress(InputError):
        for pair in scene():
            if spec.task != "game" or _passed_the_guard(pair):
                names.append(Path(pair.name).name)
    return names


def _passed_the_guard(pair: Pair) -> bool:
    if min(pair.source.shape[:2]) < 16:
        return True
    small = pair.source.mean(axis=2, dtype=np.float32)
    shrunk = block_means(pair.target.mean(axis=2, dtype=np.float32), len(pair.target) // len(small))[..., 0]
    shift, _ = estimate_shift(small, shrunk)
    return bool(np.abs(shift).max() <= 0.3 and np.abs(block_means(small - shrunk, 16)).max() <= 40)
