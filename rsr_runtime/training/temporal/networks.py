"""Untrained temporal networks. All their layers are 1x1, so that a frame is one launch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model import GraphBuilder, Model
from ...model.temporal import CONTROLS, FEATURES, total_width


class Design(NamedTuple):
    features: tuple[str, ...]
    widths: tuple[int, ...]
    controls: tuple[str, ...]


_FEATURES = (
    *("history_shape", "frame_shape", "error_shape", "coverage", "outside", "hidden", "more_hidden", "hidden_around"),
    *("sample_error", "mismatch", "drift", "surprise", "colour_range", "history_contrast", "orientation"),
    *("trust", "speed", "stillness", "speed_change", "uncovered", "warp_blur", "unrest", "age", "density", "hdr"),
)
_CONTROLS = ("forget", "correct", "twist", "hidden", "more_hidden", "follow", "gather", "clip", "resharpen")
DESIGNS = {
    "temporal-fast": Design(_FEATURES, (20, 16), (*_CONTROLS, "bend", "stretch")),
    "temporal-balanced": Design(
        (*_FEATURES, "surround", "edge", "phase", "level", "frame_contrast", "mean_error"),
        (32, 24, 24),
        (*_CONTROLS, "bend_x", "bend_y"),
    ),
}
FIRST_CONTROLS = {"forget": -2.0, "correct": -2.0, "follow": -2.0, "gather": -1.5, "clip": -1.5}


def untrained_model(name: str, widths: Sequence[int] | None = None, seed: int = 0) -> Model:
    design, graph, rng = DESIGNS[name], GraphBuilder(), np.random.default_rng(seed)
    layer, inputs = "features", total_width(design.features, FEATURES)
    for number, width in enumerate(widths or design.widths, 1):
        weight = rng.normal(0, (2 / inputs) ** 0.5, (width, inputs, 1, 1))
        layer = graph.add(f"conv{number}", "conv", layer, activation="relu", weight=weight, bias=np.full(width, 0.1))
        inputs = width
    bias = [FIRST_CONTROLS.get(control, 0) for control in design.controls for _ in range(CONTROLS[control])]
    graph.add("controls", "conv", layer, weight=rng.normal(0, 0.2 / inputs**0.5, (len(bias), inputs, 1, 1)), bias=bias)
    return Model(("features",), graph.nodes, "zero", "temporal", features=design.features, controls=design.controls)
