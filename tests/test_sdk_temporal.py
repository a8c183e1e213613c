"""Temporal models in the C library, against the Python engine."""

import ctypes
import io
from functools import cache

import numpy as np
import pytest
from sdk_tools import (
    ARGUMENT,
    SIZE,
    STRESS_FRAMES,
    Reprojection,
    exported,
    opaque,
    page_block,
    read,
    refused,
    run_checked,
    run_frames,
    texture,
)
from support import RandomGraph, levels_apart, noise_bytes
from temporal_support import rough_frames

from rsr_runtime import DepthConvention, Upscaler
from rsr_runtime.data.clips import ClipFrame
from rsr_runtime.model import Model

RENDER, DISPLAY = (18, 26), (27, 39)
MATRIX = np.float32([[1, 0.05, 0.4, -0.3], [-0.04, 1, 0.7, -0.55], [0, 0, 1, 0], [0.02, 0.05, 0.1, 0.9]])
SHARPENING, REACTIVE = 1, 16


@cache
def model():
    graph = RandomGraph()
    graph.conv("hidden", "features", 36, 4, 1, "relu", gain=0.5)
    graph.conv("controls", "hidden", 4, 21, 3, gain=0.7)
    return Model(("features",), graph.nodes, border="zero", task="temporal")


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("temporal"), model())


def calls(size=RENDER, count=5):
    """The first does not ask for a reset, and the fourth does."""
    return [
        call | {"frame": np.uint8(255 * call["frame"]), "reset": number == 3}
        for number, call in enumerate(rough_frames(size, count))
    ]


def engine(calls, **options):
    with Upscaler(model(), output_size=DISPLAY, **options) as upscale:
        return [upscale(**call) for call in calls]


@pytest.mark.parametrize("api, options", [("vulkan", ["--half"]), ("opengl-es", [])])
def test_a_clip_plays_as_the_page_says(api, options, bundle, sdk_build):
    exec(page_block("python"), page := {})
    clip = [
        ClipFrame(*(call[key] for key in ("frame", "depth", "motion", "jitter", "reset")), None) for call in calls()
    ]
    page["play"](clip, pipe := io.BytesIO())
    pictures = run_frames(sdk_build / "rsr-run", api, bundle, pipe.getvalue(), RENDER, DISPLAY, *options)
    assert levels_apart(pictures[..., :3], np.array(engine(calls()))) <= 2


@pytest.mark.parametrize("api", ["vulkan", "opengl"])
def test_a_reprojection_a_mask_and_sharpening(api, bundle, sdk_build):
    more = {"motion": None, "reprojection": MATRIX, "reactive": noise_bytes(*RENDER[::-1]) // 3}
    frames = [call | more for call in calls()]
    stream = b"".join(
        part.tobytes()
        for call in frames
        for part in (
            np.float32([*call["jitter"], call["reset"]]),
            opaque(call["frame"]),
            call["depth"],
            MATRIX,
            call["reactive"],
        )
    )
    options = "--reprojection", "--reactive", "--sharpness", 0.5
    pictures = run_frames(sdk_build / "rsr-run", api, bundle, stream, RENDER, DISPLAY, *options)
    expected = engine(frames, sharpness=0.5, depth_convention=DepthConvention(zero_to_one=True))
    assert levels_apart(pictures[..., :3], np.array(expected)) <= 2


def test_history_outlives_a_new_render_size_and_a_refusal_but_not_a_new_output_size(bundle, library, ctx):
    context = library.create(
        bundle.read_bytes(), RENDER, DISPLAY, unused_features=SHARPENING | REACTIVE, scratch_limit=1
    )
    camera = ctypes.pointer(Reprojection(tuple(MATRIX.T.ravel())))
    output = ctx.texture(DISPLAY, 4)
    script = [(RENDER, DISPLAY, False), ((12, 20), DISPLAY, False), (RENDER, DISPLAY, True), (RENDER, (22, 30), False)]
    with Upscaler(model()) as upscale:
        for size, output_size, by_camera in script:
            (call,) = calls(size, 1)
            textures = {"colour": call["frame"], "depth": call["depth"], "motion_vectors": call["motion"] / (4, -8)}
            textures = {
                name: texture(ctx, np.float32(each) if name != "colour" else each) for name, each in textures.items()
            }
            textures["output"] = output
            frame = {"render_size": size, "output_size": output_size, "motion_vector_scale": (4, 8)}
            with refused(ARGUMENT, "beyond a pixel"):
                library.dispatch(context, textures, **frame, jitter_offset=(3, 0))
            with refused(ARGUMENT, "motion_vectors or a reprojection"):
                library.dispatch(context, textures, **frame, reprojection=camera)
            with refused(ARGUMENT, "needs depth"):
                library.dispatch(context, textures | {"depth": 0}, **frame)
            with refused(SIZE, "differs in size"):
                library.dispatch(context, textures | {"motion_vectors": ctx.texture(DISPLAY, 2, dtype="f2")}, **frame)
            if by_camera:
                textures["motion_vectors"], frame["reprojection"] = 0, camera
                call |= {"motion": None, "reprojection": MATRIX}
            library.dispatch(context, textures, **frame, jitter_offset=(call["jitter"][0], -call["jitter"][1]))
            picture = read(output)[-output_size[1] :, : output_size[0], :3]
            assert levels_apart(picture, upscale(**call, output_size=output_size)) <= 1
    library.c.rsr_destroy(context)


def test_frames_in_flight_leak_nothing_and_take_turns_at_the_history(bundle, sanitised_build, tmp_path):
    result = run_checked(tmp_path, sanitised_build / "rsr-stress", "vulkan", bundle, STRESS_FRAMES, STRESS_FRAMES // 20)
    assert result.stdout.decode() == f"{STRESS_FRAMES} frames\n"
