"""The temporal networks' designs. All their layers are 1x1, so that a frame is one launch."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...model import GraphBuilder, Model
from ...model.temporal import CONTROLS, FEATURES, channels, total_width


class Design(NamedTuple):
    features: tuple[str, ...]
    widths: tuple[int, ...]
    controls: tuple[str, ...]


_FEATURES = (
    *("history_shape", "frame_shape", "error_shape", "coverage", "outside", "hidden", "more_hidden", "hidden_around"),
    *("sample_error", "mismatch", "drift", "hue_drift", "surprise", "colour_range", "history_contrast"),
    *("trust", "speed", "stillness", "speed_change", "uncovered", "depth_edge", "motion_edge", "warp_blur"),
    *("unrest", "age", "density", "hdr"),
)
_CONTROLS = ("forget", "correct", "hidden", "more_hidden", "follow", "gather", "clip", "resharpen", "contrast")
DESIGNS = {
    "temporal-fast": Design(_FEATURES, (20, 16), (*_CONTROLS, "bend")),
    "temporal-balanced": Design(
        (*_FEATURES, "surround", "orientation", "edge", "phase", "level", "frame_contrast", "mean_error"),
        (32, 24, 24),
        (*_CONTROLS, "bend_x", "bend_y", "twist"),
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


def redesigned(model: Model, name: str) -> Model:
    """The model's layers, with the features and controls of a design. Those that it lacked start with no weight."""
    design, sources = DESIGNS[name], ["features", *(node.name for node in model.nodes)]
    is_chain = all(node.inputs == (source,) for node, source in zip(model.nodes, sources, strict=False))
    is_plain = all(node.op == "conv" and node.kernel_size == 1 and "bias" in node.weights for node in model.nodes)
    if not (model.temporal and is_chain and is_plain and len(model.nodes) > 1):
        raise InputError("only a temporal model of 1x1 layers can take another design; leave out --from or --network")
    first, *middle, last = model.nodes
    columns = _by_name(first.weights["weight"].swapaxes(0, 1), model.features, design.features, FEATURES, {})
    rows = _by_name(last.weights["weight"], model.controls, design.controls, CONTROLS, {})
    bias = _by_name(last.weights["bias"], model.controls, design.controls, CONTROLS, FIRST_CONTROLS)
    first = dataclasses.replace(first, weights={**first.weights, "weight": columns.swapaxes(0, 1).copy()})
    last = dataclasses.replace(last, weights={"weight": rows, "bias": bias})
    return Model(
        ("features",), (first, *middle, last), "zero", "temporal", features=design.features, controls=design.controls
    )


def _by_name(
    rows: np.ndarray, had: Sequence[str], wanted: Sequence[str], widths: Mapping[str, int], firsts: Mapping[str, float]
) -> np.ndarray:
    known = channels(had, widths)

    def new(name: str) -> np.ndarray:
        return np.full((widths[name], *rows.shape[1:]), firsts.get(name, 0), rows.dtype)

    return np.concatenate([rows[known[name]] if name in known else new(name) for name in wanted])
