import os
import subprocess
import sys

import pytest
import torch
from hypothesis import HealthCheck, settings
from support import missing, need

from rsr_runtime.backends.glsl.context import headless_context
from rsr_runtime.backends.opencl import devices
from rsr_runtime.data.cache import cache_path

pytest_plugins = ["sdk_builds"]

torch.set_num_threads(1)
settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

# Each test has a cache of its own, but all tests, their programs and later runs share compiled kernels.
os.environ.setdefault("POCL_CACHE_DIR", str(cache_path("pocl", "tests")))

# With no driver, a test that asks for an OpenCL device skips. Every other test runs, on GLSL.
if not devices.list_devices():
    devices.choose_device = lambda number=None: missing("an OpenCL device")


@pytest.fixture(autouse=True, scope="session")
def true_traits():
    """A device keeps its traits, so they are read before any test makes it pose as a GPU."""
    return [device.traits for device in devices.list_devices()]


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """So that no test sees the user's tuning, or another test's."""
    monkeypatch.setenv("RSR_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def opencl():
    """For a test that leaves the asking to another process, or to the default back end."""
    return devices.choose_device()


@pytest.fixture(params=["opencl", "glsl"])
def backend(request):
    if request.param == "opencl":
        devices.choose_device()
    return request.param


@pytest.fixture
def ctx():
    context = headless_context(430)
    yield context
    error = context.error
    context.release()
    assert error == "GL_NO_ERROR"


@pytest.fixture(scope="session")
def display():
    """The environment of a program that opens a window: on a virtual screen, or on Windows on the desktop."""
    if sys.platform == "win32":
        yield dict(os.environ)
        return
    need("Xvfb")
    # By default the server restarts whenever its last client leaves, and drops a program that is just connecting.
    server = subprocess.Popen(
        ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "1280x800x24"],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    environment = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"}
    yield environment | {"DISPLAY": f":{int(server.stdout.readline())}"}
    server.terminate()
    server.communicate()
