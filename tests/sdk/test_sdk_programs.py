"""The C library's builds, and the programs that use it."""

import dataclasses
import os
import re
import subprocess

import numpy as np
import pytest
from sdk_builds import build
from sdk_tools import APIS, HALVES, SAMPLE_BUNDLE, SDK, STRESS_FRAMES, exported, opaque, run_checked, small_model
from support import levels_apart, need, noise, noise_bytes, random_model, refusal, rsr, run, sample_frame

from rsr_runtime import DepthConvention, Upscaler
from rsr_runtime.export.bundle_plans import bundled_plans
from rsr_runtime.model import load_model, shipped_models
from rsr_runtime.runtime.probe import probe_frame

FUZZ_CASES = int(os.environ.get("RSR_FUZZ_CASES", 500))


def engine(model, frame, depth=None, **options):
    with Upscaler(model, **options) as upscale:
        return upscale(frame, depth)


@pytest.fixture(scope="module")
def small_bundle(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("small"), dataclasses.replace(small_model(), precisions=HALVES))


@pytest.mark.parametrize("name", [name for name in shipped_models() if not load_model(name).temporal])
def test_every_shipped_model_runs_within_the_least_limits(name, runner, tmp_path):
    model, bundle = load_model(name), exported(tmp_path, name, "--api", "opengl-es")
    frame, depth = probe_frame(model, 14, 10)
    frame = frame if frame.shape[2] == 4 else opaque(frame)
    stream = frame.tobytes() + (np.float32(depth).tobytes() if model.needs_depth else b"")
    (picture,) = runner.frames("opengl-es", bundle, stream, (14, 10), (14 * model.scale, 10 * model.scale))
    expected = engine(name, frame if model.task == "isp" else frame[..., :3], depth if model.needs_depth else None)
    assert levels_apart(picture[..., :3], expected) <= 2
    assert runner.precision == ("half storage" if "half-storage" in model.precisions else "float")


@pytest.mark.parametrize("name", shipped_models())
def test_shaders_for_the_least_device_keep_within_what_is_guaranteed(name):
    plans = [plan for plan in bundled_plans(load_model(name), ["vulkan", "opengl-es"]) if plan.tier == 1]
    assert {plan.api for plan in plans} == {"vulkan", "opengl-es"}
    for launch in (launch for plan in plans for launch in plan.launches):
        outputs = [use.opengl_binding for use in launch.uses if use.kind in ("storage", "image")]
        uniforms = [len(use.memory.content or b"") for use in launch.uses if use.kind == "uniform"]
        assert launch.shared_bytes <= 16384 and launch.group_size <= 128 and max(uniforms) <= 16384
        assert len(outputs) <= 4 and max(outputs) < 4


@pytest.mark.parametrize("limits", [[], ["--least-limits"]], ids=["usual", "least"])
def test_a_shipped_model_runs_in_halves_on_vulkan(limits, runner, tmp_path_factory):
    frames = [opaque(sample_frame()[top : top + 38, :70]) for top in (0, 60)]
    bundle = exported(tmp_path_factory.mktemp("fast"), "fast", "--api", "vulkan")
    pictures = runner.frames("vulkan", bundle, b"".join(frames), (70, 38), (105, 57), *limits)
    assert levels_apart(pictures, np.array([engine("fast", frame, output_size=(105, 57)) for frame in frames])) <= 2
    assert runner.precision == "half"


def test_the_options_of_an_export_are_the_defaults(runner, library, tmp_path):
    frame, depth, model = 4 * noise(9, 14, 4) ** 3, noise(9, 14, 1)[..., 0], random_model("rendersr")
    options = "--hdr", "--target-format", "rgba32f", "--alpha", "independent", "--depth-kind", "linear", "--near", 0.25
    bundle = exported(tmp_path, model, *options, "--sharpness", 0.6, "--api", "opengl")
    (picture,) = runner.frames("opengl", bundle, frame.tobytes() + depth.tobytes(), (14, 9), (28, 18), dtype=np.float32)
    expected = engine(model, frame, depth, hdr=True, sharpness=0.6, depth_convention=DepthConvention("linear", 0.25))
    np.testing.assert_allclose(picture, expected, rtol=0.01, atol=1e-3)
    assert runner.precision == "float", "its file vouches for no halves"
    found = library.describe(bundle.read_bytes()).options
    assert (found.hdr, found.output_format, found.alpha, found.depth_kind, found.near_plane) == (True, 2, 1, 2, 0.25)


@pytest.mark.parametrize("api", ["vulkan", "opengl", "d3d12"])
def test_srgb_alpha_and_resampling_are_chosen_at_creation(api, small_bundle, runner):
    frame = noise_bytes(9, 14, 4)
    frame[:3, :, 3] = 0
    (picture,) = runner.frames(api, small_bundle, frame.tobytes(), (14, 9), (21, 20), "--srgb", "--alpha", "straight")
    assert levels_apart(picture, engine(small_model(), frame, alpha="straight", output_size=(21, 20))) <= 2


