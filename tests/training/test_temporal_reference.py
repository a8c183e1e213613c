"""The temporal step in PyTorch, and what model files say of it."""

import dataclasses

import numpy as np
import pytest
import safetensors
import torch
from safetensors.numpy import load_file, save_file
from support import ROOT

from rsr_runtime import ModelError, jitter_offset
from rsr_runtime.model import GraphBuilder, Model, load_model, model_bytes, model_from_bytes
from rsr_runtime.model.temporal import CONTROLS, FEATURES, channels
from rsr_runtime.training.temporal import light
from rsr_runtime.training.temporal.networks import untrained_model
from rsr_runtime.training.temporal.player import Player
from rsr_runtime.training.temporal.step import Frame, describe, empty_state, gather

STORED = ROOT / "tests" / "stored"
SIZE, DISPLAY = (11, 9), (25, 15)


def frames(count, seed=0):
    rng, shape = np.random.default_rng(seed), SIZE[::-1]
    for number in range(count):
        colour, depth, motion = rng.random((*shape, 3)), rng.random(shape), rng.normal(0, 0.4, (*shape, 2))
        yield {"colour": colour, "depth": depth, "motion": motion, "jitter": jitter_offset(number, SIZE, DISPLAY)}


def play(inputs, model=STORED / "format2.safetensors"):
    player = Player(load_model(model), DISPLAY)
    return np.stack([player(**frame) for frame in inputs])


def metadata(path):
    with safetensors.safe_open(path, "numpy") as file:
        return file.metadata()


def test_a_stored_file_of_format_2_keeps_every_weight_and_gains_its_names():
    model, stored = load_model(STORED / "format2.safetensors"), load_file(STORED / "format2.safetensors")
    weights = {f"{node.name}.{key}": array for node in model.nodes for key, array in node.weights.items()}
    assert weights.keys() == stored.keys() and all(np.array_equal(weights[key], stored[key]) for key in stored)
    assert channels(model.features, FEATURES)["trust"] == range(24, 25) and model.shapes["features"].channels == 36
    assert channels(model.controls, CONTROLS)["follow"] == range(16, 17) and model.precisions == ()


def test_names_and_precisions_survive_the_round_trip():
    model = dataclasses.replace(untrained_model("temporal-balanced"), precisions=("half",))
    loaded = model_from_bytes(model_bytes(model))
    assert (loaded.features, loaded.controls, loaded.precisions) == (model.features, model.controls, ("half",))


def test_format_1_holds_no_temporal_model(tmp_path):
    source = STORED / "format2.safetensors"
    save_file(load_file(source), tmp_path / "old.safetensors", metadata(source) | {"rsr_format_version": "1"})
    with pytest.raises(ModelError, match="holds no temporal"):
        load_model(tmp_path / "old.safetensors")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"features": ("sparkle",)}, "'sparkle' is unknown"),
        ({"controls": ("forget", "forget")}, "named twice"),
        ({"controls": ()}, "names its controls"),
        ({"features": ("trust",)}, "has shape"),
        ({"precisions": ("int4",)}, "precisions"),
    ],
)
def test_names_must_be_the_tables_and_fit_the_graph(change, message):
    with pytest.raises(ModelError, match=message):
        dataclasses.replace(untrained_model("temporal-fast"), **change)


def test_each_feature_has_the_width_that_the_table_gives_it():
    planes = (torch.rand(2, count, 5, 6) for count in (3, 1, 2, 1))
    frame, state = (
        Frame(*planes, torch.zeros(2, 2), torch.full((2, 2), 2.0), *torch.zeros(2, 2)),
        empty_state(2, (6, 5)),
    )
    cell = gather(frame, state)
    assert {name: describe((name,), cell, frame, state)[0].shape[1] for name in FEATURES} == FEATURES


def test_the_hdr_curve_is_undone_exactly_and_metering_ignores_scale_and_black():
    values = torch.logspace(-3, 4, 50, dtype=torch.float64)
    assert torch.allclose(light.decode(light.encode(values)), values)
    picture = torch.rand(3, 64, 64, generator=torch.Generator().manual_seed(0))
    half_black = picture * (torch.arange(64) < 32)
    assert float(light.meter(picture / 1000) / light.meter(picture)) == pytest.approx(1000, rel=1e-3)
    assert float(light.meter(half_black) / light.meter(picture)) == pytest.approx(1, rel=0.05)


def test_a_temporal_graph_must_keep_the_contract():
    graph = GraphBuilder()
    graph.add("controls", "conv", "features", weight=np.zeros((3, 36, 1, 1)))
    with pytest.raises(ModelError, match="21 controls"):
        Model(("features",), graph.nodes, "zero", "temporal")
    for change, message in (({"border": "clamp"}, "border"), ({"task": "game"}, "go together")):
        with pytest.raises(ModelError, match=message):
            dataclasses.replace(load_model("temporal-fast"), **change)


def test_a_temporal_graph_has_no_gate():
    graph, zeros = GraphBuilder(), np.zeros((36, 36))
    layers = {"squeeze_weight": zeros, "excite_weight": zeros, "squeeze_bias": zeros[0], "excite_bias": zeros[0]}
    graph.add("gated", "se_gate", "features", slope=zeros[0], **layers)
    graph.add("controls", "conv", "gated", weight=np.zeros((21, 36, 1, 1)))
    with pytest.raises(ModelError, match="cannot have a gate"):
        Model(("features",), graph.nodes, "zero", "temporal")


def test_flat_colour_is_exact_whatever_the_weights():
    colour = np.broadcast_to([0.2, 0.5, 0.9], (*SIZE[::-1], 3))
    assert np.abs(play(frame | {"colour": colour} for frame in frames(20)) - colour[0, 0]).max() < 0.01 / 255


@pytest.mark.parametrize(
    "change",
    [
        {"reset": True},
        {"reactive": np.ones(SIZE[::-1])},
        {"motion": np.full((*SIZE[::-1], 2), np.nan)},
        {"motion": np.full((*SIZE[::-1], 2), 1e30)},
        {"motion": np.full((*SIZE[::-1], 2), 50.0)},
    ],
)
def test_history_can_be_forgotten_whole(change):
    (last,) = frames(1, seed=3)
    kept, forgotten = ([play([*frames(3, seed), last | each])[-1] for seed in (1, 2)] for each in ({}, change))
    assert np.abs(kept[0] - kept[1]).max() > 0.1
    np.testing.assert_allclose(*forgotten, atol=1e-5)


def test_no_tie_turns_rounding_into_a_visible_difference():
    """At these jitters and whole-pixel motions, every window is on the point of moving."""

    def nudged(by):
        player, rng = Player(load_model(STORED / "format2.safetensors"), (24, 16)), np.random.default_rng(0)
        for jitter in (0, 0.25, 0.5, -0.25, -0.5):
            inputs = rng.random((8, 12, 3)), rng.random((8, 12)), np.full((8, 12, 2), 0.5 + by)
            yield player(*inputs, (jitter + by, jitter + by))

    assert np.abs(np.stack(list(nudged(1e-5))) - np.stack(list(nudged(-1e-5)))).max() < 0.5 / 255
