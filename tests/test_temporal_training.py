"""`rsr train` on clips, and the footage that it plays."""

import json
import os
import shutil
import signal
import sys

import numpy as np
import pytest
import torch
from support import noise, refusal, rsr, run, sample_frame

from rsr_runtime import ClipRecorder
from rsr_runtime.model import load_model, write_model
from rsr_runtime.training.graph_network import GraphNetwork
from rsr_runtime.training.temporal import made_up, scoring
from rsr_runtime.training.temporal.filters import warp_pixels
from rsr_runtime.training.temporal.footage import draw_shot, varied
from rsr_runtime.training.temporal.networks import WIDTHS, untrained_model
from rsr_runtime.training.temporal.reference import prepare
from rsr_runtime.training.temporal.trainer import ClipTrainer

QUICK = ("--crop", 16, "--batch", 2)
MODEL = "m.safetensors"


def pan(folder, start, hdr=False):
    """Eight frames of a picture that slides by two display pixels a frame, sampled at one corner of each 2x2."""
    recorder, picture = ClipRecorder(folder, (48, 40), hdr=hdr), sample_frame()
    picture = (picture / np.float32(64)) ** 2 if hdr else picture
    for number in range(8):
        truth = picture[start : start + 40, start + 2 * number :][:, :48]
        x, y = number % 2, number // 2 % 2
        inputs = {"depth": np.full((20, 24), 0.5, np.float32), "motion": np.tile(np.float32([1, 0]), (20, 24, 1))}
        recorder.add(truth[y::2, x::2], **inputs, jitter=(0.25 - x / 2, 0.25 - y / 2), truth=truth)


@pytest.fixture(autouse=True)
def clips(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scoring, "REST_CYCLES", 3)
    for number in range(3):
        pan(tmp_path / "clips" / f"clip{number}", 30 * number)


def train(*options):
    return rsr("train", "clips", "-o", MODEL, *QUICK, *options)


def is_shipped(name):
    pairs = zip(load_model(MODEL).nodes, load_model(name).nodes, strict=True)
    return all(np.array_equal(ours.weights[key], array) for ours, node in pairs for key, array in node.weights.items())


def printed_score(out, label):
    return float(next(line for line in out.splitlines() if line.split()[0] == label).split()[1])


def test_training_improves_a_model_on_a_whole_clip_held_back(tmp_path, capsys):
    blurring = untrained_model((8, 4), 0)
    blurring.nodes[-1].weights["bias"][:4] = 1  # it forgets most of its history
    write_model(blurring, tmp_path / "raw.safetensors")
    assert train("--from", "raw.safetensors", "--steps", 12, "--rate", 0.05) == 0
    out = capsys.readouterr().out
    assert printed_score(out, "after") > printed_score(out, "before") + 0.1
    assert "clip1" in out and "clip0" not in out and (tmp_path / "m.crops.png").exists()


def test_a_ruinous_run_leaves_the_model_as_it_started_and_needs_force_to_repeat(capsys):
    assert train("--steps", 2, "--rate", 30) == 0
    assert "gained nothing" in capsys.readouterr().out and is_shipped("temporal-balanced")
    assert "--force" in refusal(capsys, "train", "clips", "-o", MODEL, "--steps", 1)
    assert train("--network", "temporal-fast", "--steps", 1, "--force") == 0
    assert load_model(MODEL).macs_per_pixel == load_model("temporal-fast").macs_per_pixel


@pytest.mark.parametrize("later, kept", [((0, 0.5), True), ((3, 0.5), False), ((0, 2), False)])
def test_a_better_score_is_kept_only_if_it_is_stable_at_rest(later, kept, monkeypatch):
    rests, scores = iter([scoring.Rest(0, 0.5), scoring.Rest(*later)]), iter([30, 40])
    monkeypatch.setattr(scoring, "rest", lambda *_: next(rests))
    monkeypatch.setattr(scoring, "held_back_psnr", lambda *_: next(scores))
    assert train("--from", "temporal-fast", "--steps", 1) == 0
    assert is_shipped("temporal-fast") != kept


def test_the_rest_check_sees_a_network_that_keeps_no_history():
    still, forgetful = made_up.still_footage([sample_frame()]), untrained_model((4,), 0)
    forgetful.nodes[-1].weights["bias"][:4] = 5
    shipped, bad = (scoring.rest(GraphNetwork(model), still) for model in (load_model("temporal-fast"), forgetful))
    assert not bad.is_as_stable_as(shipped)