@pytest.mark.parametrize("api", ["vulkan", "opengl", "d3d12"])
def test_r11g11b10f_is_written(api, small_bundle, runner):
    def light(words):
        """Each channel has the exponent of a half, and the top of its fraction."""
        halves = (words & 0x7FF) << 4, (words >> 11 & 0x7FF) << 4, words >> 22 << 5
        return np.dstack(halves).astype(np.uint16).view(np.float16).astype(np.float32)

    red, green, blue = np.random.default_rng(0).integers(13 << 6, 17 << 6, (3, 9, 14), np.uint32)
    frame, options = red | green << 11 | blue >> 1 << 22, ("--hdr", "--target-format", "r11g11b10f", "--float")
    (picture,) = runner.frames(
        api, small_bundle, frame.tobytes(), (14, 9), (28, 18), *options, dtype=np.uint32, channels=1
    )
    np.testing.assert_allclose(light(picture), engine(small_model(), light(frame), hdr=True), rtol=1 / 30, atol=1e-3)


@pytest.mark.parametrize("api", APIS[:3])
def test_it_times_frames(api, sdk_build, tmp_path):
    report = run_checked(tmp_path, sdk_build / "rsr-run", api, SAMPLE_BUNDLE, "32x16", "--noise", 3, text=True)
    assert float(re.search(r"32x16 to 64x32: median ([\d.]+) ms, .* over 3 frames", report.stderr)[1]) > 0
    assert report.stdout == ""


@pytest.mark.parametrize(
    "arguments, stream, complaint",
    [
        (["metal", SAMPLE_BUNDLE, "8x8"], b"", "no API"),
        (["opengl", SAMPLE_BUNDLE, "8x-8"], b"", "no size"),
        (["opengl", SAMPLE_BUNDLE, "8x8", "--sharpness"], b"", "sharpness"),
        (["opengl", SAMPLE_BUNDLE, "8x8", "--size", "4x4"], b"", "render size"),
        (["opengl", SAMPLE_BUNDLE, "99999x8"], b"", "16384"),
        (["opengl", SAMPLE_BUNDLE, "8x8", "--alpha", "half"], b"", "cannot be"),
        (["opengl", SDK, "8x8"], b"", "no bundle"),
        (["opengl", SDK / "LICENSE", "8x8"], b"", "no bundle"),
        (["opengl", SAMPLE_BUNDLE, "8x8"], b"", "no frame"),
        (["opengl", SAMPLE_BUNDLE, "8x8"], bytes(100), "frame 1 is cut off at 100"),
    ],
)
def test_it_refuses_in_one_line(arguments, stream, complaint, sdk_build):
    result = subprocess.run([sdk_build / "rsr-run", *arguments], input=stream, capture_output=True)
    (line,) = result.stderr.decode().splitlines()
    assert complaint in line and (result.returncode, result.stdout) == (1, b"")


def test_frames_and_resizes_leak_nothing(sanitised_build, tmp_path):
    result = run_checked(
        tmp_path, sanitised_build / "rsr-stress", "opengl", SAMPLE_BUNDLE, STRESS_FRAMES, STRESS_FRAMES // 20
    )
    assert result.stdout.decode() == f"{STRESS_FRAMES} frames\n"


@pytest.mark.parametrize("kind", ["format 1", "single-frame", "temporal"])
def test_mutated_bundles_do_no_harm(kind, small_bundle, temporal_bundle, sanitised_build):
    bundle = {"format 1": SAMPLE_BUNDLE, "single-frame": small_bundle, "temporal": temporal_bundle}[kind]
    environment = os.environ | {"ASAN_OPTIONS": "max_allocation_size_mb=8"}
    result = run(sanitised_build / "rsr-mutate", bundle, FUZZ_CASES, env=environment)
    refused, _, ran = map(int, re.findall(rb"\d+", result.stdout))
    assert refused > FUZZ_CASES / 2 and ran > FUZZ_CASES / 40, (
        "both the checks and what lies behind them must be reached"
    )


def test_clang_builds_it_for_shipping(tmp_path):
    need("clang-15", "nm")
    options = "-DCMAKE_C_COMPILER=clang-15", "-DCMAKE_BUILD_TYPE=None"
    assert (build(tmp_path, *options) / "rsr-run").exists()
    symbols = run("nm", build(tmp_path, "-DRSR_RECORD=OFF") / "librsr.a", text=True).stdout
    assert "rsr_dispatch_vulkan" in symbols and "record" not in symbols and "fopen" not in symbols


def test_an_export_names_the_tools_that_it_lacks(library, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    command = "export", "syenet-isp", "--to", "bundle", "-o", tmp_path / "m.rsr"
    assert "glslang-tools" in refusal(capsys, *command) and not (tmp_path / "m.rsr").exists()
    assert rsr(*command, "--api", "opengl") == 0 and library.describe((tmp_path / "m.rsr").read_bytes()).scale == 2
    assert "RAW" in refusal(capsys, *command, "--hdr")
