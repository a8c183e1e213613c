"""`rsr train` on clips, and the footage that it plays."""

import dataclasses
import json
import os
import shutil
import signal
import sys
from itertools import chain, repeat

import numpy as np
import pytest
import torch
from support import refusal, rsr, run, sample_frame
from temporal_support import played, random_temporal_model, rough_frames

from rsr_runtime import Clip, ClipRecorder
from rsr_runtime.errors import InputError
from rsr_runtime.model import load_model, write_model
from rsr_runtime.model.temporal import CONTROLS, channels
from rsr_runtime.training.graph_network import GraphNetwork
from rsr_runtime.training.temporal import rehearsal, scoring
from rsr_runtime.training.temporal.art import Atlas
from rsr_runtime.training.temporal.dataset import load_clips
from rsr_runtime.training.temporal.made_up import MadeUp
from rsr_runtime.training.temporal.networks import redesigned, untrained_model
from rsr_runtime.training.temporal.objective import Objective
from rsr_runtime.training.temporal.script import long_shots
from rsr_runtime.training.temporal.step import as_picture, empty_state, gather
from rsr_runtime.training.temporal.streams import chunks, draw_chunk
from rsr_runtime.training.temporal.trainer import ClipTrainer, odds_of_pieces

CPU = torch.device("cpu")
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
def clips(tmp_path, monkeypatch, atlas):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("rsr_runtime.training.temporal.trainer.Atlas", lambda *_: atlas)  # it takes seconds to draw
    monkeypatch.setattr(scoring, "REST_CYCLES", 3)
    for number in range(3):
        pan(tmp_path / "clips" / f"clip{number}", 30 * number)


@pytest.fixture(scope="module")
def atlas():
    return Atlas([sample_frame()], 1, np.random.default_rng(0), CPU)


def forgetful(bias):
    """The larger the bias, the less history it keeps."""
    model = untrained_model("temporal-fast", (8,))
    model.nodes[-1].weights["bias"][:4] = bias
    return model


def train(*options):
    return rsr("train", "clips", "-o", MODEL, *QUICK, *options)


def is_shipped(name):
    pairs = zip(load_model(MODEL).nodes, load_model(name).nodes, strict=True)
    return all(np.array_equal(ours.weights[key], array) for ours, node in pairs for key, array in node.weights.items())


def printed_score(out, label):
    return float(next(line for line in out.splitlines() if line.split()[0] == label).split()[1])


def test_training_improves_a_model_on_a_whole_clip_held_back(tmp_path, capsys):
    write_model(forgetful(1), tmp_path / "raw.safetensors")
    assert train("--from", "raw.safetensors", "--steps", 24, "--rate", 0.05) == 0
    out = capsys.readouterr().out
    assert printed_score(out, "after") > printed_score(out, "before") + 0.3
    assert "clip1" in out and "clip0" not in out and (tmp_path / "m.crops.png").exists()


def test_a_ruinous_run_leaves_the_model_as_it_started_and_needs_force_to_repeat(capsys):
    assert train("--steps", 2, "--rate", 30) == 0
    assert "gained nothing" in capsys.readouterr().out and is_shipped("temporal-balanced")
    assert "--force" in refusal(capsys, "train", "clips", "-o", MODEL, "--steps", 1)
    assert train("--network", "temporal-fast", "--steps", 1, "--force") == 0
    assert load_model(MODEL).macs_per_pixel == untrained_model("temporal-fast").macs_per_pixel


@pytest.mark.parametrize("later, kept", [((0, 0.5), True), ((3, 0.5), False), ((0, 2), False)])
def test_a_better_score_is_kept_only_if_it_is_stable_at_rest(later, kept, monkeypatch):
    rests, scores = chain([scoring.Rest(0, 0.5)], repeat(scoring.Rest(*later))), iter([30, 40])
    monkeypatch.setattr(scoring, "rest", lambda *_: next(rests))
    monkeypatch.setattr(scoring, "held_back_psnr", lambda *_: next(scores))
    assert train("--from", "temporal-fast", "--steps", 1) == 0
    assert is_shipped("temporal-fast") != kept


def test_final_weights_that_are_not_stable_move_back_until_they_are(monkeypatch):
    seen, scores = [], iter([30, 40])

    def rest(network, _):
        seen.append(network.to_model().nodes[0].weights["weight"])
        return scoring.Rest(3 * (len(seen) in (2, 3)), 0.5)

    monkeypatch.setattr(scoring, "rest", rest)
    monkeypatch.setattr(scoring, "held_back_psnr", lambda *_: next(scores))
    assert train("--from", "temporal-fast", "--steps", 1, "--rate", 1) == 0
    start, final, _, kept = seen
    assert not is_shipped("temporal-fast")
    assert np.linalg.norm(kept - start) / np.linalg.norm(final - start) == pytest.approx(0.75**2, rel=0.01)


