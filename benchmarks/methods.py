"""The single-frame upscalers that the quality benchmarks compare, each as a function of some pairs."""

from collections.abc import Callable

import numpy as np

from rsr_runtime import Upscaler
from rsr_runtime.quality.metrics import bicubic
from rsr_runtime.quality.pairs import Pair

from .shader_peers import run_shader, to_luma

MODELS = ("fast", "balanced", "quality", "rendersr", "rendersr-depth")
FSR = "FSR 1 EASU"

Method = Callable[[list[Pair]], list[np.ndarray]]
"""Gives RGB pictures, or luma alone."""


def by_bicubic(pairs: list[Pair]) -> list[np.ndarray]:
    return [bicubic(pair.source, pair.target.shape[1], pair.target.shape[0]) for pair in pairs]


def by_model(upscale: Upscaler, pairs: list[Pair]) -> list[np.ndarray]:
    return [upscale(pair.source, pair.depth, output_size=pair.target.shape[1::-1]) for pair in pairs]


def by_shader(shader: str, pairs: list[Pair]) -> list[np.ndarray]:
    return list(run_shader(shader, np.stack([to_luma(pair.source) for pair in pairs]))[0])


def by_shader_in_colour(shader: str, pairs: list[Pair]) -> list[np.ndarray]:
    """Runs a shader for luma on red, green and blue in turn."""
    planes, _ = run_shader(shader, np.concatenate([pair.source.transpose(2, 0, 1) for pair in pairs]))
    return list(planes.reshape(len(pairs), 3, *planes.shape[1:]).transpose(0, 2, 3, 1))
