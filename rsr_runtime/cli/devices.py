"""List the OpenCL devices and the OpenGL driver."""

import argparse
from importlib.util import find_spec

from ..backends.opencl.devices import list_devices
from ..errors import DeviceError
from ..runtime.choice import default_array_backend

DEFAULT = " (default)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    """The default is what arrays and commands run on. Textures run in the game's own GL context where they can."""
    devices = list_devices()
    try:
        opengl = _opengl_driver()
    except DeviceError as error:
        if not devices:
            raise DeviceError(f"there is no OpenCL device, and {error}") from None
        opengl = f"Not available: {error}"

    default = default_array_backend()
    print("Back end opencl")
    for number, device in enumerate(devices):
        handle = device.handle
        print(f"{number}  {device.name}{DEFAULT if (default, number) == ('opencl', 0) else ''}")
        print(f"   {device.kind}, {handle.max_compute_units} compute units, {handle.global_mem_size / 2**30:.1f} GB")
        print(f"   {handle.platform.name} {handle.driver_version}")
    if not devices:
        print("   No driver is installed.")
    print("Back end glsl")
    print(f"   {opengl}{DEFAULT if default == 'glsl' else ''}")


def _opengl_driver() -> str:
    if not find_spec("moderngl"):
        raise DeviceError("OpenGL needs moderngl; install rsr-runtime with its 'gl' extra")
    from ..backends.glsl.compute import MIN_VERSION, driver_identity
    from ..backends.glsl.thread import GlThread

    thread = GlThread(MIN_VERSION)
    info = thread.run(lambda: thread.state.gl.ctx.info)
    thread.close()
    return driver_identity(info["GL_VERSION"], info["GL_RENDERER"]).removeprefix("OpenGL ")
