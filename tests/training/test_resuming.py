"""Training loses nothing: earlier models, interrupted runs, and what release 0.1.0 stored.

That release recorded `stored/frames1`, whose last two frames are shifted by half a pixel and by three. It ran the
commands in STORED_RUNS on them, and was interrupted after 30 steps.
"""

import dataclasses
import hashlib
import os
import shutil
import signal
from pathlib import Path

import pytest
from support import ROOT, levels_apart, refusal, rsr

from rsr_runtime import Recorder
from rsr_runtime.cli import train
from rsr_runtime.data.images import read_depth, read_rgb
from rsr_runtime.model import catalogue, load_model, shipped_models, write_model
from rsr_runtime.quality.pairs import PairSpec, find_scenes
from rsr_runtime.training import checkpoint, checkpoint_format1, recipe, trainer

STORED = ROOT / "tests" / "stored"
FRAMES = STORED / "frames1"
STORED_RUNS = {
    "tuned1": "--steps 40 --batch 4 --crop 16",
    "new1": "--network fast --depth --steps 40 --batch 4 --crop 16 --optimiser adam --seed 3",
}
MODEL, CHECKPOINT = Path("m.safetensors"), Path("m.safetensors.resume")
TRAIN = "train", FRAMES, "-o", MODEL
SHORT = *TRAIN, "--steps", 8, "--batch", 2, "--crop", 8


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def steps(monkeypatch):
    """The numbers of the steps taken. Ctrl-C comes in the third."""
    real, taken = trainer.Trainer._step, []

    def step(self, *arguments):
        taken.append(self.run.step)
        if self.run.step == 2:
            signal.raise_signal(signal.SIGINT)
        real(self, *arguments)

    monkeypatch.setattr(trainer.Trainer, "_step", step)
    return taken


def pose_as_a_later_release(monkeypatch):
    """With another `balanced`, another default rate, and one more field in the recipe."""
    other = load_model("balanced")
    other.nodes[1].weights["weight"][:] *= -4
    write_model(other, Path("retrained.safetensors"))
    retrained = shipped_models() | {"balanced": Path("retrained.safetensors")}
    monkeypatch.setattr(catalogue, "shipped_models", lambda: retrained)
    monkeypatch.setattr(train, "FINE_TUNING_RATE", 0.5)
    longer = dataclasses.make_dataclass("Recipe", [("novelty", int, 0)], bases=(recipe.Recipe,), frozen=True)
    for module in (train, checkpoint, checkpoint_format1):
        monkeypatch.setattr(module, "Recipe", longer)


def restore_run(name):
    shutil.copy(STORED / f"{name}.resume", CHECKPOINT)
    shutil.copy(STORED / f"{name}.safetensors", MODEL)
    return *TRAIN, *STORED_RUNS[name].split()


def weights_apart(first, second):
    nodes = zip(load_model(first).nodes, load_model(second).nodes, strict=True)
    return max(levels_apart(a.weights[key], b.weights[key]) for a, b in nodes for key in a.weights)


def test_an_earlier_model_stays_unless_forced(capsys):
    shutil.copy(shipped_models()["quality"], MODEL)
    assert "--force" in refusal(capsys, *SHORT)
    assert weights_apart(MODEL, "quality") == 0 and list(Path().iterdir()) == [MODEL]
    assert rsr(*SHORT, "--force") == 0
    assert load_model(MODEL).parameter_count == load_model("balanced").parameter_count


def test_no_input_is_overwritten_even_by_force(capsys):
    frames = shutil.copytree(FRAMES, Path("set"))
    shutil.copy(shipped_models()["fast"], MODEL)
    os.link(frames / "hr" / "00000.png", "linked.crops.png")
    for arguments, message in [
        (("--from", MODEL, "-o", Path("new", "..", MODEL)), "never overwritten"),
        (("-o", "linked.safetensors"), "never overwritten"),
        (("-o", frames / "lr" / MODEL), "picture to train on"),
    ]:
        assert message in refusal(capsys, "train", frames, "--steps", 1, "--force", *arguments)


