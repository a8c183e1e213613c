"""The C library's builds, and the programs that use it."""

import json
import os
import re
import subprocess

import numpy as np
import pytest
from sdk_tools import (
    SAMPLE_BUNDLE,
    SDK,
    STRESS_FRAMES,
    build,
    exported,
    opaque,
    page_block,
    run_checked,
    run_frames,
    small_model,
)
from support import levels_apart, need, noise, noise_bytes, random_model, refusal, run, sample_frame

from rsr_runtime import DepthConvention, Upscaler

APIS = ["vulkan", "opengl", "opengl-es"]
FUZZ_CASES = int(os.environ.get("RSR_FUZZ_CASES", 500))
REVERSED = DepthConvention("reversed")


def engine(model, frame, depth=None, **options):
    with Upscaler(model, **options) as upscale:
        return upscale(frame, depth)


@pytest.mark.parametrize("api, ratio, options", [("vulkan", 1.5, ["--half"]), ("opengl-es", 2, [])])
def test_a_shipped_model_matches_the_engine(api, ratio, options, sdk_build, tmp_path):
    frames = [opaque(sample_frame()[top : top + 38, :70]) for top in (0, 60)]
    size, bundle = (int(70 * ratio), int(38 * ratio)), exported(tmp_path, "fast")
    pictures = run_frames(sdk_build / "rsr-run", api, bundle, b"".join(frames), (70, 38), size, *options)
    assert levels_apart(pictures, np.array([engine("fast", frame, output_size=size) for frame in frames])) <= 2


def test_the_options_of_an_export_reach_the_picture(sdk_build, tmp_path):
    frame, depth, model = 4 * noise(9, 14, 4) ** 3, noise(9, 14, 1)[..., 0], random_model("rendersr")
    options = "--hdr", "--target-format", "rgba32f", "--alpha", "independent", "--depth-kind", "reversed"
    bundle = exported(tmp_path, model, *options, "--sharpness", 0.6)
    stream = frame.tobytes() + depth.tobytes()
    (picture,) = run_frames(sdk_build / "rsr-run", "vulkan", bundle, stream, (14, 9), (28, 18), dtype=np.float32)
    expected = engine(model, frame, depth, hdr=True, sharpness=0.6, depth_convention=REVERSED)
    np.testing.assert_allclose(picture, expected, rtol=0.01, atol=1e-3)


def test_an_srgb_image_gives_the_same_levels(sdk_build, tmp_path):
    frame, bundle = opaque(noise_bytes(9, 14, 3)), exported(tmp_path, small_model(), "--srgb")
    for api in ("vulkan", "opengl"):
        (picture,) = run_frames(sdk_build / "rsr-run", api, bundle, frame.tobytes(), (14, 9), (28, 18))
        assert levels_apart(picture, engine(small_model(), frame)) <= 1


@pytest.mark.parametrize("api", APIS)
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


def test_mutated_bundles_do_no_harm(sanitised_build):
    environment = os.environ | {"ASAN_OPTIONS": "max_allocation_size_mb=8"}
    result = run(sanitised_build / "rsr-mutate", SAMPLE_BUNDLE, FUZZ_CASES, env=environment)
    refused, loaded = map(int, re.findall(rb"\d+", result.stdout))
    assert refused > FUZZ_CASES / 2 and loaded > FUZZ_CASES / 20, (
        "both the checks and what lies behind them must be reached"
    )


def test_clang_builds_it(tmp_path):
    need("clang-15")
    assert (build(tmp_path, "-DCMAKE_C_COMPILER=clang-15", "-DCMAKE_BUILD_TYPE=None") / "rsr-run").exists()


def test_mingw_builds_it(sdk_build, tmp_path):
    need("x86_64-w64-mingw32-gcc")
    # Vulkan's headers get a folder of their own, away from those of Linux.
    found = re.search(r"Vulkan_INCLUDE_DIR:PATH=(.*)", (sdk_build / "CMakeCache.txt").read_text())[1]
    (headers := tmp_path / "headers").mkdir()
    for name in ("vulkan", "vk_video"):
        (headers / name).symlink_to(f"{found}/{name}")
    target = "-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc"
    assert (build(tmp_path / "build", *target, f"-DVulkan_INCLUDE_DIR={headers}") / "rsr-run.exe").exists()


def test_the_pages_integration_compiles_in_a_project_of_its_own(tmp_path):
    need("cmake", "g++")
    integration = page_block("cpp")
    assert len(integration.splitlines()) < 60
    use = """int main() try {
        Upscaler upscaler({}, {}, {1920, 1080});
        upscaler.record(VK_NULL_HANDLE, {}, upscaler.mip_bias() > 0);
        upscaler.resize({1280, 720});
    } catch (const std::runtime_error &error) { std::puts(error.what()); }"""
    (tmp_path / "game.cpp").write_text(f"{integration}#include <cstdio>\n{use}\n")
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.21)
        project(game CXX)
        add_subdirectory({json.dumps(str(SDK))} sdk)
        add_executable(game game.cpp)
        target_compile_options(game PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
        target_link_libraries(game rsr::rsr)"""
    )
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build")
    run("cmake", "--build", tmp_path / "build")
    assert b"give the loader" in run(tmp_path / "build" / "game").stdout


def test_an_export_names_the_compiler_that_it_lacks(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    line = refusal(capsys, "export", "fast", "--to", "bundle", "--alpha", "straight", "-o", tmp_path / "m.rsr")
    assert "glslang-tools" in line and not (tmp_path / "m.rsr").exists()
