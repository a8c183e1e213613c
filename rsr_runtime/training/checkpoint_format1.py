"""Checkpoints of format 1, which hold neither their run's command nor the model that it started from.

One belongs to a command if its best weights get their stored score on the frames that release 0.1.0 held back.
The numbers here are that release's, and must not follow today's defaults.
"""

import dataclasses
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..quality.alignment import block_means, estimate_shift
from ..quality.pairs import Pair, PairSpec, Scene, find_scenes
from .checkpoint import Checkpoint, Settings
from .dataset import scored_of, with_encoded_depth
from .graph_network import GraphNetwork
from .network import Network
from .recipe import Recipe
from .scoring import mean_psnr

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
SAME_SCORE = 0.01  # dB
# A fine-tuned kernel is stored in a unit that its start set: these powers of two, for the models retrained since.
KERNEL_UNITS = {
    "fast": (4, 2, 1, -4, -1),
    "balanced": (4, 2, 1, 1, 1, -5, -1),
    "quality": (4, 2, 1, 1, 1, -5, -1),
    "rendersr": (2, 1, -2),
    "rendersr-depth": (2, 1, -2),
    "syenet-lowlight": (1, 1, 1, 1, 1, -1),
    "syenet-x2": (2, 1, 0, 1, 1, 1, 1, 0, -2),
    "syenet-x4": (1, 2, 0, 2, 0, 2, 1, 1, 0, 0, 1, 1, 0, 1, 1, 1, -4),
}
KERNEL_UNITS_WITH_DEPTH = KERNEL_UNITS | {"quality": (3, 2, 1, 1, 1, -5, -1), "rendersr": (1, 1, -2)}


def recognise(
    stored: dict[str, Any],
    wanted: Settings,
    folders: Sequence[Path],
    spec: PairSpec,
    build: Callable[[Settings], Network],
) -> Checkpoint | None:
    """The stored run, if it trained the network of `wanted` on the same frames, with the same optimiser."""
    settings, state = dataclasses.replace(wanted, recipe=Recipe(**_recipe(wanted.options))), stored["state"]
    if ("betas" in state["optimiser"]["param_groups"][0]) != (settings.recipe.optimiser == "adam"):
        return None
    network = build(settings)
    try:
        network.load_state_dict(state["best"])
    except RuntimeError:
        return None
    units = (KERNEL_UNITS_WITH_DEPTH if spec.with_depth else KERNEL_UNITS).get(wanted.options.get("start", ""))
    if units and isinstance(network, GraphNetwork):
        network, state = _restarted_from_best(network, state, units)
        settings = dataclasses.replace(settings, start=network.model)
    held_back = _held_back(folders, spec)
    if held_back and abs(mean_psnr(network, held_back) - state["run"]["best_score"]) < SAME_SCORE:
        return Checkpoint(settings, state)
    return None


def _restarted_from_best(
    network: GraphNetwork, state: dict[str, Any], units: Sequence[int]
) -> tuple[GraphNetwork, dict[str, Any]]:
    """The best weights so far stand in for a start that no longer ships. `network` holds them, in other units."""
    kernels = {number: layer for number, layer in enumerate(network.node_layers) if "weight" in layer.units}
    for layer, exponent in zip(kernels.values(), units, strict=True):
        layer.units["weight"], layer.ties = 2.0**exponent, None
    restarted, latest = GraphNetwork(network.to_model()), dict(state["network"])
    for number, layer in kernels.items():
        key = f"layers.{number}.arrays.weight"
        latest[key] = latest[key] * layer.units["weight"] / restarted.node_layers[number].units["weight"]
    return restarted, state | {"network": latest, "best": restarted.state_dict()}


def _recipe(options: dict[str, Any]) -> dict[str, Any]:
    recipe: dict[str, Any] = dict(DEFAULT_RECIPE)
    if options.get("preset"):
        recipe |= PAPER | {"schedule": "step"}
    elif "network" not in options:
        recipe |= FINE_TUNING
    if "steps" in options or "minutes" in options:
        recipe |= {"steps": None, "minutes": None}
    return {name: options.get(name, default) for name, default in recipe.items()}


def _held_back(folders: Sequence[Path], spec: PairSpec) -> list[Pair]:
    scenes = [scene for folder in folders for scene in find_scenes(folder, spec) if _accepted_pairs(scene, spec)]
    count = min(max(round(len(scenes) * 0.1), 1), 12, len(scenes))
    held = [_accepted_pairs(scenes[int((number + 0.5) * len(scenes) / count)], spec) for number in range(count)]
    return [pair for pairs in held for pair in with_encoded_depth(scored_of(pairs, spec), spec)]


def _accepted_pairs(scene: Scene, spec: PairSpec) -> list[Pair]:
    pairs = []
    with suppress(InputError):
        for pair in scene():
            if spec.task != "game" or _passed_the_guard(pair):
                pairs.append(pair)
    return pairs


def _passed_the_guard(pair: Pair) -> bool:
    if min(pair.source.shape[:2]) < 16:
        return True
    small = pair.source.mean(axis=2, dtype=np.float32)
    shrunk = block_means(pair.target.mean(axis=2, dtype=np.float32), len(pair.target) // len(small))[..., 0]
    shift, _ = estimate_shift(small, shrunk)
    return bool(np.abs(shift).max() <= 0.3 and np.abs(block_means(small - shrunk, 16)).max() <= 40)