def test_a_picture_with_the_name_of_the_crops_stays(capsys):
    Path("m.crops.png").write_text("mine")
    assert "--force" in refusal(capsys, *SHORT) and Path("m.crops.png").read_text() == "mine"


def test_a_resumed_run_keeps_a_model_that_is_not_its_own(steps, capsys):
    assert rsr(*SHORT) == 130
    shutil.copy(shipped_models()["quality"], MODEL)
    assert "earlier model" in refusal(capsys, *SHORT) and weights_apart(MODEL, "quality") == 0
    assert rsr(*SHORT, "--force") == 0 and steps == list(range(8))


def test_another_run_replaces_an_unfinished_one_only_when_forced(steps, capsys):
    assert rsr(*SHORT) == 130
    for other in ((*SHORT, "--seed", 1), (*SHORT, "--from", "fast"), ("train", FRAMES, *SHORT[1:])):
        assert "other settings" in refusal(capsys, *other)
    assert rsr(*SHORT, "--seed", 1, "--force") == 130 and steps == [0, 1, 2] * 2


def test_a_killed_run_resumes(steps, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr(signal, "raise_signal", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            rsr(*SHORT)
    monkeypatch.setattr(signal, "raise_signal", lambda _: None)
    assert MODEL.exists() and rsr(*SHORT) == 0 and steps == [0, 1, 2, *range(2, 8)]


def test_todays_checkpoint_resumes_in_a_later_release(steps, monkeypatch):
    assert rsr(*SHORT) == 130 and not load_model(MODEL).precisions
    first = load_model("balanced")
    pose_as_a_later_release(monkeypatch)
    assert rsr(*SHORT) == 0 and steps == list(range(8)) and weights_apart(MODEL, first) < 0.5


@pytest.mark.parametrize("later", [False, True])
@pytest.mark.parametrize("name", STORED_RUNS)
def test_a_checkpoint_of_format_1_resumes_to_its_end(name, later, steps, monkeypatch, capsys):
    command = restore_run(name)
    if later:
        pose_as_a_later_release(monkeypatch)
    swapped = "soap" if "adam" in command else "adam"
    for other in (("--optimiser", swapped), ("--input", "lr_aa")):
        assert "other settings" in refusal(capsys, *command, *other)
    assert "other settings" in refusal(capsys, *TRAIN, "--from", "quality")
    assert rsr(*command) == 0 and steps == list(range(30, 40)) and not CHECKPOINT.exists()
    assert weights_apart(MODEL, STORED / f"{name}.safetensors") < 0.05


@pytest.mark.parametrize("name", STORED_RUNS)
def test_the_weights_in_a_checkpoint_of_format_1_keep_their_meaning(name, monkeypatch):
    command = restore_run(name)
    MODEL.unlink()
    monkeypatch.setattr(trainer.Trainer, "_step", lambda *_: None)
    assert rsr(*command) == 0 and weights_apart(MODEL, STORED / f"{name}.safetensors") < 1e-6


def test_a_damaged_checkpoint_is_named(capsys):
    CHECKPOINT.write_bytes((STORED / "new1.resume").read_bytes()[:9000])
    assert "is damaged" in refusal(capsys, *SHORT)


def test_a_frame_set_of_format_1_opens_whole_and_takes_more_frames():
    arrays = [(read_depth if path.suffix == ".npy" else read_rgb)(path) for path in sorted(FRAMES.glob("*/*"))]
    assert hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest().startswith("878aebd769e9b988")
    pairs = [pair for scene in find_scenes(FRAMES, PairSpec(with_depth=True)) for pair in scene()]
    assert len(pairs) == 10 and all(pair.depth.shape == (32, 48) for pair in pairs)
    assert Recorder(shutil.copytree(FRAMES, "set")).add(pairs[0].source, pairs[0].target) == "00006"
