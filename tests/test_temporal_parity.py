"""The temporal kernels against PyTorch."""

from itertools import islice

import numpy as np
import pytest
import torch
from manifest_host import ManifestHost
from support import levels_apart, limited, noise, rsr, shared
from temporal_support import TOLERANCE, last_picture, played, random_temporal_model, rough_frames
from test_parity import ENGINES, upscaler

from rsr_runtime import Clip, Upscaler
from rsr_runtime.backends.opencl.devices import Device
from rsr_runtime.model import load_model, write_model
from rsr_runtime.training.reference import sharpen
from rsr_runtime.training.temporal.player import Player

SIZES = [
    ((1, 1), (1, 1)),
    ((1, 4), (3, 9)),
    ((33, 17), (33, 17)),
    ((31, 20), (47, 58)),
    ((140, 75), (281, 150)),  # several tiles, strips and jobs
]


@pytest.mark.parametrize("backend, shape", ENGINES)
def test_every_ratio_and_odd_sizes_match(backend, shape):
    with upscaler(random_temporal_model(), backend, shape) as upscale:
        for size, display in SIZES:
            calls = rough_frames(size)
            expected, player = played(upscale.model, display, calls)
            assert size[0] < 9 or np.mean((expected > 0) & (expected < 1)) > 0.7, "clamping would hide errors"
            out = np.full(expected.shape, np.nan, np.float32)
            assert levels_apart(last_picture(upscale, calls, output_size=display, out=out), expected) < TOLERANCE, size
            assert levels_apart(upscale.history_kept(), player.kept) < 2 * TOLERANCE


@pytest.mark.parametrize("width", [4, 16])
def test_row_kernels_match_at_other_vector_widths(width):
    calls = rough_frames((150, 20))
    with limited(upscaler(random_temporal_model(), "opencl", "rows"), vector_width=width) as upscale:
        expected, _ = played(upscale.model, (301, 33), calls)
        assert levels_apart(last_picture(upscale, calls, output_size=(301, 33)), expected) < TOLERANCE


def test_the_render_size_may_change_every_frame_and_pass_the_displays(backend):
    calls = [rough_frames(size, 1)[0] for size in [(20, 12), (41, 25), (14, 9), (70, 31), (27, 90), (27, 17)]]
    with Upscaler(random_temporal_model(), backend=backend, output_size=(41, 25)) as upscale:
        for end in (4, 5, 6):
            expected, _ = played(upscale.model, (41, 25), calls[:end])
            assert levels_apart(last_picture(upscale, calls[:end]), expected) < TOLERANCE


@pytest.mark.parametrize("backend, shape", [("opencl", "rows"), ("opencl", "tiles"), ("glsl", "tiles")])
def test_bands_a_mask_and_sharpening_that_stays_out_of_the_history(backend, shape, monkeypatch):
    calls = [call | {"reactive": noise(75, 21, 1)[..., 0] ** 4} for call in rough_frames((21, 75))]
    expected, _ = played(random_temporal_model(), (33, 117), calls)
    expected = sharpen(torch.from_numpy(expected).permute(2, 0, 1)[None], 0.6)[0].permute(1, 2, 0).numpy()
    engine = upscaler(random_temporal_model(), backend, shape, sharpness=0.6, output_size=(33, 117))
    with limited(engine, buffer_limit=20_000) as upscale:
        monkeypatch.setattr(Device, "kind", "discrete GPU")  # so that frames are copied, a band at a time
        assert levels_apart(last_picture(upscale, calls), expected) < 4 * TOLERANCE
        assert len(upscale._pipeline.schedule.bands) > 2


@pytest.mark.parametrize("name", ["temporal-fast", "temporal-balanced"])
def test_shipped_models_stay_within_two_levels_over_a_whole_clip(name, backend):
    clip, crop = Clip(shared("data", "clips", "openarena-explosion")), np.s_[60:120, 110:210]
    player = Player(load_model(name), (200, 120))
    with Upscaler(name, backend=backend) as fused, Upscaler(name, backend=backend, plan="layered") as layered:
        for frame in islice(clip, len(clip)):
            colour, depth, motion = frame.colour[crop], frame.depth[crop], frame.motion[crop]
            expected = 255 * player(colour, depth / 65535, motion, frame.jitter)
            for upscale in (fused, layered):
                assert levels_apart(upscale(colour, depth, motion=motion, jitter=frame.jitter), np.rint(expected)) <= 2


def test_an_export_runs_from_its_manifest_alone(ctx, tmp_path):
    write_model(random_temporal_model(), tmp_path / "m.safetensors")
    assert rsr("export", tmp_path / "m.safetensors", "--to", "glsl", "-o", tmp_path / "shaders") == 0
    calls, host = rough_frames((21, 75)), ManifestHost(ctx, tmp_path / "shaders", (21, 75), (33, 117), 40_000)
    for call in calls:
        constants = dict(zip(("jitter_x", "jitter_y"), call["jitter"], strict=True))
        picture = host.run(call | {"source": call["frame"]}, reset=call is calls[0], **constants)
    assert len(host.bands) > 1
    assert levels_apart(picture[..., :3], 255 * played(random_temporal_model(), (33, 117), calls)[0]) < 1
