"""Clips that the C library records."""

import ctypes
import os
import signal
import subprocess
from itertools import islice

import numpy as np
import pytest
from rsr_runtime.demo.scene import Look, Scene, Shot
from rsr_runtime.demo.scene.clips import Take, film
from sdk_tools import ARGUMENT, FILE, SAMPLE_BUNDLE, SIZE, opaque, refused, temporal_stream, texture
from support import levels_apart, noise_bytes, rsr
from temporal_support import rough_frames

from rsr_runtime import Clip, DepthConvention
from rsr_runtime.frames.camera_motion import camera_motion

RENDER, DISPLAY = (18, 26), (27, 39)


def test_rsr_check_passes_a_recorded_clip_and_rsr_train_takes_it(temporal_bundle, runner, ctx, tmp_path):
    scene, display = Scene(ctx, look=Look(texture_size=128), lively=True), (320, 180)
    filmed = list(islice(film(scene, Take(Shot(speed=3, pan=(0.008, 0.012)), display)), 10))
    truths = [opaque(scene.read(*display, moment)[0]) for moment, _ in filmed]
    calls = [
        {"frame": frame.colour, **frame.inputs, "truth": truth}
        for (_, frame), truth in zip(filmed, truths, strict=True)
    ]
    folder = tmp_path / "clips" / "é"
    for place, part in ((folder, calls[:9]), (folder.with_name("held back"), calls[1:])):
        stream = temporal_stream(part, "truth")
        runner.frames("opengl", temporal_bundle, stream, (160, 90), display, "--truth", "--record", place)
    clip = Clip(folder)
    assert len(clip) == 9 and np.array_equal(clip[8].rgb, calls[8]["frame"])
    assert np.array_equal(clip.picture("hr", 8), truths[8][..., :3])
    assert rsr("check", folder) == 0
    quick = "--steps", 1, "--batch", 2, "--crop", 16, "--from", "temporal-fast"
    assert rsr("train", folder.parent, "-o", tmp_path / "tuned.safetensors", *quick) == 0


@pytest.mark.parametrize("api", ["vulkan", "opengl-es", "d3d12"])
def test_a_clip_holds_what_was_dispatched(api, temporal_bundle, runner, tmp_path):
    matrix = np.float32([[1, 0.05, 0.4, -0.3], [-0.04, 1, 0.7, -0.55], [0, 0, 1, 0], [0.02, 0.05, 0.1, 0.9]])
    masks = {"reactive": noise_bytes(*RENDER[::-1]) // 2, "transparency": noise_bytes(*RENDER[::-1], seed=1)}
    calls = [
        call
        | masks
        | {"frame": np.float16(50 * call["frame"]), "motion": None, "reprojection": matrix}
        | {"exposure": 0.5 + number, "pre_exposure": 1.0 + number, "reset": number == 2}
        for number, call in enumerate(rough_frames(RENDER, 5))
    ]
    more = "reactive", "exposure", "transparency", "pre_exposure"
    options = "--hdr", "--depth-kind", "reversed", "--reprojection", *(f"--{name.replace('_', '-')}" for name in more)
    stream = temporal_stream(calls, *more)
    runner.frames(
        api, temporal_bundle, stream, RENDER, DISPLAY, *options, "--record", tmp_path / "clip", dtype=np.float16
    )
    clip = Clip(tmp_path / "clip")
    assert (clip.hdr, clip.display_size, clip.depth_convention.kind) == (True, DISPLAY, "reversed")
    for frame, call in zip(clip, calls, strict=True):
        assert np.array_equal(frame.rgb, call["frame"]) and np.array_equal(frame.depth, call["depth"])
        assert (frame.exposure, frame.pre_exposure) == (call["exposure"], call["pre_exposure"])
        assert frame.jitter == pytest.approx(call["jitter"]) and (frame.reset == call["reset"] or call is calls[0])
        expected = camera_motion(call["depth"], call["jitter"], matrix, DepthConvention("reversed", zero_to_one=True))
        assert levels_apart(frame.motion, expected) < 1e-3
        assert levels_apart(255 * frame.reactive, np.maximum(masks["reactive"], masks["transparency"] / 4)) < 0.01


def test_sizes_may_change_and_a_fault_never_fails_a_dispatch(temporal_bundle, library, ctx, tmp_path):
    context = library.create(
        temporal_bundle.read_bytes(), RENDER, DISPLAY, options={"jittered_motion": True}, unused_features=1
    )

    def dispatch(size, **frame):
        textures = {"colour": noise_bytes(*size[::-1], 4), "depth": np.zeros(size[::-1], np.float32)}
        textures["motion_vectors"] = np.ones((*size[::-1], 2), np.float32)
        textures = {name: texture(ctx, each) for name, each in textures.items()} | {"output": ctx.texture(DISPLAY, 4)}
        library.dispatch(context, textures, render_size=size, motion_vector_scale=(2, 3), **frame)

    def start(folder, context=context):
        library.call("start_recording", context, bytes(folder), ctypes.c_uint32(5))

    (tmp_path / "taken.txt").touch()
    with refused(FILE, "new or empty"):
        start(tmp_path)
    start(tmp_path / "clip")
    with refused(ARGUMENT, "finish that first"):
        start(tmp_path / "other")
    dispatch(RENDER)
    dispatch((12, 20), jitter_offset=(0.25, 0.5))
    assert library.c.rsr_frames_to_record(context) == 3 and len(Clip(tmp_path / "clip")) == 1, "as if it were killed"
    dispatch(RENDER, output_size=RENDER)
    assert library.c.rsr_frames_to_record(context) == 0
    with refused(SIZE, "the output's size changed"):
        library.call("finish_recording", context)
    first, second = Clip(tmp_path / "clip")
    assert (first.size, second.size, second.jitter) == (RENDER, (12, 20), (0.25, -0.5))
    assert np.allclose(first.motion, (2, -3)) and np.allclose(second.motion, (2.25, -3.5))
    library.c.rsr_destroy(context)

    old = library.create(SAMPLE_BUNDLE.read_bytes(), (8, 8), (16, 16), unused_features=3)
    with refused(ARGUMENT, "format 2 or later"):
        start(tmp_path / "old", old)
    library.c.rsr_destroy(old)


def test_a_full_disk_lists_no_cut_off_frame(temporal_bundle, sdk_build, tmp_path):
    resource = pytest.importorskip("resource")

    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))  # colour and depth fit, and motion does not

    command = sdk_build / "rsr-run", "opengl", temporal_bundle, "18x26", "--noise", "3", "--record", tmp_path / "clip"
    environment = os.environ | {"MESA_SHADER_CACHE_DISABLE": "true"}
    result = subprocess.run(command, capture_output=True, text=True, preexec_fn=little_room, env=environment)
    assert result.returncode == 1 and "motion/0000.npy; is the disk full?" in result.stderr
    assert not (tmp_path / "clip" / "clip.json").exists()
