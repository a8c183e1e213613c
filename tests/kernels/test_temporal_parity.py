"""The temporal kernels against PyTorch, on random weights that name every feature and control."""

from itertools import islice

import numpy as np
import pytest
from manifest_host import ManifestHost
from support import levels_apart, limited, noise, rsr, shared
from temporal_support import TOLERANCE, last_picture, played, random_temporal_model, rough_frames

from rsr_runtime import Clip, Upscaler
from rsr_runtime.backends.opencl.devices import Device, choose_device
from rsr_runtime.model import load_model, write_model
from rsr_runtime.plan import Variant
from rsr_runtime.runtime.tolerance import HISTORY, Tolerance, compare
from rsr_runtime.training.temporal.player import Player

FUSED = [("opencl", "rows"), ("opencl", "tiles"), ("glsl", "tiles")]
SIZES = [
    ((1, 1), (1, 1)),
    ((1, 4), (3, 9)),
    ((33, 17), (33, 17)),
    ((31, 20), (47, 58)),
    ((140, 75), (281, 150)),  # several tiles, strips and jobs
]


def upscaler(kind, backend, shape, **options):
    if shape == "rows" and choose_device().kind != "CPU":
        pytest.skip("row kernels need a CPU device")
    plan = "layered" if shape == "layered" else "fused"
    return Upscaler(random_temporal_model(kind), backend=backend, variant=Variant(shape), plan=plan, **options)


def assert_matches(picture, expected, tolerance=HISTORY):
    """By default within half a level everywhere, and a twentieth of one in the root mean square."""
    check = compare(picture, expected, tolerance)
    assert check.passed, f"{picture.shape}: {check}"


def shown(light):
    return light / (1 + light)


@pytest.mark.parametrize(
    "kind, backend, shape",
    [(kind, *engine) for kind in ("chain", "graph") for engine in FUSED]
    + [("graph", "opencl", "layered"), ("chain", "glsl", "layered")],
)
def test_every_ratio_and_odd_sizes_match(kind, backend, shape):
    with upscaler(kind, backend, shape) as upscale:
        for size, display in SIZES:
            calls = rough_frames(size)
            expected, player = played(upscale.model, display, calls)
            assert size[0] < 9 or np.mean((expected > 0) & (expected < 1)) > 0.7, "clamping would hide errors"
            out = np.full(expected.shape, np.nan, np.float32)
            assert_matches(last_picture(upscale, calls, output_size=display, out=out), expected)
            assert levels_apart(upscale.history_kept(), player.kept) < 2 * TOLERANCE


@pytest.mark.parametrize("width", [4, 16])
def test_row_kernels_match_at_other_vector_widths(width):
    calls = rough_frames((150, 20))
    with limited(upscaler("chain", "opencl", "rows"), vector_width=width) as upscale:
        assert_matches(last_picture(upscale, calls, output_size=(301, 33)), played(upscale.model, (301, 33), calls)[0])


@pytest.mark.parametrize("backend, shape", [FUSED[0], FUSED[2]])
def test_the_render_size_may_change_every_frame_and_pass_the_displays(backend, shape):
    calls = [rough_frames(size, 1)[0] for size in [(20, 12), (41, 25), (14, 9), (70, 31), (27, 90), (27, 17)]]
    with upscaler("chain", backend, shape, output_size=(41, 25)) as upscale:
        for end in (4, 5, 6):
            assert_matches(last_picture(upscale, calls[:end]), played(upscale.model, (41, 25), calls[:end])[0])


@pytest.mark.parametrize(
    "backend, shape, alpha", [(*FUSED[0], "premultiplied"), (*FUSED[1], "straight"), (*FUSED[2], "independent")]
)
def test_hdr_with_alpha_a_mask_and_sharpening_that_stays_out_of_the_history(backend, shape, alpha):
    def covered(pixels):
        return (
            pixels * np.dstack([*[pixels[..., 3]] * 3, np.ones_like(pixels[..., 3])]) if alpha == "straight" else pixels
        )

    calls = [
        call
        | {"frame": np.dstack([number * 30 * call["frame"] ** 6, 0.2 + 0.8 * noise(20, 31, 1, number)])}
        | {"reactive": noise(20, 31, 1, -number % 9)[..., 0] ** 4, "pre_exposure": number / 2}
        for number, call in enumerate(rough_frames((31, 20)), 1)
    ]
    mixed = [call | {"frame": covered(call["frame"])} for call in calls]
    expected, _ = played(random_temporal_model(), (47, 39), mixed, hdr=True, sharpness=0.6)
    with upscaler("chain", backend, shape, hdr=True, alpha=alpha, sharpness=0.6, output_size=(47, 39)) as upscale:
        # llvmpipe rounds what it filters from the hidden bytes to bytes again, and sharpening magnifies that.
        tolerance = Tolerance(2, 0.1) if backend == "glsl" else HISTORY
        assert_matches(shown(covered(last_picture(upscale, calls))), shown(expected), tolerance)


@pytest.mark.parametrize("backend", ["opencl", "glsl"])
def test_a_graph_goes_in_bands_within_the_least_limits(backend, monkeypatch):
    calls = rough_frames((21, 75))
    least = {"buffer_limit": 100_000, "step_outputs": 4, "group_size": 128, "shared_memory": 16384}
    with limited(upscaler("graph", backend, "tiles", output_size=(33, 117)), **least) as upscale:
        monkeypatch.setattr(Device, "kind", "discrete GPU")  # so that frames are copied, a band at a time
        assert_matches(last_picture(upscale, calls), played(upscale.model, (33, 117), calls)[0])
        assert len(upscale._lane.pipeline.schedule.bands) > 2


def test_weights_too_many_for_a_uniform_block_as_floats_go_as_halves(backend):
    calls = rough_frames((31, 20))
    with limited(upscaler("chain", backend, "tiles", output_size=(47, 39)), constant_memory=3000) as upscale:
        assert_matches(last_picture(upscale, calls), played(upscale.model, (47, 39), calls)[0])
        (step,) = upscale._lane.pipeline.schedule.plan.steps
        assert (step.reads[-1].kind, step.reads[-1].format) == ("uniform", "FLOAT16")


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
    write_model(random_temporal_model("graph"), tmp_path / "m.safetensors")
    assert rsr("export", tmp_path / "m.safetensors", "--to", "glsl", "-o", tmp_path / "shaders") == 0
    calls, host = rough_frames((21, 75)), ManifestHost(ctx, tmp_path / "shaders", (21, 75), (33, 117), 40_000)
    for call in calls:
        constants = dict(zip(("jitter_x", "jitter_y"), call["jitter"], strict=True))
        picture = host.run(call | {"source": call["frame"]}, reset=call is calls[0], **constants)
    assert len(host.bands) > 1
    assert levels_apart(picture[..., :3], 255 * played(random_temporal_model("graph"), (33, 117), calls)[0]) < 1
