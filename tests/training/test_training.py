"""Capture, training and fine-tuning, on small frames of the demo scene."""

import os
import re
import shutil
import signal
import sys

import numpy as np
import pytest
import torch
from rsr_runtime.demo.scene import Look, Scene
from support import ROOT, levels_apart, noise, refusal, rsr, run, sample_frame

from rsr_runtime import InputError, Recorder, Upscaler, record
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.data.images import read_rgb, write_picture
from rsr_runtime.model import load_model
from rsr_runtime.quality.alignment import misalignment
from rsr_runtime.quality.pairs import PairSpec, find_scenes
from rsr_runtime.training import trainer
from rsr_runtime.training.architectures import build_network
from rsr_runtime.training.convrep import ConvRep
from rsr_runtime.training.graph_network import GraphNetwork
from rsr_runtime.training.grey import grey_ties
from rsr_runtime.training.prelu import prelu
from rsr_runtime.training.recipe import PRESETS


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder, ctx = tmp_path_factory.mktemp("frames"), headless_context()
    record(folder, Scene(ctx).read, range(0, 50, 10), size=(96, 64))
    ctx.release()
    return folder


@pytest.fixture
def output(tmp_path):
    return tmp_path / "m.safetensors"


def figure(text, name):
    return float(re.search(rf"{name} +([\d.]+) dB", text)[1])


def test_the_scene_is_a_pure_function_of_time_and_seed(ctx):
    scene = Scene(ctx, 3, Look.random(3))
    first, later = (scene.read(80, 60, time, anti_aliasing="fxaa")[0] for time in (1, 2))
    assert np.array_equal(Scene(ctx, 3, Look.random(3)).read(80, 60, 1, anti_aliasing="fxaa")[0], first)
    assert not np.array_equal(first, later)


def test_the_recorder_adds_to_a_set_and_averages_the_truth(tmp_path):
    small, truth = np.zeros((2, 3, 4), np.float32), np.tile(np.uint8([[[0] * 3, [100] * 3]]), (8, 6, 1))
    assert [Recorder(tmp_path).add(small, truth) for _ in range(2)] == ["00000", "00001"]
    assert np.array_equal(read_rgb(tmp_path / "hr" / "00001.png"), np.full((4, 6, 3), 50))
    with pytest.raises(InputError, match="6x4 or a whole multiple"):
        Recorder(tmp_path).add(small, truth[:7])


def test_the_capture_command(tmp_path):
    assert rsr("capture", tmp_path, "--looks", 1, "--interfaces", 2, "--specks", 2, "--size", "64x48") == 0
    pairs = [pair for scene in find_scenes(tmp_path, PairSpec())[3:] for pair in scene()]
    assert not any(misalignment(pair.source, pair.target) for pair in pairs)
    assert {folder.name: len(list(folder.iterdir())) for folder in tmp_path.iterdir()} == dict.fromkeys(
        ("lr", "lr_aa", "hr", "depth"), 7
    )


def test_capture_names_a_file_that_is_no_font(tmp_path, capsys):
    assert "is no font" in refusal(capsys, "capture", tmp_path, "--interfaces", 1, "--fonts", __file__)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["quality", "rendersr-depth"])
def test_no_change_of_weights_in_fine_tuning_can_tint_grey(name):
    torch.manual_seed(0)
    network = GraphNetwork(load_model(name))
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    tuned = network.to_model()
    grey = torch.rand(1, 1, 16, 16).expand(-1, 3 + tuned.needs_depth, -1, -1)
    assert grey_ties(tuned) and network(grey).std(1).max() < 1e-4


