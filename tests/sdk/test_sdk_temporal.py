"""Temporal models in the C library, against the Python engine."""

import ctypes
import dataclasses
import io

import numpy as np
import pytest
from sdk_builds import build, once
from sdk_tools import (
    APIS,
    ARGUMENT,
    SDK,
    SIZE,
    STRESS_FRAMES,
    MaskSettings,
    Reprojection,
    exported,
    opaque,
    page_block,
    read,
    refused,
    run_checked,
    temporal_model,
    temporal_stream,
    texture,
)
from support import ROOT, levels_apart, need, noise_bytes
from temporal_support import random_temporal_model, rough_frames

from rsr_runtime import Clip, DepthConvention, Upscaler, jitter_offset
from rsr_runtime.frames.colour import tone_map

RENDER, DISPLAY = (18, 26), (27, 39)
MATRIX = np.float32([[1, 0.05, 0.4, -0.3], [-0.04, 1, 0.7, -0.55], [0, 0, 1, 0], [0.02, 0.05, 0.1, 0.9]])
STORED = ROOT / "tests" / "stored" / "temporal2"
SHARPENING, REACTIVE = 1, 16
HDR_OPTIONS = "--hdr", "--depth-kind", "reversed"


def calls(size=RENDER, count=5):
    """The first does not ask for a reset, and the fourth does."""
    return [
        call | {"frame": np.uint8(255 * call["frame"]), "reset": number == 3}
        for number, call in enumerate(rough_frames(size, count))
    ]


def hdr_calls(size=RENDER):
    return [
        call | {"frame": np.float16(gain * 9 * call["frame"] ** 4), "depth": 1 - call["depth"], "pre_exposure": gain}
        for call, gain in zip(rough_frames(size, 5), (1.0, 1.0, 4.0, 0.5, 2.0), strict=True)
    ]


def engine(calls, model=None, display=DISPLAY, **options):
    with Upscaler(model or temporal_model(), output_size=display, **options) as upscale:
        return np.array([upscale(**call) for call in calls])


def hdr_levels_apart(pictures, expected):
    return levels_apart(*(tone_map(np.float32(each[..., :3])) for each in (pictures, expected)))


@pytest.mark.parametrize("api", APIS)
def test_one_bundle_runs_8_bits_with_standard_depth(api, temporal_bundle, runner):
    pictures = runner.frames(api, temporal_bundle, temporal_stream(calls()), RENDER, DISPLAY)
    assert levels_apart(pictures[..., :3], engine(calls())) <= 2
    assert runner.precision == ("half" if api == "vulkan" else "float")


@pytest.mark.parametrize("api", APIS)
def test_one_bundle_runs_hdr_with_reversed_infinite_depth_and_pre_exposure(api, temporal_bundle, runner):
    stream, planes = temporal_stream(hdr_calls(), "pre_exposure"), ("--infinite-far", "--near", 1, "--far", 40)
    options = *HDR_OPTIONS, *planes, "--pre-exposure"
    pictures = runner.frames(api, temporal_bundle, stream, RENDER, DISPLAY, *options, dtype=np.float16)
    expected = engine(hdr_calls(), hdr=True, depth_convention=DepthConvention("reversed", 1, 40, infinite_far=True))
    assert hdr_levels_apart(pictures, expected) <= 2 and pictures.max() > 4


@pytest.mark.parametrize("api", ["opengl", "d3d12"])
def test_an_exposure_image_and_jittered_vectors_of_the_displays_size(api, temporal_bundle, runner):
    large = [call["motion"] for call in rough_frames(DISPLAY, 5)]
    frames = [call | {"motion": each, "exposure": 0.1} for call, each in zip(hdr_calls(), large, strict=True)]
    options = *HDR_OPTIONS, "--display-motion", "--jittered-motion", "--exposure", "--pre-exposure", "--sharpness", 0.4
    stream = temporal_stream(frames, "exposure", "pre_exposure")
    pictures = runner.frames(api, temporal_bundle, stream, RENDER, DISPLAY, *options, dtype=np.float16)
    options = {"hdr": True, "jittered_motion": True, "sharpness": 0.4, "depth_convention": DepthConvention("reversed")}
    assert hdr_levels_apart(pictures, engine(frames, **options)) <= 2
    assert hdr_levels_apart(pictures, engine([call | {"exposure": None} for call in frames], **options)) > 4


