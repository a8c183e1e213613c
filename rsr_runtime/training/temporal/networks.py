"""Untrained temporal networks."""

from collections.abc import Sequence

import numpy as np

from ...model import GraphBuilder, Model
from ...model.graph import TEMPORAL_FEATURES

WIDTHS = {"temporal-fast": (20, 8, 8), "temporal-balanced": (32, 16, 16, 16)}
# Forget, correct, sharpen and detail for each pixel, then follow, stretch, shear and the hidden channels.
FIRST_CONTROLS = [-1.5] * 4 + [-1.5] * 4 + [-0.5] * 4 + [0] * 4 + [-1.5, 0, 0] + [0] * 2


def untrained_model(widths: Sequence[int], seed: int) -> Model:
    """A 1x1 layer, then 3x3 ones. The controls read the first too, so that the rest need only carry the context."""
    graph, rng = GraphBuilder(), np.random.default_rng(seed)

    def weight(outputs: int, inputs: int, size: int) -> np.ndarray:
        return rng.normal(0, 1 / (size * inputs**0.5), (outputs, inputs, size, size))

    name, inputs = "features", TEMPORAL_FEATURES
    for number, width in enumerate(widths, 1):
        kernel = weight(width, inputs, 1 if number == 1 else 3)
        name = graph.add(f"conv{number}", "conv", name, activation="relu", weight=kernel, bias=np.zeros(width))
        inputs = width
    graph.add("both", "concat", name, "conv1")
    kernel = 0.1 * weight(len(FIRST_CONTROLS), inputs + widths[0], 1)
    graph.add("controls", "conv", "both", weight=kernel, bias=FIRST_CONTROLS)
    return Model(("features",), graph.nodes, border="zero", task="temporal")