@pytest.mark.parametrize("name", ["fast", "quality", "rendersr", "syenet-x2"])
def test_a_new_network_is_tied_so_that_grey_stays_grey_and_colour_still_passes(name):
    torch.manual_seed(0)
    network = build_network(name, depth=name == "quality")
    assert not grey_ties(network.to_model())
    network.keep_grey()
    for parameter in network.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)
    model = network.to_model()
    pixels = torch.rand(1, 3 + model.needs_depth, 16, 16)
    assert grey_ties(model) and network(pixels[:, :1].expand_as(pixels)).std(1).max() < 1e-4
    assert network(pixels).std(1).mean() > 1e-3
    assert torch.allclose(GraphNetwork(model)(pixels), network(pixels), atol=1e-4)


def test_misalignment_is_found(frames):
    small, truth = read_rgb(frames / "lr" / "00000.png"), read_rgb(frames / "hr" / "00000.png")
    assert misalignment(small, truth) is None
    for wrong in (np.roll(truth, 1, 0), np.roll(truth, -3, 1), truth[::-1], read_rgb(frames / "hr" / "00001.png")):
        assert misalignment(small, wrong)


def test_bad_pairs_are_named_and_skipped(frames, output, tmp_path, caplog):
    folder = shutil.copytree(frames, tmp_path / "set")
    write_picture(folder / "hr" / "00000.png", np.roll(read_rgb(folder / "hr" / "00000.png"), 2, 1))
    write_picture(folder / "hr" / "00001.png", np.zeros((9, 9, 3), np.uint8))
    assert rsr("train", folder, "--steps", 1, "-o", output) == 0
    assert re.search("00000.png: the truth is shifted", caplog.text) and re.search("00001.png is 96x64", caplog.text)


def test_fine_tuning_gains_adds_depth_and_keeps_flat_colour(frames, output, capsys):
    assert rsr("train", frames, "--from", "fast", "--depth", "--steps", 120, "-o", output) == 0
    text = capsys.readouterr().out
    assert figure(text, "after") > max(figure(text, "before") + 0.1, figure(text, "bicubic"))
    assert sorted(path.name for path in output.parent.iterdir()) == ["m.crops.png", "m.safetensors"]
    with Upscaler(output) as upscale:
        assert upscale.model.needs_depth and "half-storage" in upscale.model.precisions
        assert (upscale(np.full((9, 9, 3), 128, np.uint8), np.full((9, 9), 0.5)) == 128).all()


def test_a_run_that_only_does_harm_returns_its_start(frames, output):
    assert rsr("train", frames, "--from", "fast", "--steps", 4, "--rate", 50, "-o", output) == 0
    for trained, start in zip(load_model(output).nodes, load_model("fast").nodes, strict=True):
        assert all(levels_apart(trained.weights[key], array) < 1e-6 for key, array in start.weights.items())


def test_the_last_weights_can_be_kept_though_they_score_less(frames, output, capsys):
    assert rsr("train", frames, "--from", "fast", "--steps", 4, "--rate", 0.3, "--keep", "last", "-o", output) == 0
    assert re.search(r"-[\d.]+ over before", capsys.readouterr().out)
    trained, start = (load_model(each).nodes[0].weights["weight"] for each in (output, "fast"))
    assert levels_apart(trained, start) > 0.01


def test_ctrl_c_keeps_a_model_and_the_same_command_resumes(frames, output, monkeypatch, capsys):
    real, steps = trainer.Trainer._step, []

    def step(self, *arguments):
        steps.append(self.run.step)
        if len(steps) == 5:
            signal.raise_signal(signal.SIGINT)
        real(self, *arguments)

    monkeypatch.setattr(trainer.Trainer, "_step", step)
    command = "train", frames, "--network", "fast", "--steps", 12, "-o", output
    assert rsr(*command) == 130 and load_model(output).scale == 2
    assert "other settings" in refusal(capsys, *command, "--crop", 16)
    assert rsr(*command) == 0 and steps == list(range(12))
    assert not output.with_suffix(".safetensors.resume").exists()