@pytest.mark.parametrize("api", APIS)
def test_a_reprojection_a_made_mask_transparency_and_sharpening(api, temporal_bundle, runner):
    transparency, frames, streamed = noise_bytes(*RENDER[::-1]), [], []
    for call in calls():
        before = call["frame"] - noise_bytes(*RENDER[::-1], 3, seed=1) // 6
        mask = np.minimum(2 * (call["frame"] - before).max(axis=2), 230) / 255
        call |= {"motion": None, "reprojection": MATRIX}
        frames.append(call | {"reactive": np.float32(np.maximum(mask, transparency / 255 / 4))})
        streamed.append(call | {"transparency": transparency, "opaque": opaque(before)})
    options = "--reprojection", "--transparency", "--opaque", "--mask-scale", 2, "--sharpness", 0.5
    stream = temporal_stream(streamed, "transparency", "opaque")
    pictures = runner.frames(api, temporal_bundle, stream, RENDER, DISPLAY, *options)
    expected = engine(frames, sharpness=0.5, depth_convention=DepthConvention(zero_to_one=True))
    assert levels_apart(pictures[..., :3], expected) <= 2


def test_a_mask_of_hdr_with_a_threshold(temporal_bundle, library, ctx):
    options = {"hdr": True, "output_format": 1}
    context = library.create(temporal_bundle.read_bytes(), (4, 1), (8, 2), options=options, unused_features=SHARPENING)
    before = texture(ctx, np.float32([[[1, 1, 1], [1, 1, 1], [99, 99, 99], [0, 0, 0]]]))
    after = texture(ctx, np.float32([[[1, 1, 1], [1, 3, 1], [199, 99, 99], [np.nan, 0, np.inf]]]))
    mask = ctx.texture((4, 1), 1)

    def made(mask=mask, **settings):
        library.call(
            "make_mask_opengl", context, before.glo, after.glo, mask.glo, ctypes.byref(MaskSettings((4, 1), **settings))
        )
        return np.frombuffer(mask.read(), np.uint8) / 255

    np.testing.assert_allclose(made(), [0, 0.25, 0.005, 0.9], atol=0.003)
    np.testing.assert_allclose(made(threshold=0.2, most=0.6), [0, 0.6, 0, 0.6], atol=0.003)
    with refused(ARGUMENT, "writes R8"):
        made(ctx.texture((4, 1), 4))
    library.c.rsr_destroy(context)


def test_history_outlives_a_new_render_size_and_a_refusal_but_not_a_new_output_size(temporal_bundle, library, ctx):
    context = library.create(temporal_bundle.read_bytes(), RENDER, DISPLAY, unused_features=SHARPENING | REACTIVE)
    camera = ctypes.pointer(Reprojection(tuple(MATRIX.T.ravel())))
    output = ctx.texture(DISPLAY, 4)
    script = [(RENDER, DISPLAY, False), ((12, 20), DISPLAY, False), (RENDER, DISPLAY, True)]
    with Upscaler(temporal_model()) as upscale:
        for size, output_size, by_camera in script + 3 * [(RENDER, (22, 30), False)]:
            (call,) = calls(size, 1)
            textures = {"colour": call["frame"], "depth": call["depth"], "motion_vectors": call["motion"] / (4, -8)}
            textures = {
                name: texture(ctx, np.float32(each) if name != "colour" else each) for name, each in textures.items()
            }
            textures["output"] = output
            frame = {"render_size": size, "output_size": output_size, "motion_vector_scale": (4, 8)}
            with refused(ARGUMENT, "beyond a pixel"):
                library.dispatch(context, textures, **frame, jitter_offset=(3, 0))
            with refused(ARGUMENT, "pre_exposure is -1"):
                library.dispatch(context, textures, **frame, pre_exposure=-1)
            with refused(ARGUMENT, "motion_vectors or a reprojection"):
                library.dispatch(context, textures, **frame, reprojection=camera)
            with refused(ARGUMENT, "needs depth"):
                library.dispatch(context, textures | {"depth": 0}, **frame)
            with refused(ARGUMENT, "unused_features"):
                library.dispatch(context, textures | {"transparency": textures["depth"]}, **frame)
            with refused(SIZE, "differs in size.*display_size_motion"):
                library.dispatch(context, textures | {"motion_vectors": ctx.texture(DISPLAY, 2, dtype="f2")}, **frame)
            if by_camera:
                textures["motion_vectors"], frame["reprojection"] = 0, camera
                call |= {"motion": None, "reprojection": MATRIX}
            library.dispatch(context, textures, **frame, jitter_offset=(call["jitter"][0], -call["jitter"][1]))
            picture = read(output)[-output_size[1] :, : output_size[0], :3]
            assert levels_apart(picture, upscale(**call, output_size=output_size)) <= 1
    library.c.rsr_destroy(context)