def test_the_rest_check_sees_a_network_that_keeps_no_history(atlas):
    still = scoring.still_windows(atlas)
    shipped, bad = (scoring.rest(GraphNetwork(model), still) for model in (load_model("temporal-fast"), forgetful(5)))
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
        (("clips", "--network", "temporal-fast", "--from", "balanced"), "1x1 layers"),
        (("clips", "--network", "fast", "--from", "temporal-fast"), "trains from the start"),
        (("clips", "--crop", 33), "even"),
        (("clips", "--shares", 1, 2), "one number for each"),
    ],
)
def test_wrong_commands_are_refused(arguments, message, capsys):
    assert message in refusal(capsys, "train", *arguments, "-o", MODEL)


@pytest.mark.parametrize("shares, expected", [((), [1 / 3] * 3), ((3, 1, 1), [0.75, 0.125, 0.125])])
def test_folders_keep_their_shares_however_many_clips_they_hold(shares, expected):
    assert odds_of_pieces([0, 2, 2], shares) == pytest.approx(expected)


def shares_best_as_drawn(source, times):
    """Of the shots whose frame lines up with its truth better than with any nudge of the jitter, and of those whose
    last truth warps onto it better than with any nudge of the motion.
    """
    times, shots = torch.meshgrid(torch.tensor(times), torch.arange(len(source.lengths)), indexing="ij")
    chunk = draw_chunk(source, shots, times)

    def errors(jitter, motion):
        total = 0
        for time in range(1, len(times)):
            frame, state = chunk.frame(time), empty_state(shots.shape[1], (source.side // 2,) * 2)
            frame = frame._replace(jitter=frame.jitter + jitter, motion=frame.motion + motion[:, None, None])
            cell = gather(frame, state._replace(history=chunk.truth[time - 1]))
            pictures = torch.stack([as_picture(cell.mixture.enlarged), as_picture(cell.mixture.history)])
            total += (pictures - chunk.truth[time])[..., 4:-4, 4:-4].square().mean((2, 3, 4))
        return total

    nudged = torch.stack([errors(0.4 * nudge, 0.3 * nudge) for nudge in torch.cat([torch.eye(2), -torch.eye(2)])])
    return (errors(torch.zeros(2), torch.zeros(2)) <= nudged.amin(0)).float().mean(1)


def test_jitter_and_motion_stay_true_in_flipped_and_turned_windows(tmp_path):
    with (tmp_path / "cache").open("w+b") as cache:
        clips = load_clips(sorted((tmp_path / "clips").iterdir()), 32, Clip, cache, CPU)
        windows = clips.windows(clips.training, 32, [16, 16], [0], varied=True)
        assert shares_best_as_drawn(windows, range(5)).min() > 0.9, "a few shots lose their vectors on purpose"


def test_jitter_and_motion_are_true_in_made_up_footage(atlas):
    torch.manual_seed(0)
    footage = MadeUp(long_shots(32, atlas.each, np.random.default_rng(0)), atlas, 32)
    assert shares_best_as_drawn(footage, range(40, 49)).min() > 0.8, "a few shots have effects with no vectors"


def test_rehearsed_cells_give_the_gradient_through_time(atlas, monkeypatch):
    monkeypatch.setattr(rehearsal, "CELLS_IN_A_STEP", 60_000)
    monkeypatch.setattr(rehearsal, "STORED_SHARE", 4)
    torch.manual_seed(0)
    footage = MadeUp(long_shots(6, atlas.each, np.random.default_rng(0)), atlas, 32)
    chunk, gradients = next(chunks([(footage, 6)], 6)), []
    for batch in (chunk, rehearsal.Quick(chunk)):
        network = GraphNetwork(untrained_model("temporal-fast"))
        rehearsal.Rehearsal(Objective(network, 6, 32, compiled=False))(batch, torch.zeros(())).backward()
        gradients.append(torch.cat([parameter.grad.flatten() for parameter in network.parameters()]))
    assert (gradients[1] - gradients[0]).norm() < 0.3 * gradients[0].norm(), "border cells and chance make the rest"


def test_a_model_takes_a_design_with_more_features_and_starts_with_its_own_picture():
    fast, calls = load_model("temporal-fast"), rough_frames((12, 10))
    grown = redesigned(fast, "temporal-balanced")
    assert set(grown.features) > set(fast.features) and "bend" not in grown.controls
    weights = {name: each.copy() for name, each in fast.nodes[-1].weights.items()}
    for each in weights.values():
        each[channels(fast.controls, CONTROLS)["bend"]] = 0
    unbent = dataclasses.replace(fast, nodes=(*fast.nodes[:-1], dataclasses.replace(fast.nodes[-1], weights=weights)))
    np.testing.assert_allclose(*(played(model, (24, 20), calls)[0] for model in (grown, unbent)), atol=2e-3)
    with pytest.raises(InputError, match="1x1 layers"):
        redesigned(random_temporal_model("graph"), "temporal-fast")
    assert train("--network", "temporal-balanced", "--from", "temporal-fast", "--steps", 1) == 0
    assert load_model(MODEL).features == grown.features


@pytest.mark.parametrize("name", ["temporal-fast", "temporal-balanced"])
def test_the_shipped_models_have_the_networks_of_their_names(name):
    shipped, new = load_model(name), untrained_model(name)
    assert (shipped.features, shipped.controls, shipped.macs_per_pixel) == (
        new.features,
        new.controls,
        new.macs_per_pixel,
    )
