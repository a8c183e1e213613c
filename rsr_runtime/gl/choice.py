"""Which back end serves a GL context."""

from ..backends.glsl.compute import MIN_VERSION, Compute
from ..backends.glsl.state import State
from ..errors import DeviceError
from ..runtime.backend import Backend
from ..runtime.options import Settings

SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "basic render", "software")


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
    if ctx.version_code < MIN_VERSION:
        return "opencl", f"{version} has no compute shaders"
    if any(word in ctx.info["GL_RENDERER"].lower() for word in SOFTWARE_RENDERERS):
        from ..backends.opencl.devices import list_devices

        if list_devices():
            return "opencl", "GL is drawn in software here, and the OpenCL kernels are faster"
    return "glsl", "frames stay in the GL context, and the CPU never waits"