def test_a_network_with_neighbours_runs_within_the_least_limits(runner, tmp_path):
    model = random_temporal_model("graph")
    bundle = exported(tmp_path, model, "--api", "opengl-es")
    pictures = runner.frames("opengl-es", bundle, temporal_stream(calls()), RENDER, DISPLAY)
    assert levels_apart(pictures[..., :3], engine(calls(), model)) <= 2


@pytest.mark.parametrize("name", ["temporal-fast", "temporal-balanced"])
def test_a_shipped_model_is_small_and_plays_a_clip_as_the_page_says(name, runner, tmp_path):
    exec(page_block("python"), page := {})
    clip, bundle = Clip(STORED / "clips" / "village-0004"), exported(tmp_path, name)
    page["play"](clip, pipe := io.BytesIO())
    pictures = runner.frames("vulkan", bundle, pipe.getvalue(), (40, 24), (80, 48), "--least-limits")
    expected = engine([{"frame": frame.colour, **frame.inputs} for frame in clip], name, (80, 48))
    assert levels_apart(pictures[..., :3], expected) <= 2
    assert bundle.stat().st_size < 1_500_000 and runner.precision == "half"


@pytest.fixture
def examples(tmp_path_factory, hlsl_tools):
    def make(folder):
        (folder / "page_example.hpp").write_text(page_block("cpp"))
        (folder / "d3d12.h").write_text("#define NOMINMAX\n#include <vkd3d_windows.h>\n#include <vkd3d_d3d12.h>\n")
        build(folder, f"-DPAGE={folder}", source=SDK / "tests" / "examples")

    need("g++")
    return once(tmp_path_factory, "examples", make)


def halton(calls):
    return [call | {"jitter": jitter_offset(number, RENDER, (36, 52))} for number, call in enumerate(calls)]


def test_the_first_example_still_runs_its_stored_bundle_and_a_new_one(examples, temporal_bundle, runner):
    runner = dataclasses.replace(runner, program=examples / "first")
    clip = [{"frame": frame.colour, **frame.inputs} for frame in Clip(STORED / "clips" / "village-0004")]
    pictures = runner.frames("vulkan", STORED / "tuned.rsr", temporal_stream(clip), (40, 24), (80, 48))
    assert levels_apart(pictures[..., :3], np.load(STORED / "frames.npy")) <= 2
    pictures = runner.frames("vulkan", temporal_bundle, temporal_stream(calls()), RENDER, (36, 52))
    assert levels_apart(pictures[..., :3], engine(halton(calls()), display=(36, 52))) <= 2


def test_the_pages_d3d12_example_runs(examples, temporal_bundle, runner):
    frames, runner = (
        [call | {"pre_exposure": 1} for call in hdr_calls()],
        dataclasses.replace(runner, program=examples / "page"),
    )
    pictures = runner.frames(
        "d3d12", temporal_bundle, temporal_stream(frames), RENDER, (36, 52), "--hdr", dtype=np.float16
    )
    expected = engine(halton(frames), display=(36, 52), hdr=True, depth_convention=DepthConvention("reversed"))
    assert hdr_levels_apart(pictures, expected) <= 2


@pytest.mark.parametrize("api", ["vulkan", "d3d12"])
def test_frames_in_flight_leak_nothing_and_take_turns_at_the_history(api, temporal_bundle, sanitised_build, runner):
    counts, tools = (STRESS_FRAMES, STRESS_FRAMES // 20), runner.arguments(api)[1::2]
    result = run_checked(runner.folder, sanitised_build / "rsr-stress", api, temporal_bundle, *counts, *tools)
    assert result.stdout.decode() == f"{STRESS_FRAMES} frames\n"
