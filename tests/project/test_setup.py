"""Machines unlike ours: no OpenCL, no viewer, no CPU build of PyTorch, or a Wayland session."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pyopencl as cl
import pytest
from support import ROOT, RSR, levels_apart, rsr, run, sample_frame

import run as launcher
from rsr_runtime import Upscaler
from rsr_runtime.backends.bridge import sharing
from rsr_runtime.data.images import read_rgb, write_picture

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's drivers and window systems")
VIEWER_LIBRARIES = ("glfw", "imgui_bundle", "OpenGL")


def without(*modules):
    """The start of a command line for a Python that lacks them."""
    return sys.executable, "-c", f"import sys; sys.modules.update(dict.fromkeys({modules})); exec(sys.argv.pop(1))"


def rsr_without(*modules):
    return *without(*modules), "from rsr_runtime.cli import main; sys.exit(main())"


@pytest.fixture
def launch(monkeypatch):
    """Gives the commands of run.py, unrun. Those that hold one of the words in `failing` fail."""

    def launch(job, platform, failing):
        commands = []

        def pretend(command, **_):
            commands.append(" ".join(command))
            return subprocess.CompletedProcess(command, any(word in commands[-1] for word in failing))

        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "run", pretend)
            patch.setattr(launcher.shutil, "which", lambda _: None)
            patch.setattr(launcher, "PYTHON", Path(sys.executable))
            patch.setattr(sys, "argv", ["run.py", job])
            patch.setattr(sys, "platform", platform)
            launcher.main()
        return commands

    return launch


@pytest.mark.parametrize("platform", ["linux", "win32", "darwin"])
@pytest.mark.parametrize("job, last", [("demo", "demo.viewer"), ("test", "pytest")])
def test_run_py_goes_on_with_no_opencl_driver(launch, capsys, platform, job, last):
    assert f"-m {last}" in launch(job, platform, [launcher.HAS_OPENCL])[-1]
    assert "no OpenCL driver" in capsys.readouterr().out


@pytest.mark.parametrize(
    "platform, failing, ending, cuda",
    [
        ("linux", [], "1 {torch}+cpu", False),
        ("linux", ["1 torch"], "/cpu {torch}+cpu", False),
        ("linux", ["+cpu"], "check {torch}", True),
        ("win32", [], "check {torch}", False),
    ],
)
def test_run_py_prefers_torch_for_the_cpu_and_announces_cuda(launch, capsys, platform, failing, ending, cuda):
    attempts = [line for line in launch("install", platform, [launcher.HAS_TORCH, *failing]) if "torch==" in line]
    assert attempts[-1].endswith(ending.format(torch=launcher.TESTED_TORCH))
    assert ("CUDA" in capsys.readouterr().out) == cuda


def test_run_py_keeps_the_torch_that_is_there(launch):
    assert not [line for line in launch("install", "linux", []) if "torch==" in line]


@pytest.fixture
def no_opencl(tmp_path):
    (tmp_path / "drivers").mkdir()
    return os.environ | {"OCL_ICD_VENDORS": str(tmp_path / "drivers")}


@linux
def test_with_no_opencl_glsl_is_listed_and_used(no_opencl, tmp_path):
    listing = run(*RSR, "devices", env=no_opencl, text=True).stdout.splitlines()
    assert listing[1:3] == ["   No driver is installed.", "Back end glsl"] and listing[3].endswith("(default)")
    frame = sample_frame()[:20, :30]
    write_picture(tmp_path / "small.png", frame)
    run(*RSR, "upscale", tmp_path / "small.png", "-m", "fast", "-o", tmp_path / "large.png", env=no_opencl)
    with Upscaler("fast") as upscale:
        assert levels_apart(read_rgb(tmp_path / "large.png"), upscale(frame)) <= 1


@linux
def test_with_no_back_end_the_listing_fails_and_names_the_remedy(no_opencl):
    result = subprocess.run([*rsr_without("moderngl"), "devices"], env=no_opencl, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "no OpenCL device" in line and "'gl' extra" in line


def test_with_no_opengl_the_listing_says_why(opencl, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "moderngl", None)
    assert rsr("devices") == 0
    listing = capsys.readouterr().out
    assert f"0  {opencl.name} (default)" in listing and "'gl' extra" in listing


def test_a_game_needs_none_of_the_viewers_libraries():
    game = """
from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.gl import TextureUpscaler
ctx = headless_context(430)
with TextureUpscaler(ctx, "fast") as upscale:
    print(upscale(ctx.texture((4, 3), 4, bytes(48))).size)
"""
    assert run(*without(*VIEWER_LIBRARIES), game, text=True).stdout.strip() == "(8, 6)"


@pytest.mark.parametrize("absent", [VIEWER_LIBRARIES, (*VIEWER_LIBRARIES, "moderngl")], ids=["gl", "no extras"])
def test_the_viewer_names_its_extra(absent):
    result = subprocess.run([*rsr_without(*absent), "view"], capture_output=True, text=True)
    assert result.returncode == 1 and "'viewer' extra" in result.stderr


@linux
def test_the_viewer_opens_in_a_wayland_session(display, tmp_path):
    """Its window is X11's there too, while PyOpenGL goes by the session's type and would look for an EGL context."""
    write_picture(tmp_path / "frames" / "a.png", sample_frame())
    options = "-m", "fast", "--size", "320x200", "--screenshot", tmp_path / "window.png"
    run(*RSR, "view", tmp_path / "frames", *options, env=display | {"XDG_SESSION_TYPE": "wayland"}, cwd=ROOT)
    assert read_rgb(tmp_path / "window.png").std() > 20


def test_sharing_calls_the_library_that_pyopencl_links(opencl):
    if sys.platform == "win32":  # a module holds the names of the DLLs that it imports
        assert Path(sharing._loader()).name.lower().encode() in Path(cl._cl.__file__).read_bytes().lower()
    device = ctypes.c_void_p(opencl.handle.int_ptr)
    context = sharing._entry_points()["clCreateContext"](None, 1, ctypes.byref(device), None, None, None)
    assert cl.Context.from_int_ptr(context, retain=False).devices == [opencl.handle]
