"""Which back end runs when the caller names none."""

import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ..errors import DeviceError
from .backend import Backend
from .options import Settings

SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "basic render", "software")
GPU_NODES = ("dri/renderD*", "nvidia[0-9]*", "dxg")


def array_backend(name: str, device: int | None) -> Backend:
    if name == "glsl":
        from ..backends.glsl.arrays import GlslArrays

        return GlslArrays()
    from ..backends.opencl.arrays import OpenClArrays
    from ..backends.opencl.devices import choose_device

    return OpenClArrays(choose_device(device))


def backend_for_arrays(settings: Settings) -> str:
    for_cpu = settings.variant is not None and settings.variant.shape == "rows"
    if settings.backend or settings.device is not None or for_cpu:
        return settings.backend or "opencl"
    return default_array_backend()


def default_array_backend() -> str:
    """A GPU through OpenCL, then a GPU through GLSL, then the CPU through OpenCL, and then through GLSL."""
    kind = best_opencl_kind()
    if kind is None:
        if not find_spec("moderngl"):
            raise DeviceError("there is no OpenCL device; install your GPU's driver, or the 'gl' extra to use OpenGL")
        return "glsl"
    return "glsl" if kind == "CPU" and has_hardware_glsl() else "opencl"


def backends_in_use(settings: Settings) -> list[str]:
    """The one that a game's textures would take, and then the one for arrays if that is another."""
    named = settings.backend or settings.device is not None
    return list(dict.fromkeys([*(["glsl"] if not named and has_hardware_glsl() else []), backend_for_arrays(settings)]))


def best_opencl_kind() -> str | None:
    from ..backends.opencl.devices import list_devices

    return next((device.kind for device in list_devices()), None)


def is_software(renderer: str) -> bool:
    return any(word in renderer.lower() for word in SOFTWARE_RENDERERS)


@cache
def has_hardware_glsl() -> bool:
    if not (_may_have_gpu() and find_spec("moderngl")):
        return False
    from ..backends.glsl.compute import MIN_VERSION
    from ..backends.glsl.thread import GlThread

    try:
        thread = GlThread(MIN_VERSION)
    except DeviceError:
        return False
    renderer = thread.run(lambda: thread.state.gl.ctx.info["GL_RENDERER"])
    thread.close()
    return not is_software(renderer)


def _may_have_gpu() -> bool:
    """Making a context only to find a software driver would add a third to the start-up time."""
    return sys.platform != "linux" or any(any(Path("/dev").glob(pattern)) for pattern in GPU_NODES)