def test_an_interrupted_run_resumes(tmp_path, monkeypatch, capsys):
    real, steps = ClipTrainer._step, []

    def step(self, *arguments):
        steps.append(self.run.step)
        if steps == [0]:
            signal.raise_signal(signal.SIGINT)
        real(self, *arguments)

    monkeypatch.setattr(ClipTrainer, "_step", step)
    assert train("--from", "temporal-fast", "--steps", 2) == 130
    assert "other settings" in refusal(capsys, "train", "clips", "-o", MODEL, "--steps", 3)
    assert train("--from", "temporal-fast", "--steps", 2) == 0
    assert steps == [0, 1] and not (tmp_path / f"{MODEL}.resume").exists()


def test_two_processes_train_together():
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", 2, "-m", "rsr_runtime"]
    options = ["--network", "temporal-fast", "--steps", 2, *QUICK]
    result = run(*launch, "train", "clips", "-o", MODEL, *options, env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert result.stdout.count(b"2 steps") == 1 and load_model(MODEL).temporal


def test_bad_clips_are_named_and_skipped_and_hdr_ones_train(tmp_path, caplog, capsys):
    notes = tmp_path / "clips" / "clip0" / "clip.json"
    stored = json.loads(notes.read_text())
    notes.write_text(json.dumps(stored | {"jitter": (-np.array(stored["jitter"])).tolist()}))
    next((tmp_path / "clips" / "clip1" / "hr").iterdir()).unlink()
    assert train("--steps", 1) == 1
    messages = caplog.text + capsys.readouterr().err
    assert all(part in messages for part in ("clip0: its truth is shifted", "clip1: training needs", "found 1"))
    shutil.rmtree(tmp_path / "clips" / "clip0")
    pan(tmp_path / "clips" / "hdr", 10, hdr=True)
    assert train("--from", "temporal-fast", "--steps", 1) == 0


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("clips", "--from", "balanced"), "--from temporal-balanced"),
        ((".", "--from", "temporal-fast"), "holds no clips"),
        (("clips", "--teacher", "balanced"), "single-frame"),
        (("clips", "--widths", 8), "keeps its shape"),
        (("clips", "--crop", 33), "even"),
    ],
)
def test_wrong_commands_are_refused(arguments, message, capsys):
    assert message in refusal(capsys, "train", *arguments, "-o", MODEL)


@pytest.mark.parametrize("seed", range(6))
def test_jitter_and_motion_stay_true_in_varied_windows(seed):
    """The frame must line up with its truth, and the last truth must warp onto it, better than with either nudged."""
    rng = np.random.default_rng(seed)
    path = np.arange(9)[:, None] * np.array([1.3, -0.7])
    art = torch.nn.functional.interpolate(torch.tensor(noise(4, 48, 48))[None], scale_factor=6, mode="bicubic")[0]
    art[3] = 1
    layer = made_up._Layer(art.clamp(0, 1), made_up._poses(path, 72, rng), torch.ones(8), 0.1)
    footage = made_up._film([layer], np.ones(8), 72, 1.5, loops=False, marks_effects=False)
    shot = varied(draw_shot(footage, 0, 8, 32, rng), rng)

    def errors(frames):
        now = prepare(frames, (16, 16))
        pictures = now.sharp[1:], warp_pixels(shot.truth[:-1], now.sources[1:])
        return np.array([(each - shot.truth[1:])[..., 4:-4, 4:-4].square().mean() for each in pictures])

    for axis in torch.eye(2):
        for sign in (-1, 1):
            jitter, motion = (
                shot.frames.jitter + 0.3 * sign * axis,
                shot.frames.motion + 0.2 * sign * axis[:, None, None],
            )
            assert (errors(shot.frames) < errors(shot.frames._replace(jitter=jitter, motion=motion))).all()


@pytest.mark.parametrize("name, most", [("temporal-fast", 3500), ("temporal-balanced", 12000)])
def test_the_shipped_models_have_their_networks_and_keep_their_budgets(name, most):
    assert untrained_model(WIDTHS[name], 0).macs_per_pixel == load_model(name).macs_per_pixel <= most
