"""Temporal models on clips: `rsr upscale`, `rsr evaluate` and the headless viewer."""

import argparse
import json
import subprocess
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from rsr_runtime.demo.scene import Look, Scene, Shot
from rsr_runtime.demo.scene.clips import Take, record_clip
from support import RSR, refusal, rsr

from rsr_runtime import Clip, ClipRecorder, DepthConvention, Upscaler, jitter_offset, reprojection_matrix
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.cli import options
from rsr_runtime.data.images import read_colour, read_picture, read_rgb, write_picture
from rsr_runtime.quality.metrics import psnr

DISPLAY, FRAMES = (240, 136), 12
TAKE = Take(Shot(speed=2, frozen=True), DISPLAY)


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A clip in which only the camera moves, and each frame's reprojection matrix."""
    ctx, folder = headless_context(), tmp_path_factory.mktemp("clips") / "walk"
    with closing(Scene(ctx, look=Look(texture_size=128), lively=True)) as scene:
        record_clip(folder, scene, TAKE, FRAMES, 2, 2, True)
        cameras = [scene.view_projection(TAKE.settings[0], TAKE.shot.moment(n, scene.look)) for n in range(-1, FRAMES)]
    ctx.release()
    return Clip(folder), list(map(reprojection_matrix, cameras[1:], cameras))


def upscaled(clip, model="temporal-balanced", **options):
    with Upscaler(model, output_size=DISPLAY, **options) as upscale:
        return [upscale(frame.colour, **frame.inputs) for frame in clip]


def test_reprojection_is_as_good_as_true_vectors(walk):
    clip, matrices = walk
    with Upscaler("temporal-balanced", output_size=DISPLAY) as upscale:
        for frame, matrix in zip(clip, matrices, strict=True):
            picture = upscale(frame.colour, frame.depth, jitter=frame.jitter, reprojection=matrix)
    truth = clip.picture("hr", -1)
    assert psnr(picture, truth) == pytest.approx(psnr(upscaled(clip)[-1], truth), abs=0.1)


def test_upscale_plays_a_clip_through_one_history(walk, tmp_path, capsys):
    clip, _ = walk
    assert rsr("upscale", clip.folder, "-o", tmp_path) == 0
    assert np.array_equal([read_rgb(path) for path in sorted(tmp_path.iterdir())], upscaled(clip))
    assert "never overwritten" in refusal(capsys, "upscale", clip.folder, "-o", clip.folder / "hr")
    assert "must be a folder" in refusal(capsys, "upscale", clip.folder, "-o", tmp_path / "one.png")
    assert "give it a clip" in refusal(capsys, "upscale", clip.folder / "lr", "-o", tmp_path, "-m", "temporal-fast")


def test_a_clip_brings_its_own_hdr_and_depth_convention(walk, tmp_path):
    settings = {"hdr": True, "depth_convention": DepthConvention("reversed")}
    recorder = ClipRecorder(tmp_path / "clip", DISPLAY, **settings)
    for frame in islice(walk[0], 3):
        recorder.add((frame.colour / 25) ** 2, **frame.inputs | {"depth": 1 - frame.depth})
    assert rsr("upscale", tmp_path / "clip", "-o", tmp_path / "out") == 0
    picture = read_colour(tmp_path / "out" / "0002.exr")
    assert picture.max() > 50 and np.array_equal(picture, upscaled(Clip(tmp_path / "clip"), **settings)[2])


def test_evaluate_starts_each_clip_afresh(walk, capsys):
    clip, _ = walk
    assert rsr("evaluate", clip.folder, clip.folder, "-m", "temporal-fast", "-m", "balanced", "--json") == 0
    result, inner = json.loads(capsys.readouterr().out), np.s_[4:-4, 4:-4]
    expected = psnr(upscaled(clip, "temporal-fast")[-1][inner], clip.picture("hr", -1)[inner])
    assert [frame["model"]["psnr"] for frame in result["frames"]][1::2] == [expected] * 2
    temporal, single = result["methods"]["temporal-fast"], result["methods"]["balanced"]
    assert temporal["psnr"] > single["psnr"] and temporal["flicker"] < single["flicker"]
    assert "needs clips" in refusal(capsys, "evaluate", clip.folder / "lr", "-m", "temporal-fast")


def test_the_headless_viewer_fails_on_a_file_that_it_cannot_read(tmp_path):
    (tmp_path / "a.png").write_text("not a picture")
    command = [*RSR, "view", tmp_path / "a.png", "--headless", "--screenshot", tmp_path / "out.png"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and "cannot read" in result.stderr and not (tmp_path / "out.png").exists()


def still_clip(folder, colour, **options):
    """`colour` is given the x and y that each pixel samples."""
    recorder = ClipRecorder(folder, (48, 48), **options)
    for number in range(4):
        jitter = jitter_offset(number, (24, 24), (48, 48))
        y, x = np.mgrid[:24, :24] + 0.5
        recorder.add(colour(x - jitter[0], y - jitter[1]), x / 24, motion=np.zeros((48, 48, 2)), jitter=jitter)
    return folder


def waves(x, y):
    return np.dstack([0.5 + 0.4 * np.sin(x * 0.7) * np.sin(y * 0.6)] * 4)


@pytest.mark.parametrize("white, dtype", [(255, np.uint8), (65535, np.uint16), (4, np.float32)])
def test_a_single_frame_model_keeps_a_clip_still_with_its_bits_and_alpha(white, dtype, tmp_path):
    clip = still_clip(tmp_path / "clip", lambda x, y: (white * waves(x, y)).astype(dtype), hdr=dtype == np.float32)
    assert rsr("upscale", clip, "-m", "fast", "-o", tmp_path / "out") == 0
    pictures = np.array([read_picture(path).pixels for path in sorted((tmp_path / "out").iterdir())])
    assert (pictures.dtype, pictures.shape) == (dtype, (4, 48, 48, 4))
    assert np.diff(pictures[:, 3:-3, 3:-3] / white, axis=0).std() < 0.015, "the jitter alone makes it 0.06"


def test_a_clip_among_stills_is_left_alone(tmp_path, capsys):
    still_clip(tmp_path / "in" / "level" / "clip", waves)
    assert "is a clip" in refusal(capsys, "upscale", tmp_path / "in", "-r", "-o", tmp_path / "out")
    assert "is a clip" in refusal(capsys, "upscale", tmp_path / "in/level/*", "-r", "-o", tmp_path / "out")
    write_picture(tmp_path / "in" / "a.png", np.zeros((4, 4, 3), np.uint8))
    assert rsr("upscale", tmp_path / "in", "-r", "-o", tmp_path / "out") == 0 and "1 clip" in capsys.readouterr().out
    assert [path.name for path in (tmp_path / "out").rglob("*")] == ["a.png"]


def test_a_depth_option_changes_only_its_own_part_of_a_clips_convention():
    options.add_depth_options(parser := argparse.ArgumentParser())
    recorded = DepthConvention("reversed", 0.5, infinite_far=True, low_24_bits=True, zero_to_one=True)
    for words, change in (("--far 9", {"far": 9}), ("--depth-kind linear", {"kind": "linear"}), ("", {})):
        assert options.depth_convention(parser.parse_args(words.split()), recorded) == replace(recorded, **change)
