"""A game, and each command, gets the fastest back end that the machine has."""

import json
import logging
import sys

import numpy as np
import pytest
from support import noise_bytes, rsr

from rsr_runtime import DeviceError, Upscaler
from rsr_runtime.backends.glsl.compute import driver_identity
from rsr_runtime.backends.opencl import devices
from rsr_runtime.gl import TextureUpscaler
from rsr_runtime.runtime import choice, pipeline


@pytest.fixture
def hardware_gl(monkeypatch):
    """The software driver passes for a GPU's."""
    monkeypatch.setattr(choice, "SOFTWARE_RENDERERS", ())
    monkeypatch.setattr(choice, "_may_have_gpu", lambda: True)
    choice.has_hardware_glsl.cache_clear()
    yield
    choice.has_hardware_glsl.cache_clear()


@pytest.mark.parametrize("kind, expected", [("CPU", "glsl"), ("integrated GPU", "opencl")])
def test_arrays_prefer_hardware_glsl_to_the_cpu(hardware_gl, monkeypatch, kind, expected):
    monkeypatch.setattr(devices.Device, "kind", kind)
    with Upscaler("fast") as upscale, Upscaler("fast", device=0) as numbered:
        assert (upscale.backend, numbered.backend) == (expected, "opencl")


def test_with_no_opencl_glsl_serves_and_with_neither_the_remedy_is_named(monkeypatch):
    monkeypatch.setattr(devices, "list_devices", tuple)
    with Upscaler("fast") as upscale:
        assert upscale.backend == "glsl" and upscale(noise_bytes(4, 4, 3)).shape == (8, 8, 3)
    monkeypatch.setitem(sys.modules, "moderngl", None)
    with pytest.raises(DeviceError, match="'gl' extra"):
        Upscaler("fast")


def test_commands_cover_the_back_end_that_a_game_would_run(opencl, hardware_gl, monkeypatch, capsys):
    monkeypatch.setattr(devices.Device, "kind", "discrete GPU")
    assert rsr("profile", "-m", "fast", "--size", "8x8", "--frames", 1, "--json") == 0
    assert json.loads(capsys.readouterr().out)["backend"] == "glsl"
    assert rsr("verify", "-m", "fast", "--size", "8x8") == 0
    report = capsys.readouterr().out
    assert "glsl on" in report and "opencl on" in report


@pytest.mark.parametrize("platform, warned", [("win32", True), ("darwin", False)])
def test_an_old_context_on_hardware_is_warned_of(ctx, monkeypatch, caplog, platform, warned):
    ctx.version_code, ctx.info["GL_RENDERER"] = 330, "Some GPU"
    monkeypatch.setattr("rsr_runtime.gl.choice.PLATFORM", platform)
    with caplog.at_level(logging.WARNING, "rsr_runtime"), TextureUpscaler(ctx, "fast"):
        assert ("ask for 4.3" in caplog.text) == warned


@pytest.mark.parametrize(
    "first, second, other_driver",
    [
        ("4.3.0 NVIDIA 535.98", "4.6.0 NVIDIA 535.98", "4.6.0 NVIDIA 550.10"),
        ("4.6 (Core Profile) Mesa 24.1", "4.6 (Compatibility Profile) Mesa 24.1", "4.6 (Core Profile) Mesa 25.0"),
        ("4.3.0 Core Profile Context 24.3", "4.6.0 Compatibility Profile Context 24.3", "4.6.0 Context 25.1"),
    ],
)
def test_a_tuned_result_is_found_under_any_context_version(first, second, other_driver):
    assert driver_identity(first, "GPU") == driver_identity(second, "GPU") != driver_identity(other_driver, "GPU")


def test_after_a_warm_up_no_resize_compiles(backend, monkeypatch):
    frame = noise_bytes(24, 40, 3)
    with Upscaler("fast", backend=backend) as upscale:
        expected = upscale(frame)
        upscale.warm_up(frame)
        monkeypatch.setattr(pipeline, "make_plan", lambda *_: pytest.fail("a resize compiled"))
        for size in [(81, 49), (60, 36), (200, 30), (30, 20), (2, 2)]:
            upscale(frame, output_size=size)
        assert np.array_equal(upscale(frame), expected)
