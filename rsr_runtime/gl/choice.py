"""Which back end serves a GL context."""

import logging
import sys

from ..backends.glsl.compute import MIN_VERSION, Compute
from ..backends.glsl.state import State
from ..errors import DeviceError
from ..runtime.backend import Backend
from ..runtime.choice import best_opencl_kind, is_software
from ..runtime.options import Settings

log = logging.getLogger(__name__)

PLATFORM: str = sys.platform


def texture_backend(state: State, settings: Settings) -> tuple[Backend, str, str]:
    """The back end, its name, and the reason for it."""
    name, reason = _choose(state, settings)
    if name == "glsl":
        return Compute(state.gl.ctx, state), name, reason
    from ..backends.bridge.backend import Bridge
    from ..backends.opencl.devices import choose_device

    bridge = Bridge(state, choose_device(settings.device))
    return bridge, name, f"{reason}; {bridge.transport}"


def _choose(state: State, settings: Settings) -> tuple[str, str]:
    ctx = state.gl.ctx
    version = f"OpenGL {ctx.version_code // 100}.{ctx.version_code // 10 % 10}"
    if settings.backend == "glsl" and ctx.version_code < MIN_VERSION:
        raise DeviceError(f"the glsl back end needs OpenGL 4.3, and this context is {version}; use backend='opencl'")
    if settings.backend or settings.device is not None:
        return settings.backend or "opencl", "it was asked for"
    software = is_software(ctx.info["GL_RENDERER"])
    if ctx.version_code < MIN_VERSION:
        if not software and PLATFORM != "darwin":  # macOS has nothing newer
            log.warning("this context is %s, so frames leave GL for OpenCL; ask for 4.3 when you create it", version)
        return "opencl", f"{version} has no compute shaders"
    if software and best_opencl_kind():
        return "opencl", "GL is drawn in software here, and the OpenCL kernels are faster"
    return "glsl", "frames stay in the GL context, and the CPU never waits"