def test_two_processes_train_together(frames, output, tmp_path):
    script = tmp_path / "worker.py"
    script.write_text(
        "import os, sys, torch\nfrom rsr_runtime.cli import main\nfrom rsr_runtime.training.trainer import Trainer\n"
        "real = Trainer._step\n"
        "def step(self, *arguments):\n    real(self, *arguments)\n"
        "    torch.save(self._network.state_dict(), f'rank{os.environ[\"RANK\"]}.pt')\n"
        "Trainer._step = step\nsys.exit(main())\n"
    )
    torchrun = (
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        29000 + os.getpid() % 999,
    )
    result = run(
        *torchrun, script, "train", frames, "--network", "fast", "--steps", 20, "-o", output, cwd=tmp_path, text=True
    )
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    assert result.stdout.count("20 steps") == 1 and first["parametrizations.linear.original"].any()
    assert all(torch.equal(first[key], second[key]) for key in first)


@pytest.mark.parametrize(
    "options",
    [
        "--network rendersr --width 8 --preset paper",
        "--network fast --form convrep-merged --loss outlier --teacher fast --input lr_aa --steps 200 --crop 32",
        "--network syenet-x2 --form convrep --loss outlier",
        "--network syenet-x4 --bfloat16",
        "--network syenet-isp --masked-warm-up 0.3 --loss outlier+colour",
        "--network syenet-lowlight --masked-warm-up 0.3 --form convrep-merged",
        "--network syenet-lowlight --loss log+detail --exposure-jitter 0.5",
    ],
)
def test_every_network_and_recipe_learns(options, frames, output, tmp_path, capsys):
    folder = frames if "syenet" not in options else tmp_path / "photos"
    for number, photo in enumerate(
        (sample_frame()[:64, :64], sample_frame()[40:104, 90:154], sample_frame()[:64, 130:194])
    ):
        write_picture(tmp_path / "photos" / f"{number}.png", photo)
        write_picture(tmp_path / "photos" / "high" / f"{number}.png", photo)
        write_picture(tmp_path / "photos" / "low" / f"{number}.png", photo // 8)
    assert rsr("train", folder, "--steps", 30, "--batch", 4, "--crop", 16, *options.split(), "-o", output) == 0
    assert "gained nothing" not in capsys.readouterr().out
    assert load_model(output).task == {"x2": "sr", "x4": "sr", "isp": "isp", "lowlight": "lowlight"}.get(
        options.split()[1][7:], "game"
    )


def test_a_folder_can_be_held_back_whole(frames, output, capsys):
    other = ROOT / "tests" / "stored" / "frames1"
    assert rsr("train", frames, "--from", "fast", "--hold-back", other, "--steps", 1, "-o", output) == 0
    assert "8 held-back pictures" in capsys.readouterr().out


@pytest.mark.parametrize(
    "options, message",
    [
        ("--network syenet-x2 --form convrep --batch 1", "2 or more"),
        ("--shares 1 2", "one number for each"),
        ("--reach 4", "temporal"),
        ("--shares 0", "above 0"),
        ("--exposure-jitter 1", "low-light"),
    ],
)
def test_a_recipe_that_does_not_fit_is_refused(options, message, frames, output, capsys):
    assert message in refusal(capsys, "train", frames, *options.split(), "-o", output)


def test_the_papers_schedule():
    assert [PRESETS["paper"].rate_at(step / 300_000) for step in (0, 199_999, 200_001)] == [1e-3, 1e-3, 1e-5]


def test_merged_branches_equal_their_separate_sum():
    conv, features = ConvRep(3, 4, 3, 1, bias=True, batch_norm=False), torch.tensor(noise(3, 6, 7))[None]
    branches = [torch.nn.functional.conv2d(features, c.weight, c.bias, padding="same") for c in conv._plain]
    assert torch.allclose(conv(features), conv.conv_out(torch.cat(branches, 1)), atol=1e-6)


def test_prelu_has_the_right_gradients():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in ((2, 3, 4, 5), (3,))]
    assert torch.autograd.gradcheck(prelu, inputs)
