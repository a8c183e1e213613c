"""The PyTorch reference of temporal upscaling, and model files of format 2."""

import dataclasses

import numpy as np
import pytest
import safetensors
from safetensors.numpy import load_file, save_file
from support import ROOT

from rsr_runtime import ModelError, jitter_offset
from rsr_runtime.model import GraphBuilder, Model, load_model, write_model
from rsr_runtime.training.temporal.player import Player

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


def test_a_stored_file_of_format_2_still_gives_its_pictures():
    clip, player = np.load(STORED / "format2.npz"), Player(load_model(STORED / "format2.safetensors"), (17, 13))
    for number, picture in enumerate(clip["pictures"]):
        inputs = [clip[name][number] for name in ("colour", "depth", "motion")]
        np.testing.assert_allclose(player(*inputs, tuple(clip["jitter"][number])), picture, atol=1e-4)


def test_only_temporal_models_are_written_as_format_2(tmp_path):
    path = tmp_path / "m.safetensors"
    for name, version in (("fast", "1"), ("temporal-fast", "2")):
        write_model(load_model(name), path)
        assert metadata(path)["rsr_format_version"] == version
        assert load_model(path).temporal == (version == "2")
    save_file(load_file(path), tmp_path / "old.safetensors", metadata(path) | {"rsr_format_version": "1"})
    with pytest.raises(ModelError, match="holds no temporal"):
        load_model(tmp_path / "old.safetensors")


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
